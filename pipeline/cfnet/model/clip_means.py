"""The table of the `normalise` stage: each clip's mean in each stream, and whose clip it is."""

import numpy as np
import pyarrow as pa

from ..base.features import read_clips
from ..base.params import STREAMS, NormaliseParams
from ..base.staleness import made_from, require_current
from ..base.tables import (
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    Row,
    Tables,
    read_notes,
    read_table,
    rows_by_clip,
    write_rows,
)

SPEAKERS = pa.schema(
    {
        "clip_id": TEXT,
        "speaker": TEXT,
        "modality": TEXT,
        "labelled": FLAG,
        "clips": COUNT,
        "sum": pa.list_(NUMBER),
    }
)


def sum_speakers(tables: Tables, params: NormaliseParams) -> None:
    require_current(tables, tables.quality, *map(tables.features, STREAMS))
    notes = {"settings": params.model_dump(), "made_from": made_from(tables, tables.labels, tables.quality)}
    write_rows(tables.speakers, SPEAKERS, _rows(tables), **notes)


def read_clip_means(tables: Tables) -> dict[tuple[str, str], np.ndarray]:
    """Give the means by clip id and stream. Before format 4, the table had only each speaker's sum."""
    if read_notes(tables.speakers)["format"] < 4:
        return {(row["clip_id"], row["modality"]): row["sum"] for row in _rows(tables)}
    table = read_table(tables.speakers)  # as Python's floats, the means would take four times the memory
    keys = zip(table["clip_id"].to_pylist(), table["modality"].to_pylist(), strict=True)
    return dict(zip(keys, table["sum"].to_numpy(), strict=True))


def _rows(tables: Tables) -> list[Row]:
    labels, quality, rows = rows_by_clip(tables.labels), rows_by_clip(tables.quality), []
    for modality in STREAMS:
        for clip_id, _, steps in read_clips(tables.features(modality)):
            if not quality[clip_id]["left_out"]:
                whose = {
                    "speaker": labels[clip_id]["speaker"],
                    "labelled": labels[clip_id]["label"] is not None,
                }
                mean = steps.mean(axis=0, dtype=float)
                rows.append(whose | {"clip_id": clip_id, "modality": modality, "clips": 1, "sum": mean})
    return rows
