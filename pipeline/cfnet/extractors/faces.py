"""Face crops: a cache entry for each clip, and the table that points to them."""

from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
lazy import cv2

from ..base.errors import BrokenClip, UserError
from ..base.machine import cache_folder
from ..base.params import ExtractionParams
from ..base.provenance import Provenance
from ..base.tables import COUNT, FLAG, NUMBER, TEXT, Media, Row, Tables, open_table, read_media, write_rows
from ..runtime.extractor import Extractor, Findings, Job, Shard, Span, shard_spans
from .shots import BOX, SHOT, row_of, shot_of
from .survey import Sighting, sightings_of
lazy from ..media.decode import Decoder
lazy from ..media.faces.crops import crop, with_steady_boxes
lazy from ..media.faces.finding import Shot, find_faces
lazy from ..media.faces.people import choose, link, sighted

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
# Everybody's crops, until the whole clip shows whose to keep.
SHOTS = pa.schema(SHOT | {"crops": pa.list_(pa.struct({"box": BOX, "image": pa.binary()}))})
FACES = pa.schema(
    {"clip_id": TEXT, "frames": COUNT, "found": COUNT, "several": FLAG, "crops": TEXT, "warning": TEXT}
)
CROPS_PER_GROUP = 64
UNCLEAR = "face left out: nobody is clearly seen to speak. If the participant is in the picture, set region"


class Sampling(NamedTuple):
    step: float  # the seconds between frames
    sightings: list[Sighting] | None = None  # of whom to crop. Without any said, the most prominent is


def samplings(params: ExtractionParams, tables: Tables) -> list[tuple[Media, Sampling]]:
    clips = [clip for clip in read_media(tables.media) if clip.has_video]
    seen = sightings_of(clips, params)
    return [(clip, Sampling(Faces.step(params, clip), seen.get(clip.clip_id))) for clip in clips]


class Faces(Extractor[Sampling, Row]):
    """Crops one person's face from a video."""

    name = stage = finds = "faces"
    version = 3
    sampled_as = "faces"
    schema, result_schema = CROPS, SHOTS
    bulky = ("image",)
    times_real_time = 8

    def jobs(self, tables: Tables) -> list[Job[Sampling]]:
        return [self.job(*each) for each in samplings(self.params, tables)]

    @classmethod
    def usual_given(cls, params: ExtractionParams, clip: Media) -> Sampling:
        return Sampling(cls.step(params, clip))

    def spans(self, job: Job[Sampling]) -> list[Span]:
        return shard_spans(job.clip.start, job.clip.end, job.given.step)

    def prepare(self, shard: Shard[Sampling], findings: Findings) -> Iterator[Row]:
        clip, params, step = shard.job.clip, self.params.faces, shard.job.given.step
        if shard.job.given.sightings == []:
            findings.warning = UNCLEAR
            return
        decoder = Decoder(clip.file)
        pictured = find_faces(decoder, (shard.start, shard.end), step, clip.region, shard.number == 0)
        for shot, image, boxes in with_steady_boxes(pictured, params.smooth_seconds):
            crops = []
            for box in boxes:
                face = cv2.cvtColor(crop(image, box, params.margin, params.size), cv2.COLOR_RGB2BGR)
                crops.append({"box": box, "image": cv2.imencode(".png", face)[1].tobytes()})
            yield row_of(shot) | {"crops": crops}
        findings.warning = decoder.warning

    def finish(
        self, job: Job[Sampling], results: Iterable[pa.Table], findings: Findings
    ) -> Iterator[pa.Table]:
        """Link the faces of all the shards into people, and keep one person's crops."""
        shots = [shot_of(row) for shard in results for row in shard.drop_columns("crops").to_pylist()]
        if findings.warning not in (None, UNCLEAR) and not shots:
            raise BrokenClip("its video does not decode; copy or export it again")
        step, sightings = job.given
        person, others = choose(link(shots), step) if sightings is None else sighted(link(shots), sightings)

        def kept(shot: Shot, crops: list[Row]) -> Row:
            beside = [other.faces[shot].box for other in others if shot in other.faces]
            row = {
                "time": shot.time,
                "found": shot in person.faces,
                "several": bool(beside) and sightings is None,
                "others": beside,
            }
            return row | crops[shot.faces.index(person.faces[shot])] if row["found"] else row

        everybodys = (crops for shard in results for crops in shard["crops"].to_pylist())
        for rows in batched(map(kept, shots, everybodys, strict=True), CROPS_PER_GROUP, strict=False):
            yield pa.Table.from_pylist(list(rows), CROPS)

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
