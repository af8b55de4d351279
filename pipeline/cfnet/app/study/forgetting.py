"""Finding and deleting every derived copy of a speaker. Recordings are never touched.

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

from ...base.files import delete, is_partial
from ...base.paths import DATA, MODEL, SUBMISSION
from ...base.tables import NOTES_KEY, Tables
from ...model.saved import FORMAT
from ...runtime import ledger
from ...runtime.cache import clip_folder, sheets_folder
from ...runtime.digests import memos_folder
from ...runtime.scratch import temporary_folder
from .leftovers import EXPERIMENT_FOLDER, dvc_cache_files, workspace_files
from .tools import git

OUR_CSV_COLUMNS = ({"clip_id", "left_out", "problem"}, {"clip_id", "role", "probability"})


@dataclass(frozen=True)
class Traces:
    copies: list[Path]  # in the order in which they are deleted
    models: list[str]

    def delete(self) -> None:
        for path in self.copies:
            delete(path)


def find_traces(study: Path, speaker: str) -> Traces:
    identities, tables = ledger.identities_of(speaker), Tables(study / DATA)
    outs, cached = workspace_files(study), dvc_cache_files(study)
    unfinished = [*filter(is_partial, outs), *(file for file in cached if file.suffix == ".tmp")]
    files = [file for file in (*outs, *cached) if file not in unfinished]
    clip_ids, holding = _tables_holding(speaker, files)
    if not identities and not holding:
        return Traces([], [])
    copies = [
        *map(clip_folder, sorted(identities)),
        *(file for file in (study / SUBMISSION).glob("trial-*.txt") if _first_column(file) & clip_ids),
        # What killed runs left behind, and the logs of queued ones, may hold anybody.
        *unfinished,
        tables.scratch,
        study / EXPERIMENT_FOLDER,
        temporary_folder(),
        memos_folder(),
        sheets_folder(),
        # Last go the records that lead to the rest, so that an interrupted run can be repeated.
        *holding,
        ledger.speaker_folder(speaker),
    ]
    models = [name for file in files if _learned_from(file, identities) for name in _model_names(study, file)]
    return Traces([path for path in copies if path.exists()], list(dict.fromkeys(models)))


def _tables_holding(speaker: str, files: list[Path]) -> tuple[set[str], list[Path]]:
    """Find the speaker's clip ids, and the tables that hold them, with those that name speakers last."""
    contents = {file: rows for file in files if (rows := _rows(file))}
    theirs = [row for rows in contents.values() for row in rows if row.get("speaker") == speaker]
    clip_ids = {row["clip_id"] for row in theirs if "clip_id" in row}
    holding = [
        file for file, rows in contents.items() if any(_is_theirs(row, speaker, clip_ids) for row in rows)
    ]
    return clip_ids, sorted(holding, key=lambda file: "speaker" in contents[file][0])


def _is_theirs(row: dict[str, str], speaker: str, clip_ids: set[str]) -> bool:
    if "speaker" in row:
        return row["speaker"] == speaker
    return row.get("clip_id", "") in clip_ids or row.get("clip_id", "").removeprefix("'") in clip_ids


def _rows(file: Path) -> list[dict[str, str]] | None:
    """Read the distinct clip ids and speakers of a table that cfnet wrote. Give None for any other file."""
    with file.open("rb") as opened:
        start = opened.read(16)
    if start.startswith(b"\xef\xbb\xbfclip_id,"):
        with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
            reader = csv.DictReader(text)
            ours = any(columns <= set(reader.fieldnames or ()) for columns in OUR_CSV_COLUMNS)
            return [{"clip_id": row["clip_id"]} for row in reader] if ours else None
    try:
        with pq.ParquetFile(file) as table:
            if NOTES_KEY not in (metadata := table.metadata.metadata or {}):
                return None
            keys = [name for name in ("clip_id", "speaker") if name in table.schema_arrow.names]
            notes = json.loads(metadata[NOTES_KEY])
            noted = [*notes.get("failures", {}), *notes.get("warnings", {})]
            distinct = table.read(keys).group_by(keys).aggregate([]).to_pylist() if keys else []
            return [*distinct, *({"clip_id": clip_id} for clip_id in noted)]
    except (pa.ArrowException, OSError):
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
    references = git(study, "for-each-ref", "--format=%(refname)", "refs/exps", "refs/heads", "refs/tags")
    found = []
    if references:
        found = git(study, "grep", "-l", md5, *references.split(), "--", "dvc.lock", check=False).split()
    for reference in found:
        kind = "experiment" if reference.startswith("refs/exps") else "git revision"
        yield f"the model of {kind} {reference.removesuffix(':dvc.lock').rpartition('/')[2]}"
    if not found:
        yield f"a model in DVC's cache ({md5[:8]})"
