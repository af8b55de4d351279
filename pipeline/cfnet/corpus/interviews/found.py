"""The table of the turns that were found in interviews' sound."""

from dataclasses import asdict
from pathlib import Path

import pyarrow as pa

from ...base.tables import FLAG, NUMBER, TEXT, out_of_date, read_notes, read_rows, write_rows
from ...formats.transcripts.cues import Cue
from ..clip import Clip, Found

CUE = pa.struct({"start": NUMBER, "end": NUMBER, "speaker": TEXT, "text": TEXT})
FOUND = pa.schema(
    {
        "speaker": TEXT,
        "interview": TEXT,
        "cues": pa.list_(CUE),
        "participant": pa.list_(TEXT),
        "by_whisper": FLAG,
        "warning": TEXT,
    }
)


def write_found(path: Path, rows: list[Clip], found: dict[str, Found], digest: str) -> None:
    """Write the table. `digest` is that of what the turns were found from."""
    stored = [
        asdict(own)
        | {"speaker": row.speaker, "interview": row.clip_id, "participant": sorted(own.participant or ())}
        for row in rows
        if (own := found.get(row.clip_id))
    ]
    write_rows(path, FOUND, stored, digest=digest)


def read_found(path: Path, digest: str) -> dict[str, Found]:
    if read_notes(path)["digest"] != digest:
        raise out_of_date(path)
    return {
        row["interview"]: Found(
            [Cue(**cue) for cue in row["cues"]],
            set(row["participant"]) or None,
            row["by_whisper"],
            row["warning"],
        )
        for row in read_rows(path)
    }
