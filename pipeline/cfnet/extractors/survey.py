"""Where a participant's face is during their turns, judged over all of an interview's recording."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..base.params import ExtractionParams
from ..base.spans import joined, without
from ..base.tables import COUNT, NUMBER, Media, Row, read_table
from ..media.probe import probe
from ..runtime.digests import clip_digest
from ..runtime.extractor import EntryMaker, Findings, Job, Shard
from ..runtime.ledger import record_cut
from ..runtime.runner import run_jobs
from .shots import BOX, SHOT, row_of, shot_of
lazy from ..media.decode import Decoder
lazy from ..media.faces.finding import find_faces
lazy from ..media.faces.people import link
lazy from ..media.faces.speaking import Seen, mouth_movement, speakers

Sighting = tuple[float, list[int]]  # a time, and a face's box
STEP_SECONDS = 1 / 3
SURVEYED = pa.schema(
    {"time": NUMBER, "faces": pa.list_(pa.struct({"person": COUNT, "box": BOX, "movement": NUMBER}))}
)


class Survey(EntryMaker[None, Row]):
    """Follows everybody through a recording. It knows nothing of turns, so it outlasts any change to them."""

    name, version = "survey", 1
    schema, result_schema = SURVEYED, pa.schema(SHOT | {"movements": pa.list_(NUMBER)})
    times_real_time = 12

    def prepare(self, shard: Shard[None], findings: Findings) -> Iterator[Row]:
        span, before = (shard.start, shard.end), None
        for shot, image in find_faces(
            Decoder(shard.job.clip.file), span, STEP_SECONDS, None, shard.number == 0
        ):
            movements = [
                np.nan
                if before is None or shot.has_cut_at(face.box)
                else mouth_movement(before, image, face.box)
                for face in shot.faces
            ]
            yield row_of(shot) | {"movements": movements}
            before = image

    def finish(self, job: Job[None], results: Iterable[pa.Table], findings: Findings) -> Iterator[pa.Table]:
        shots = {shot_of(row): row["movements"] for shard in results for row in shard.to_pylist()}
        owners = {face: n for n, person in enumerate(link(list(shots))) for face in person.faces.values()}
        rows = []
        for shot, movements in shots.items():
            faces = zip(shot.faces, movements, strict=True)
            seen = [{"person": owners[face], "box": face.box, "movement": moved} for face, moved in faces]
            rows.append({"time": shot.time, "faces": seen})
        yield pa.Table.from_pylist(rows, SURVEYED)


def sightings_of(clips: list[Media], params: ExtractionParams) -> dict[str, list[Sighting]]:
    """Give, for each turn of an interview that has no region, where the participant is seen in it."""
    interviews = defaultdict(list)
    for clip in clips:
        if clip.interview and not clip.region:
            interviews[clip.interview].append(clip)
    survey = Survey(params)
    jobs = {key: survey.job(_whole(turns[0]), None) for key, turns in interviews.items()}
    failures = run_jobs(survey, list(jobs.values()), "faces (who speaks)")
    found = {}
    for key, turns in interviews.items():
        seen = [] if jobs[key].clip.clip_id in failures else _participant(jobs[key].entry, turns)
        for turn in turns:
            reach = turn.start - STEP_SECONDS, turn.end + STEP_SECONDS
            found[turn.clip_id] = [each for each in seen if reach[0] <= each[0] <= reach[1]]
    return found


def _whole(turn: Media) -> Media:
    recording = probe(turn.file)
    whole = Media(turn.clip_id, turn.folder, turn.path, end=recording.duration, has_video=True)
    record_cut(digest := clip_digest(whole), str(recording.digest))
    return replace(whole, digest=digest)


def _participant(entry: Path, turns: list[Media]) -> list[Sighting]:
    shots = read_table(entry).to_pylist()
    muted = joined((start, end) for turn in turns for start, end in turn.muted or ())
    edges = np.ravel(without(joined((turn.start, turn.end) for turn in turns), muted))
    # A movement lies between its shot and the one before.
    in_turn = np.searchsorted(edges, [shot["time"] - STEP_SECONDS / 2 for shot in shots]) % 2 == 1
    faces = defaultdict(list)
    for number, shot in enumerate(shots):
        for face in shot["faces"]:
            faces[face["person"]].append((number, face["movement"], face["box"]))
    people = {Seen(*(np.array([each[n] for each in own]) for n in (0, 1))): own for own in faces.values()}
    return sorted(
        (round(shots[number]["time"], 3), list(map(round, box)))
        for person in speakers(list(people), in_turn, STEP_SECONDS)
        for number, _, box in people[person]
    )
