"""What was found in each clip, what went wrong with it, and whether it is left out."""

from collections import Counter

import pyarrow as pa

from ..base.errors import listed
from ..base.features import clips_in
from ..base.params import MODALITIES
from ..base.provenance import read_provenance
from ..base.staleness import made_from, require_current
from ..base.tables import COUNT, FLAG, NUMBER, TEXT, Row, Tables, read_media, rows_by_clip, write_rows

VERSION = 1  # raise it when the table changes, as for an extractor
QUALITY = pa.schema(
    {
        "clip_id": TEXT,
        "duration": NUMBER,
        "face_share": NUMBER,
        "several_faces": FLAG,
        "audio_level_db": NUMBER,
        "words": COUNT,
        "left_out": FLAG,
        "problem": TEXT,
    }
)
FEW_FACES_SHARE = 0.5
SILENT_DB = -70.0


def assess_quality(tables: Tables) -> list[Row]:
    """Write the quality table, and return its rows."""
    require_current(tables, *tables.extracted.values())
    faces, markers = rows_by_clip(tables.faces), rows_by_clip(tables.markers)
    records = [read_provenance(table) for table in tables.extracted.values()]
    embedded = set().union(*(clips_in(tables.features(modality)) for modality in MODALITIES))
    rows = []
    for clip in read_media(tables.media):
        face, marks = faces.get(clip.clip_id, {}), markers[clip.clip_id]
        row = {
            "clip_id": clip.clip_id,
            "duration": clip.duration or None,
            "face_share": face["found"] / max(1, face["frames"]) if face else None,
            "several_faces": face.get("several"),
            "audio_level_db": marks["level_db"],
            "words": int(marks["words"] or 0),
        }
        failures = [clip.failure, *(each.failures.get(clip.clip_id) for each in records)]
        if not any(failures) and clip.clip_id not in embedded:
            failures = ["has no face, sound or words that can be used; check the recording and the span"]
        warnings = [clip.warning, face.get("warning"), *(each.warnings.get(clip.clip_id) for each in records)]
        warnings += _flags(row, mute=clip.has_video and not clip.has_audio)
        problems = dict.fromkeys(filter(None, failures if any(failures) else warnings))
        rows.append(row | {"left_out": any(failures), "problem": "; ".join(problems) or None})
    write_rows(tables.quality, QUALITY, rows, made_from=made_from(tables, tables.media))
    return rows


def _flags(row: Row, mute: bool) -> list[str]:
    share, level = row["face_share"], row["audio_level_db"]
    flags = {
        "no face": share == 0,
        "face in under half of the frames": share is not None and 0 < share < FEW_FACES_SHARE,
        "several faces": row["several_faces"],
        "no audio": mute,
        "silent": level is not None and level < SILENT_DB,
        "no words": not row["words"],
    }
    return [flag for flag, raised in flags.items() if raised]


def problem_counts(rows: list[Row]) -> dict[str, int]:
    """Count the clips that have each kind of problem, naming none."""
    kinds: Counter[str] = Counter()
    for row in rows:
        if row["left_out"]:
            kinds["left out"] += 1
        elif row["problem"]:
            kinds.update({part.split(":")[0] for part in row["problem"].split("; ")})
    return dict(sorted(kinds.items()))


def summary(rows: list[Row]) -> str:
    minutes = sum(row["duration"] or 0 for row in rows) / 60
    found = ", ".join(f"{kind}: {count}" for kind, count in problem_counts(rows).items()) or "no problems"
    left_out = [f"left out: {row['clip_id']} {row['problem']}" for row in rows if row["left_out"]]
    if any(row["several_faces"] for row in rows):
        found += ". `cfnet faces` shows whose face was used"
    return listed(f"{len(rows)} clips, {minutes:.1f} minutes; {found}", left_out)
