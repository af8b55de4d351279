"""Face crops: a cache entry for each clip, and the table that points to them."""

from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path

import pyarrow as pa

from ..base.errors import BrokenClip, UserError
from ..base.machine import cache_folder
from ..base.provenance import Provenance
from ..base.tables import COUNT, FLAG, NUMBER, TEXT, Row, Tables, open_table, read_media, write_rows
from ..runtime.extractor import Extractor, Findings, Job
from ..runtime.runner import batched

BOX = pa.list_(NUMBER)
CROPS = pa.schema(
    {
        "time": NUMBER,
        "box": BOX,
        "found": FLAG,
        "several": FLAG,
        "others": pa.list_(BOX),
        "image": pa.binary(),
    }
)
FACES = pa.schema(
    {"clip_id": TEXT, "frames": COUNT, "found": COUNT, "several": FLAG, "crops": TEXT, "warning": TEXT}
)
CROPS_PER_GROUP = 64


class Faces(Extractor[float, Row, Row]):
    """Crops one person's face from a video. A job is given the seconds between frames."""

    name = stage = "faces"
    version = 2
    sampled_as = "faces"
    schema = CROPS

    def jobs(self, tables: Tables) -> list[Job[float]]:
        clips = [clip for clip in read_media(tables.media) if clip.has_video]
        return [self.job(clip, self.step(self.params, clip)) for clip in clips]

    def prepare(self, job: Job[float], findings: Findings) -> Iterator[Row]:
        import cv2
        import torch

        from ..media.decode import Decoder
        from ..media.faces.crops import crop, steadied
        from ..media.faces.finding import find_faces, shards
        from ..media.faces.people import choose, link

        cv2.setNumThreads(1)
        torch.set_num_threads(1)  # the count changes rounding, and so the crops
        clip, params, step = job.clip, self.params.faces, job.given
        decoder, spans = Decoder(clip.file), shards(clip.start, clip.end, step)
        found = [list(find_faces(decoder, span, step, clip.region, span is spans[0])) for span in spans]
        shots = [shot for shard in found for shot in shard]
        if decoder.damaged and not shots:
            raise BrokenClip("its video does not decode; copy or export it again")
        person, others = choose(link(shots), step)
        boxes = steadied({shot.time: face.box for shot, face in person.faces.items()}, params.smooth_seconds)
        for span, shard in zip(spans, found, strict=True):
            images = decoder.frames(*span, step) if any(shot.time in boxes for shot in shard) else iter(())
            for shot, (_, image) in zip(shard, chain(images, repeat((0.0, None))), strict=False):
                beside = [other.faces[shot].box.tolist() for other in others if shot in other.faces]
                row: Row = {"time": shot.time, "found": False, "several": bool(beside), "others": beside}
                if image is not None and shot.time in boxes:
                    face = crop(image, boxes[shot.time], params.margin, params.size)
                    png = cv2.imencode(".png", cv2.cvtColor(face, cv2.COLOR_RGB2BGR))[1]
                    row |= {"found": True, "box": boxes[shot.time].tolist(), "image": png.tobytes()}
                yield row
        findings.warning = decoder.warning

    def finish(self, job: Job[float], results: Iterator[Row]) -> Iterator[pa.Table]:
        for rows in batched(results, CROPS_PER_GROUP):
            yield pa.Table.from_pylist(rows, CROPS)

    def write_table(self, tables: Tables, entries: dict[str, Path], provenance: Provenance) -> None:
        cache, rows = cache_folder(), []
        for clip_id, entry in entries.items():
            with open_table(entry) as crops:
                frames = crops.read(["found", "several"], use_threads=False).to_pydict()
            rows.append(
                {
                    "clip_id": clip_id,
                    "frames": len(frames["found"]),
                    "found": sum(frames["found"]),
                    "several": any(frames["several"]),
                    "crops": entry.relative_to(cache).as_posix(),
                    "warning": provenance.warnings.get(clip_id),
                }
            )
        write_rows(tables.faces, FACES, rows, **provenance.model_dump())


def require_a_face(rows: list[Row]) -> None:
    if rows and not any(row["found"] for row in rows):
        raise UserError(
            f"No face was found in any of the {len(rows)} videos. Check that they show one, and the "
            "region column; or set data.use_video to false to go on with voice and words alone."
        )
