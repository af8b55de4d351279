"""Settings that belong to the machine, not the experiment. They come from the environment."""

import os
import re
from pathlib import Path

from .errors import UserError


def project_root() -> Path:
    """The real study, even inside the temporary copy of a queued experiment."""
    if root := os.environ.get("DVC_ROOT"):
        return Path(root).resolve()
    here = Path.cwd().resolve()
    return next((folder for folder in (here, *here.parents) if (folder / "dvc.yaml").is_file()), here)


def anchored(path: str | Path) -> Path:
    """A path as typed in params or stored in a table, made absolute."""
    return project_root() / Path(path).expanduser()


def portable(path: Path) -> str:
    """The inverse of `anchored`: relative and POSIX, unless on another Windows drive."""
    path, root = path.resolve(), project_root()
    return Path(os.path.relpath(path, root) if path.anchor == root.anchor else path).as_posix()


def cache_folder() -> Path:
    return anchored(os.environ.get("CFNET_CACHE") or "data/cache")


def scheduler() -> str | None:
    return os.environ.get("CFNET_SCHEDULER") or None


def device_name() -> str | None:
    name = os.environ.get("CFNET_DEVICE", "").strip().lower()
    if name and not re.fullmatch(r"cpu|mps|cuda(:\d+)?", name):
        raise UserError(f"CFNET_DEVICE is {name!r}. Set it to cpu, cuda, cuda:N or mps, or unset it.")
    return name or None


def worker_limit() -> int | None:
    typed = os.environ.get("CFNET_WORKERS", "").strip()
    if typed and not (typed.isdecimal() and int(typed) > 0):
        raise UserError(f"CFNET_WORKERS is {typed!r}. Set it to a whole number from 1, or unset it.")
    return int(typed) if typed else None


def check_environment() -> None:
    """Fail on a mistyped setting now, before any long work."""
    device_name()
    worker_limit()
