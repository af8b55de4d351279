"""The states of each token of a text, below the layers that `text.tune_layers` trains."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..base.params import ExtractionParams
from ..base.provenance import Backbone
from ..base.tables import COUNT, Row, read_table
from .text import Said, Text

STATES = pa.schema({"lengths": pa.list_(COUNT), "states": pa.list_(pa.float32())})


class TextStates(Text):
    """An entry has a row for each text: the length of each of its windows, and their tokens end to end."""

    schema = result_schema = STATES

    @classmethod
    def recipe(cls, params: ExtractionParams, backbone: Backbone | None) -> dict[str, Any]:
        return super().recipe(params, backbone) | {"states below": params.text.tune_layers}

    def encode(self, pieces: list[Said]) -> list[Row]:
        return [
            {"lengths": list(map(len, windows)), "states": np.concatenate(windows).ravel()}
            for windows in self.encoder.states([each.text for each in pieces])
        ]


def read_states(entry: Path) -> Iterator[list[np.ndarray]]:
    """Yield each text's windows, as [token, width]."""
    table = read_table(entry)
    for lengths, states in zip(table["lengths"].to_pylist(), table["states"], strict=True):
        yield np.split(states.values.to_numpy().reshape(sum(lengths), -1), np.cumsum(lengths)[:-1])
