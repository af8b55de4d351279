"""An embedding for each sampled frame in which the face was found."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..base.errors import UserError
from ..base.features import steps_table
from ..base.params import ExtractionParams
from ..base.provenance import Backbone, read_provenance
from ..base.tables import Tables, open_table, read_media, read_rows
from ..runtime.extractor import Findings, Job
from ..runtime.runner import fill_entry
from .embedding import Embedding
from .faces import Faces

CPU_BATCH, GPU_BATCH = 8, 256


class Frame(NamedTuple):
    time: float
    content: np.ndarray  # the crop, and later its embedding


class Visual(Embedding[float, Frame, Frame]):
    """Embeds the crops of `Faces`. A job is given what that one's is."""

    name, stage = "visual", "embed_visual"
    version = 2
    sampled_as = "faces"
    reads = ("faces",)

    @classmethod
    def recipe(cls, params: ExtractionParams, backbone: Backbone | None) -> dict[str, Any]:
        return super().recipe(params, backbone) | {"faces": Faces.recipe(params, None)}

    @property
    def batch_size(self) -> int:
        from ..runtime.device import choose_device

        return CPU_BATCH if choose_device().type == "cpu" else GPU_BATCH

    def jobs(self, tables: Tables) -> list[Job[float]]:
        made = read_provenance(tables.faces)
        if (made.settings, made.version) != (self.params.faces, Faces.version):
            raise UserError(f"{tables.faces} is out of date. Run `dvc repro` to make it again.")
        with_face = {row["clip_id"] for row in read_rows(tables.faces) if row["found"]}
        clips = [clip for clip in read_media(tables.media) if clip.clip_id in with_face]
        return [self.job(clip, self.step(self.params, clip)) for clip in clips]

    def trial(self, encoder: Any) -> Any:
        size = self.params.faces.size
        return encoder.embed([np.random.default_rng(0).integers(0, 256, (size, size, 3), np.uint8)])

    def prepare(self, job: Job[float], findings: Findings) -> Iterator[Frame]:
        import cv2

        faces = Faces(self.params)
        crops = replace(job, entry=job.entry.with_name(faces.entry_name(job.given)))
        fill_entry(faces, crops)  # in case the cache has lost them
        with open_table(crops.entry) as table:
            for group in range(table.num_row_groups):
                for row in table.read_row_group(group, use_threads=False).to_pylist():
                    if row["found"]:
                        image = cv2.imdecode(np.frombuffer(row["image"], np.uint8), cv2.IMREAD_COLOR_RGB)
                        yield Frame(row["time"], np.asarray(image))

    def encode(self, pieces: list[Frame]) -> list[Frame]:
        embeddings = self.checked(self.encoder.embed([frame.content for frame in pieces]), len(pieces))
        return [Frame(frame.time, embedding) for frame, embedding in zip(pieces, embeddings, strict=True)]

    def finish(self, job: Job[float], results: Iterator[Frame]) -> Iterator[pa.Table]:
        if frames := list(results):
            yield steps_table([frame.time for frame in frames], np.stack([frame.content for frame in frames]))
