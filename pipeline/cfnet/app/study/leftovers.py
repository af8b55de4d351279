"""What runs leave in a study, and whether any is still going."""

import os
from pathlib import Path

import psutil
lazy from dvc.repo import Repo

from ...base.errors import UserError
from ...base.files import is_partial
from ...base.paths import DATA, MODEL, REPORTS
from ...base.tables import Tables
from ...runtime.cache import clip_files
from ...runtime.scratch import abandoned_in, in_use, temporary_folder

EXPERIMENT_FOLDER = ".dvc/tmp/exps"
SNAPSHOTS, LOGS = ("tmp*", "standalone/tmp*"), ("run/*/*.out", "celery/*.out")
QUEUE_WORKER = "queue-worker"  # DVC's, which lingers for some seconds after its last experiment


def require_idle(study: Path) -> None:
    """Refuse to change a study's files under a command that is using them."""
    working = [command for command in _dvc_commands(study) if QUEUE_WORKER not in command]
    if working or in_use(temporary_folder()):
        raise UserError(
            "DVC, a stage or a prediction is running in this study, or on its cache. "
            "Wait for it to end, and run this again."
        )


def left_by_killed_runs(study: Path) -> list[Path]:
    """List half-written files and abandoned scratch folders. The study must be idle."""
    found = [file for file in (*clip_files(), *workspace_files(study)) if is_partial(file)]
    found += [file for file in dvc_cache_files(study) if file.suffix == ".tmp"]
    found += abandoned_in(temporary_folder()) + abandoned_in(Tables(study / DATA).scratch)
    if not _dvc_commands(study):  # or the queue's worker may still be collecting a result
        found += experiment_leftovers(study, SNAPSHOTS)
    return found


def experiment_leftovers(study: Path, patterns: tuple[str, ...] = SNAPSHOTS + LOGS) -> list[Path]:
    """List what experiments left behind. The queue of those that wait lies beside it, and is no part."""
    return [path for pattern in patterns for path in (study / EXPERIMENT_FOLDER).glob(pattern)]


def workspace_files(study: Path) -> list[Path]:
    """List the files in the folders that the stages write to."""
    tables = Tables(study / DATA)
    folders = (
        tables.folder,
        tables.recordings.media.parent,
        tables.media.parent,
        tables.features("text").parent,
        study / REPORTS,
    )
    found = [path for folder in folders for path in folder.glob("*")]
    found += (study / MODEL.parent).rglob("*")
    return [path for path in found if path.is_file()]


def dvc_cache_files(study: Path) -> list[Path]:
    with Repo(str(study)) as repo:
        return [path for path in Path(repo.cache.local.path).rglob("*") if path.is_file()]


def _dvc_commands(study: Path) -> list[list[str]]:
    """List the command lines of the DVC processes that work in a study, but for one that started us."""
    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    commands = []
    for process in psutil.process_iter(["cmdline", "cwd"]):
        command, folder = process.info["cmdline"] or [], process.info["cwd"]
        if process.pid not in ours and folder and Path(folder).is_relative_to(study) and _is_dvc(command):
            commands.append(command)
    return commands


def _is_dvc(command: list[str]) -> bool:
    """Recognise `dvc`, `python dvc`, `python -m dvc` and `python dvc/__main__.py`."""
    programs = [Path(word) for word in command[:2]]
    named = any(
        each.name in ("dvc", "dvc.exe") or each.match("dvc/__main__.py") for each in programs if each.name
    )
    return named or command[1:3] == ["-m", "dvc"]
