"""What the visual, audio and text extractors share: an encoder, and a table of its embeddings."""

from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import UserError
from ..base.features import STEPS, read_steps, write_features
from ..base.params import EncoderParams, ExtractionParams
from ..base.plugins import find_part
from ..base.provenance import Backbone, Provenance
from ..base.tables import Tables
from ..runtime.extractor import Extractor, Given, Job, Piece, Result
from .backbones.hub import files_of
from .backbones.loading import Loader


class Embedding(Extractor[Given, Piece, Result]):
    """An extractor whose params name an encoder, built in or a plug-in."""

    schema = STEPS
    has_backbone = True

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
        return encoder

    @property
    def precision(self) -> str | None:
        return getattr(self.encoder, "precision", None)

    def needs(self, job: Job[Given]) -> list[Path]:
        return [*super().needs(job), *self.loader.paths]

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
        clips = ((clip_id, read_steps(entry)) for clip_id, entry in entries.items())
        write_features(tables.features(self.name), clips, provenance.model_dump())
