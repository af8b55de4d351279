"""An embedding for each sampled frame in which the face was found."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
lazy import cv2

from ..base.errors import UserError
from ..base.params import ExtractionParams
from ..base.provenance import Backbone, read_provenance
from ..base.tables import Media, Row, Tables, open_table, read_rows
from ..runtime.extractor import Findings, Job, Shard
from .embedding import Embedding
from .faces import Faces, Sampling, samplings


class Frame(NamedTuple):
    time: float
    crop: np.ndarray


class Visual(Embedding[Sampling, Frame]):
    """Embeds the crops of `Faces`. A job is given what that one's is."""

    name, stage = "visual", "embed_visual"
    version = 2
    sampled_as = "faces"
    reads = ("faces",)
    card_batch, piece_bytes = 256, 12e6

    def __init__(self, params: ExtractionParams, backbone: Backbone | None) -> None:
        super().__init__(params, backbone)
        self.source = Faces(params)  # which runs again only if the cache has lost the crops

    @classmethod
    def recipe(cls, params: ExtractionParams, backbone: Backbone | None) -> dict[str, Any]:
        return super().recipe(params, backbone) | {"faces": Faces.recipe(params, None)}

    def jobs(self, tables: Tables) -> list[Job[Sampling]]:
        made = read_provenance(tables.faces)
        if (made.settings, made.version) != (self.params.faces, Faces.version):
            raise UserError(f"{tables.faces} is out of date. Run `dvc repro` to make it again.")
        with_face = {row["clip_id"] for row in read_rows(tables.faces) if row["found"]}
        return [
            self.job(clip, given)
            for clip, given in samplings(self.params, tables)
            if clip.clip_id in with_face
        ]

    @classmethod
    def usual_given(cls, params: ExtractionParams, clip: Media) -> Sampling:
        return Faces.usual_given(params, clip)

    def trial(self, encoder: Any) -> Any:
        size = self.params.faces.size
        return encoder.embed([np.random.default_rng(0).integers(0, 256, (size, size, 3), np.uint8)])

    def prepare(self, shard: Shard[Sampling], findings: Findings) -> Iterator[Frame]:
        with open_table(self.source_job(shard.job).entry) as table:
            for group in range(table.num_row_groups):
                if not any(map(shard.holds, table.read_row_group(group, ["time"])["time"].to_pylist())):
                    continue
                for row in table.read_row_group(group, use_threads=False).to_pylist():
                    if row["found"] and shard.holds(row["time"]):
                        image = cv2.imdecode(np.frombuffer(row["image"], np.uint8), cv2.IMREAD_COLOR_RGB)
                        yield Frame(row["time"], np.asarray(image))

    def encode(self, pieces: list[Frame]) -> list[Row]:
        embeddings = self.checked(self.encoder.embed([frame.crop for frame in pieces]), len(pieces))
        return [
            {"time": frame.time, "embedding": each} for frame, each in zip(pieces, embeddings, strict=True)
        ]
