"""Scratch folders that belong to one command each, so that commands can run side by side.

A folder's owner holds a lock beside it. The system frees that when the owner dies, which tells a
folder in use from one that a killed run left.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..base.files import delete, private_folder
from ..base.machine import cache_folder


def temporary_folder() -> Path:
    """Give the place where every running stage and prediction keeps a scratch folder."""
    return cache_folder() / "temporary"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a new folder in `parent`, or else in the cache, and delete it afterwards."""
    if parent is None:
        private_folder(cache_folder())
        parent = temporary_folder()
    for path in abandoned_in(private_folder(parent)):
        delete(path)
    folder = parent / uuid.uuid4().hex
    try:
        with FileLock(_lock_of(folder)):
            folder.mkdir()
            try:
                yield folder
            finally:
                delete(folder)
    finally:
        _lock_of(folder).unlink(missing_ok=True)


def in_use(parent: Path) -> list[Path]:
    return [path for path in _scratch_in(parent) if _is_locked(path)]


def abandoned_in(parent: Path) -> list[Path]:
    """List what killed runs left in `parent`, with the locks that they held."""
    folders = [path for path in _scratch_in(parent) if not _is_locked(path)]
    return [path for path in (*folders, *map(_lock_of, folders)) if path.exists()]


def _scratch_in(parent: Path) -> list[Path]:
    return [path for path in parent.glob("[!.]*") if path.suffix != ".lock"]


def _lock_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


def _is_locked(folder: Path) -> bool:
    if not _lock_of(folder).exists():
        return False
    try:
        with FileLock(_lock_of(folder), timeout=0):
            return False
    except Timeout:
        return True
