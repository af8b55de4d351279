"""Merging a user's edits to one of a study's files with a new version's."""

import re
import tempfile
from pathlib import Path

from .tools import git_bytes

STAGE_OR_SECTION = re.compile(rb"^(?=(?:  )?\w[\w-]*:)", re.MULTILINE)


def merge(name: str, own: bytes, first: bytes, new: bytes) -> bytes | None:
    """Merge two files that both began as `first`. Give None if their edits clash."""
    return (_by_stage if name == "dvc.yaml" else _by_line)(own, first, new)


def _by_line(own: bytes, first: bytes, new: bytes) -> bytes | None:
    if own == first:
        return new
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in {"own": own, "first": first, "new": new}.items():
            Path(scratch, name).write_bytes(content)
        return git_bytes(Path(scratch), "merge-file", "--stdout", "own", "first", "new", check=False)


def _by_stage(own: bytes, first: bytes, new: bytes) -> bytes | None:
    """Merge each stage apart. Stages have many lines in common, so git would take one for another."""
    owns, firsts, news = _blocks(own), _blocks(first), _blocks(new)
    order, place = list(news), 0
    for key in owns:
        if key not in order:
            order.insert(place, key)
        place = order.index(key) + 1
    merged = []
    for key in order:
        block = _by_line(owns.get(key, b""), firsts.get(key, b""), news.get(key, b""))
        if block is None:
            return None
        merged.append(block)
    return b"".join(merged)


def _blocks(content: bytes) -> dict[bytes, bytes]:
    """Give the lines of each stage and top-level section by its name, and the opening comment as b""."""
    opening, *blocks = STAGE_OR_SECTION.split(content)
    found = {b"": opening}
    for block in blocks:
        key = block.partition(b":")[0]
        found[key] = found.get(key, b"") + block
    return found
