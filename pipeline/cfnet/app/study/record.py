"""A study's cfnet.lock: which cfnet wrote its files, and what it wrote, so that edits can be told."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...base.errors import UserError
from ...base.files import write_json

RECORD = "cfnet.lock"
FORMAT_VERSION = 1
# Studies of 0.1.0 have no record, so the package brings it.
FIRST_RECORD = Path(__file__).with_name("files") / "0.1.0.json"


@dataclass(frozen=True)
class Record:
    version: str
    extractors: dict[str, int]  # their versions, by stage
    defaults: dict[str, dict[str, Any]]  # of the params
    files: dict[str, str]  # git's id of each file's content, by path

    def write(self, study: Path) -> None:
        write_json(study / RECORD, {"format": FORMAT_VERSION} | asdict(self))


def read_record(study: Path) -> Record | None:
    """Read a study's record. Give None for a folder that is no study."""
    path = study / RECORD
    # An applied experiment of 0.1.0 brings that version's files back, and may leave a newer record.
    if (study / "pipeline/base/params.py").is_file():
        path = FIRST_RECORD
    elif not path.is_file():
        if not (study / "stages/embed_visual.py").is_file():
            return None
        path = FIRST_RECORD
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("format") > FORMAT_VERSION:
            return Record(stored["version"], {}, {}, {})
        return Record(**stored)
    except ValueError, KeyError, TypeError, AttributeError:
        raise UserError(f"{path} is damaged. Restore it with `git restore {RECORD}`.") from None


def blob_id(content: bytes) -> str:
    """Name content as git does, so that a file's first form can be fetched from the study's history."""
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()
