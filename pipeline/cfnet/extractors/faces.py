"""Face crops: a cache entry for each clip, and the table that points to them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ..base.errors import BrokenClip, UserError
from ..base.machine import cache_folder
from ..base.provenance import Provenance
from ..base.tables import COUNT, FLAG, NUMBER, TEXT, Row, Tables, open_table, read_media, write_rows
from ..runtime.extractor import Extractor, Findings, Job, Shard, Span, shard_spans
from ..runtime.filling import batched

if TYPE_CHECKING:
    from ..media.faces.finding import Shot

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
FLOATS = pa.list_(pa.float32())
SHOTS = pa.schema(  # everybody's crops, until the whole clip shows whose to keep
    {
        "time": NUMBER,
        "size": pa.list_(COUNT),
        "jolts": pa.binary(),
        "faces": pa.list_(pa.struct({"box": BOX, "look": pa.binary(), "palette": FLOATS, "sure": FLAG})),
        "crops": pa.list_(pa.struct({"box": BOX, "image": pa.binary()})),
    }
)
FACES = pa.schema(
    {"clip_id": TEXT, "frames": COUNT, "found": COUNT, "several": FLAG, "crops": TEXT, "warning": TEXT}
)
CROPS_PER_GROUP = 64


class Faces(Extractor[float, Row]):
    """Crops one person's face from a video. A job is given the seconds between frames."""

    name = stage = finds = "faces"
    version = 3
    sampled_as = "faces"
    schema, result_schema = CROPS, SHOTS
    bulky = ("image",)
    times_real_time = 8

    def jobs(self, tables: Tables) -> list[Job[float]]:
        clips = [clip for clip in read_media(tables.media) if clip.has_video]
        return [self.job(clip, self.step(self.params, clip)) for clip in clips]

    def spans(self, job: Job[float]) -> list[Span]:
        return shard_spans(job.clip.start, job.clip.end, job.given)

    def prepare(self, shard: Shard[float], findings: Findings) -> Iterator[Row]:
        import cv2

        from ..media.decode import Decoder
        from ..media.faces.crops import crop, with_steady_boxes
        from ..media.faces.finding import find_faces

        clip, params, step = shard.job.clip, self.params.faces, shard.job.given
        decoder = Decoder(clip.file)
        pictured = find_faces(decoder, (shard.start, shard.end), step, clip.region, shard.number == 0)
        for shot, image, boxes in with_steady_boxes(pictured, params.smooth_seconds):
            crops = []
            for box in boxes:
                face = cv2.cvtColor(crop(image, box, params.margin, params.size), cv2.COLOR_RGB2BGR)
                crops.append({"box": box, "image": cv2.imencode(".png", face)[1].tobytes()})
            yield _row_of(shot) | {"crops": crops}
        findings.warning = decoder.warning

    def finish(self, job: Job[float], results: Iterable[pa.Table], findings: Findings) -> Iterator[pa.Table]:
        """Link the faces of all the shards into people, and keep one person's crops."""
        from ..media.faces.people import choose, link

        shots = [_shot_of(row) for shard in results for row in shard.drop_columns("crops").to_pylist()]
        if findings.warning and not shots:
            raise BrokenClip("its video does not decode; copy or export it again")
        person, others = choose(link(shots), job.given)

        def row_of(shot: "Shot", crops: list[Row]) -> Row:
            beside = [other.faces[shot].box for other in others if shot in other.faces]
            row = {
                "time": shot.time,
                "found": shot in person.faces,
                "several": bool(beside),
                "others": beside,
            }
            return row | crops[shot.faces.index(person.faces[shot])] if row["found"] else row

        everybodys = (crops for shard in results for crops in shard["crops"].to_pylist())
        for rows in batched(map(row_of, shots, everybodys), CROPS_PER_GROUP):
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


def _row_of(shot: "Shot") -> Row:
    faces = [
        {"box": face.box, "look": face.look.tobytes(), "palette": face.palette.ravel(), "sure": face.sure}
        for face in shot.faces
    ]
    return {"time": shot.time, "size": shot.size, "jolts": shot.jolts.tobytes(), "faces": faces}


def _shot_of(row: Row) -> "Shot":
    from ..media.faces.cuts import CELLS
    from ..media.faces.finding import Face, Shot

    faces = []
    for each in row["faces"]:
        look, palette = np.frombuffer(each["look"], np.float16), np.array(each["palette"], np.float32)
        faces.append(Face(np.array(each["box"]), look, palette, each["sure"]))
    return Shot(row["time"], row["size"], faces, np.frombuffer(row["jolts"], np.uint8).reshape(CELLS, CELLS))


def require_a_face(rows: list[Row]) -> None:
    if rows and not any(row["found"] for row in rows):
        raise UserError(
            f"No face was found in any of the {len(rows)} videos. Check that they show one, and the "
            "region column; or set data.use_video to false to go on with voice and words alone."
        )
