"""Face crops: a cache entry for each clip, and the table that points to them."""

from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa

from ..base.errors import BrokenClip, UserError
from ..base.machine import cache_folder
from ..base.params import FacesParams
from ..base.tables import (
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    Media,
    Tables,
    read_media,
    read_notes,
    table_writer,
    write_rows,
)
from .cache import DECODING, entry_path
from .jobs import Job, run_jobs

CODE = (*DECODING, "media/detector", "media/tracker", "features/faces")
CROPS = pa.schema({"time": NUMBER, "box": pa.list_(NUMBER), "found": FLAG, "image": pa.binary()})
FACES = pa.schema(
    {"clip_id": TEXT, "frames": COUNT, "found": COUNT, "several": FLAG, "crops": TEXT, "warning": TEXT}
)
CROPS_PER_GROUP = 64


def find_faces(tables: Tables, params: FacesParams) -> None:
    jobs = {clip.clip_id: crops_job(clip, params) for clip in read_media(tables.media) if clip.has_video}
    failures = run_jobs("faces", jobs, CODE, backbone=False)
    rows = (
        read_notes(job.entry)
        | {"clip_id": clip_id, "crops": job.entry.relative_to(cache_folder()).as_posix()}
        for clip_id, job in jobs.items()
        if clip_id not in failures
    )
    write_rows(tables.faces, FACES, rows, settings=params.model_dump(), failures=failures)


def require_a_face(rows: list[dict[str, int]]) -> None:
    if rows and not any(row["found"] for row in rows):
        raise UserError(
            f"No face was found in any of the {len(rows)} videos. Check that they show one, and the "
            "region column; or set data.use_video to false to go on with voice and words alone."
        )


def crops_job(clip: Media, params: FacesParams) -> Job:
    step = params.step(clip.duration, clip.thinned)
    entry = entry_path(
        str(clip.digest), "faces", CODE, step, params.size, params.margin, params.smooth_seconds
    )
    return Job(entry, partial(_write_crops, clip.file, clip, params, step), (clip.file,), clip.duration)


def _write_crops(file: Path, clip: Media, params: FacesParams, step: float, entry: Path) -> None:
    import cv2
    import torch

    from ..media.decode import Decoder
    from ..media.tracker import Sighting, Tracker, crop, smoothed

    def row(seen: Sighting) -> dict[str, object]:
        if seen.box is None:
            return {"time": seen.time, "found": False}
        face = cv2.cvtColor(crop(seen.image, seen.box, params.margin, params.size), cv2.COLOR_RGB2BGR)
        image = cv2.imencode(".png", face)[1].tobytes()
        return {"time": seen.time, "box": seen.box.tolist(), "found": True, "image": image}

    cv2.setNumThreads(1)
    torch.set_num_threads(1)  # the count changes rounding, and so the crops
    decoder, tracker = Decoder(file), Tracker(clip.region)
    sightings = (tracker.follow(time, image) for time, image in decoder.frames(clip.start, clip.end, step))
    rows = map(row, smoothed(sightings, params.smooth_seconds))
    frames = found = 0
    notes: dict[str, object] = {}
    with table_writer(entry, CROPS, notes) as writer:
        while group := list(islice(rows, CROPS_PER_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, CROPS))
            frames, found = frames + len(group), found + sum("image" in each for each in group)
        if decoder.damaged and not frames:
            raise BrokenClip("its video does not decode; copy or export it again")
        notes.update(frames=frames, found=found, several=tracker.several, warning=decoder.warning)
