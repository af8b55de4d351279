"""The content-addressed cache of per-clip results. Deleting it costs only time."""

import ast
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..base.errors import UserError
from ..base.files import digest_of
from ..base.tables import open_table, read_notes
from ..runtime.ledger import clip_folder

PACKAGE = Path(__file__).parents[1]
ABANDONED_SECONDS = 3600
Code = tuple[str, ...]  # the modules whose code decides a result
DECODING: Code = ("corpus/container", "media/decode")


@cache
def code_digest(code: Code) -> str:
    """A digest of modules that ignores comments, docstrings and layout."""
    trees = [ast.parse((PACKAGE / f"{module}.py").read_bytes()) for module in code]
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:]
    return digest_of([ast.unparse(tree) for tree in trees])


def entry_path(identity: str, kind: str, code: Code, *settings: Any) -> Path:
    return clip_folder(identity) / f"{kind}-{digest_of(code_digest(code), settings)}.parquet"


def is_whole(entry: Path) -> bool:
    try:
        with open_table(entry) as table:
            for _ in table.iter_batches(256, use_threads=False):  # reading verifies the checksums
                pass
        return "format" in read_notes(entry)
    except (UserError, OSError, ValueError, pa.ArrowException):
        return False


def get_or_compute(entry: Path, compute: Callable[[Path], None]) -> Path:
    """`compute` writes atomically, so two runs may race for one entry without a lock."""
    if not is_whole(entry):
        for partial in entry.parent.glob("*.part"):
            with suppress(FileNotFoundError):
                if time.time() - partial.stat().st_mtime > ABANDONED_SECONDS:
                    partial.unlink()
        compute(entry)
    return entry
