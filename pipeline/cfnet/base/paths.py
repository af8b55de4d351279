"""Where a study and its files are. dvc.yaml names the same paths."""

import os
from pathlib import Path
from urllib.parse import quote

PARAMS = Path("params.yaml")
DATA = Path("data")
SAMPLE = DATA / "sample"
MODEL = Path("models/cfnet")
REPORTS = Path("reports")
METRICS, SUMMARY = REPORTS / "metrics.json", REPORTS / "summary.json"
PREDICTIONS = REPORTS / "predictions.parquet"
SUBMISSION = REPORTS / "submission"
LIBRARY = Path("pipeline/cfnet")  # only in a clone


def run_folder() -> Path:
    """Find the folder whose code runs: the study, or a queued experiment's snapshot of it."""
    here = Path.cwd().resolve()
    for folder in (here, *here.parents):
        if (folder / "dvc.yaml").is_file():
            return folder
    return here


def study_root() -> Path:
    """Find the study itself, which has the corpus and the cache, even from inside a snapshot."""
    root = os.environ.get("DVC_ROOT")
    return Path(root).resolve() if root else run_folder()


def expanded(path: str | Path) -> Path:
    """Expand a leading ~, unless it names no user, where `Path.expanduser` would raise."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def from_study(path: str | Path) -> Path:
    """Make a path absolute that was typed in params or stored in a table."""
    return study_root() / expanded(path)


def portable(path: Path) -> str:
    """Undo `from_study`: make a path relative and POSIX, unless it is on another Windows drive."""
    path, root = path.resolve(), study_root()
    return Path(os.path.relpath(path, root) if path.anchor == root.anchor else path).as_posix()


def relative_url(file: Path, folder: Path) -> str:
    """Link to a file from a folder, in a way that holds while the two are moved together."""
    file, folder = file.resolve(), folder.resolve()
    if file.anchor != folder.anchor:
        return file.as_uri()
    return quote(Path(os.path.relpath(file, folder)).as_posix())
