"""What the visual, audio and text extractors share: an encoder, and a table of its embeddings."""

import threading
from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import UserError
from ..base.features import STEPS, write_features
from ..base.params import EncoderParams, ExtractionParams
from ..base.plugins import find_part
from ..base.provenance import Backbone, Provenance
from ..base.tables import Tables, read_table
from ..runtime.extractor import Extractor
from .backbones.hub import files_of
from .backbones.loading import Loader, OnBackbone

ROUNDING = 1e-3
_steady: set[Loader] = set()  # the encoders that this process has tried
_trying = threading.Lock()


class Embedding[Given, Piece](OnBackbone[Given, Piece], Extractor[Given, Piece]):
    """An extractor whose params name an encoder, built in or a plug-in."""

    schema = result_schema = STEPS

    def __init__(self, params: ExtractionParams, backbone: Backbone | None) -> None:
        super().__init__(params, backbone)
        if backbone and backbone.commit:
            settings: EncoderParams = getattr(params, self.name)
            part = find_part(f"{self.name}.encoder", settings.encoder)
            part.require_digest(backbone.plugin)
            self.loader = Loader(part, files_of(backbone), backbone.commit, settings)

    @property
    def encoder(self) -> Any:
        encoder, part = self.loader.load(), self.loader.part
        if not hasattr(encoder, "embed"):
            raise UserError(f"{part.key}: {part.target} has no method `embed`. Give it one.")
        with _trying:
            if self.loader not in _steady:
                self._require_steady(encoder)
        return encoder

    @abstractmethod
    def trial(self, encoder: Any) -> Any:
        """Embed something fixed."""

    def _require_steady(self, encoder: Any) -> None:
        first, second = (np.asarray(self.trial(encoder), np.float32) for _ in range(2))
        if np.abs(first - second).max(initial=0) > ROUNDING * np.abs(first).max(initial=0):
            raise UserError(
                f"{self.name}.model: {self.loader.params.model}, run by {self.loader.part.target}, "
                "gives another result on each call, as one does that masks its input or has dropout on. "
                "Name another model, or mend the plug-in."
            )
        _steady.add(self.loader)

    def checked(self, embeddings: Any, count: int) -> np.ndarray:
        """Make sure that the encoder gave a row of finite numbers for each of `count` things."""
        rows = np.asarray(embeddings, np.float32)
        source = f"{self.name}.encoder: {self.loader.part.target}"
        if rows.ndim != 2 or len(rows) != count or not rows.shape[1]:
            raise UserError(f"{source} gave the shape {rows.shape}. Make it return ({count}, any width).")
        if not np.isfinite(rows).all():
            raise UserError(f"{source} gave NaN or infinity. Mend it, or set {self.name}.precision to fp32.")
        return rows

    def write_table(self, tables: Tables, entries: dict[str, Path], provenance: Provenance) -> None:
        clips = ((clip_id, read_table(entry)) for clip_id, entry in entries.items())
        write_features(tables.features(self.name), clips, provenance.model_dump())
