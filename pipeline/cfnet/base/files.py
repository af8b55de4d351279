"""Writing files whole or not at all, keeping them private, and naming content."""

import hashlib
import json
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch name that becomes `path` once the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_partial(path: Path) -> bool:
    """Tell whether `atomic` is writing this file, or left it behind in a process that was killed."""
    return re.search(r"\.[0-9a-f]{8}\.part$", path.name) is not None


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def private_folder(folder: Path) -> Path:
    """Make a folder. A new or empty one is hidden from any git repository around it."""
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        (folder / ".gitignore").write_text("*\n")
    return folder


def delete(path: Path) -> None:
    """Remove a file or a whole folder, if it is there, though it be read-only as DVC's cache is."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, onerror=lambda _, name, __: _unlink(Path(name)))
    else:
        _unlink(path)


def _unlink(path: Path) -> None:
    if path.is_file() and not path.is_symlink():
        path.chmod(stat.S_IWRITE | stat.S_IREAD)  # or Windows refuses
    path.unlink(missing_ok=True)


def digest_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def bytes_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
