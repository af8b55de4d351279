"""Finding and deleting every derived copy of a speaker or a recording. Recordings are never touched.

Files are recognised by their content, since DVC's cache names them by hash alone. A table that
holds the speaker is deleted whole; `dvc repro` rebuilds it from the other speakers' cache entries.
"""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...base.errors import UserError
from ...base.files import delete, is_partial
from ...base.paths import DATA, MODEL, SUBMISSION, expanded
from ...base.tables import NOTES_KEY, Tables, read_media
from ...corpus.clip import Clip
from ...corpus.manifest import Manifest
from ...model.saved import FORMAT
from ...runtime import ledger
from ...runtime.cache import clip_folder, sheets_folder
from ...runtime.digests import memos_folder, recording_digest
from ...runtime.scratch import temporary_folder
from .leftovers import dvc_cache_files, experiment_leftovers, workspace_files
from .tools import git

Contents = dict[Path, list[dict[str, str]]]
OUR_CSV_COLUMNS = (
    {"clip_id", "left_out", "problem"},
    {"clip_id", "role", "probability"},
    {"speaker", "expected_ah_turns"},
)


@dataclass(frozen=True)
class Traces:
    copies: list[Path]  # in the order in which they are deleted
    models: list[str]

    def delete(self) -> None:
        for path in self.copies:
            delete(path)


def find_traces(study: Path, name: str) -> Traces:
    """Find what is stored of the speaker with this id or name, and of the recording with this path."""
    tables, file = Tables(study / DATA), expanded(name)
    outs, cached = workspace_files(study), dvc_cache_files(study)
    unfinished = [*filter(is_partial, outs), *(each for each in cached if each.suffix == ".tmp")]
    files = [each for each in (*outs, *cached) if each not in unfinished]
    contents = {each: rows for each in files if (rows := _rows(each))}
    speaker, place = ledger.speaker_folder(name), ledger.path_folder(file)
    named = [
        *ledger.recordings_in(place),
        ledger.name_folder(name),
        *ledger.recordings_in(ledger.name_folder(name)),
    ]
    if file.is_file():
        named.append(ledger.recording_folder(recording_digest(file)))
    of_recording = _identities_in(named) | _as_whole_clips([file])
    speakers, clip_ids = _whose(contents, name, of_recording)
    holding = [
        each for each, rows in contents.items() if any(_holds(row, name, speakers, clip_ids) for row in rows)
    ]
    identities = ledger.identities_in(speaker) | of_recording
    # Whatever else was cut from a speaker's recordings, as `predict` does, may hold them too.
    theirs = ledger.recordings_in(speaker)
    others = _identities_in(theirs) | _as_whole_clips(_files_of(tables, clip_ids))
    entries = [folder for each in sorted(identities | others) if (folder := clip_folder(each)).exists()]
    if not (entries or holding or speaker.exists() or place.exists()):
        return Traces([], [])
    copies = [
        *entries,
        *(each for each in (study / SUBMISSION).glob("trial-*.txt") if _first_column(each) & clip_ids),
        # What killed runs left behind, and the logs of queued ones, may hold anybody.
        *unfinished,
        tables.scratch,
        *experiment_leftovers(study),
        temporary_folder(),
        memos_folder(),
        sheets_folder(),
        # Last go the records that lead to the rest, so that an interrupted run can be repeated.
        *sorted(holding, key=lambda each: "speaker" in contents[each][0]),
        *named,
        place,
        speaker,
    ]
    models = [
        shown for each in files if _learned_from(each, identities) for shown in _model_names(study, each)
    ]
    return Traces([path for path in dict.fromkeys(copies) if path.exists()], list(dict.fromkeys(models)))


def _identities_in(records: list[Path]) -> set[str]:
    return {identity for record in records for identity in ledger.identities_in(record)}


def _as_whole_clips(files: list[Path]) -> set[str]:
    """Name recordings as `predict` does. A cache from before 0.4.0 has no record of them."""
    clips = [Clip("", "", "", file.absolute().parent, file.name) for file in files if file.is_file()]
    return {clip.digest for clip in Manifest(clips).media if clip.digest} if clips else set()


def _files_of(tables: Tables, clip_ids: set[str]) -> list[Path]:
    try:
        return list(
            {clip.file for clip in read_media(tables.media) if clip.path and clip.clip_id in clip_ids}
        )
    except UserError:
        return []


def _whose(contents: Contents, speaker: str, identities: set[str]) -> tuple[set[str], set[str]]:
    """Give the speakers and the ids of the clips that have these identities, or this speaker."""
    rows = [row for each in contents.values() for row in each if "clip_id" in row]
    of_recording = {row["clip_id"] for row in rows if row.get("digest") in identities}
    speakers = {row["speaker"] for row in rows if "speaker" in row and row["clip_id"] in of_recording}
    return speakers, of_recording | {row["clip_id"] for row in rows if row.get("speaker") == speaker}


def _holds(row: dict[str, str], speaker: str, speakers: set[str], clip_ids: set[str]) -> bool:
    """Tell whether a row is the `speaker`'s, or of a clip of `clip_ids`, or the sum of one of `speakers`."""
    if "clip_id" not in row:
        return not {row["speaker"], row["speaker"].removeprefix("'")}.isdisjoint((speaker, *speakers))
    if "speaker" in row and row["speaker"] not in speakers:
        return row["speaker"] == speaker
    return row["clip_id"] in clip_ids or row["clip_id"].removeprefix("'") in clip_ids


def _rows(file: Path) -> list[dict[str, str]] | None:
    """Read the distinct ids and digests of a table that cfnet wrote. Give None for any other file."""
    with file.open("rb") as opened:
        start = opened.read(16)
    if key := next(
        (name for name in ("clip_id", "speaker") if start.startswith(f"\ufeff{name},".encode())), None
    ):
        with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
            reader = csv.DictReader(text)
            ours = any(columns <= set(reader.fieldnames or ()) for columns in OUR_CSV_COLUMNS)
            return [{key: row[key]} for row in reader] if ours else None
    try:
        with pq.ParquetFile(file) as table:
            if NOTES_KEY not in (metadata := table.metadata.metadata or {}):
                return None
            keys = [name for name in ("clip_id", "speaker", "digest") if name in table.schema_arrow.names]
            notes = json.loads(metadata[NOTES_KEY])
            noted = [*notes.get("failures", {}), *notes.get("warnings", {})]
            distinct = table.read(keys).group_by(keys).aggregate([]).to_pylist() if keys else []
            return [*distinct, *({"clip_id": clip_id} for clip_id in noted)]
    except pa.ArrowException, OSError:
        return None


def _first_column(file: Path) -> set[str]:
    return {line.rsplit(",", 3)[0] for line in file.read_text(encoding="utf-8").splitlines()}


def _learned_from(file: Path, identities: set[str]) -> bool:
    with file.open("rb") as opened:
        if FORMAT.encode() not in opened.read(64):
            return False
    return any(
        identities.intersection(fit["fitted"] + fit["stopping"])
        for fit in json.loads(file.read_bytes())["fits"]
    )


def _model_names(study: Path, file: Path) -> Iterator[str]:
    """Name a model for people: by its folder, or by the experiments and revisions that lock it."""
    if file.is_relative_to(study / MODEL.parent):
        yield file.parent.relative_to(study).as_posix()
        return
    md5 = file.parent.name + file.name
    named = "refs/exps/??/*/*", "refs/heads", "refs/tags"  # not the references that DVC keeps for itself
    references = git(study, "for-each-ref", "--format=%(refname)", *named)
    found = []
    if references:
        found = git(study, "grep", "-l", md5, *references.split(), "--", "dvc.lock", check=False).split()
    for reference in found:
        kind = "experiment" if reference.startswith("refs/exps") else "git revision"
        yield f"the model of {kind} {reference.removesuffix(':dvc.lock').rpartition('/')[2]}"
    if not found:
        yield f"a model in DVC's cache ({md5[:8]})"
