"""The layout of the BAH releases and the challenge's private set, as downloaded."""

import re
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

import yaml

from ..base.errors import UserError
from ..base.languages import language_code
from ..base.params import SPLITS, CodesParams
from ..base.words import Chunk
from ..formats.numbers import seconds
from .clip import Clip

CLIP_NAME = re.compile(r"(\d+)_Question_(\d+)_")
# Nearly all of the annotation file is this key. It is cut before parsing, which would take minutes.
FRAME_ANNOTATION = re.compile(rb"^( +)frame_annotation:.*\n(?:\1[ -].*\n)*+", re.MULTILINE)
RESTART_WITHIN_SECONDS = 1.0


class Loader(yaml.CSafeLoader):
    """The safe loader, and the one Python tag that the release uses."""


Loader.add_constructor("tag:yaml.org,2002:python/tuple", Loader.construct_yaml_seq)  # type: ignore[type-var]
# Times and ids stay as written: YAML 1.1 would read the speaker 0123 as octal.
Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: node.value)


def find(folder: Path) -> Path | None:
    candidates = (folder, folder / "data", folder / "data/data")
    return next((root for root in candidates if any(_split_files(root))), None)


def _split_files(root: Path) -> dict[str, Path]:
    return {split: path for split in SPLITS if (path := root / f"split/{split}.txt").is_file()}


def read(root: Path, problems: list[str], codes: CodesParams) -> list[Clip]:
    splits = _split_files(root)
    clips = [clip for split, path in splits.items() for clip in _listed(root, split, path, problems)]
    if list(splits) == ["test"] and not any(clip.label for clip in clips):
        for clip in clips:  # the private set, whose labels are a dummy 0
            clip.label = clip.split = None
    annotations = _load(root / "video_annotation_transcript.yaml")
    speakers = _load(root / "meta_data.yml")
    for clip in clips:
        annotation = annotations.get(clip.clip_id) or {}
        timed = root / "transcription" / clip.clip_id / f"{Path(clip.clip_id).stem}.yml"
        try:
            _annotate(clip, annotation)
            _add_transcript(clip, annotation.get("transcript") or _load(timed))
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            problems.append(f"{clip.where}: its annotation is malformed ({error}); download it again")
        clip.extra = {
            str(name): None if value is None else str(value)
            for name, value in (speakers.get(clip.speaker) or {}).items()
        }
    return clips


def _listed(root: Path, split: str, path: Path, problems: list[str]) -> list[Clip]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Restore it from the release.") from None
    clips = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        where = f"split/{path.name} line {number}"
        clip_id, label, transcript = (part.strip() for part in [*line.split(",", 2), "", ""][:3])
        name = CLIP_NAME.match(Path(clip_id).name)
        if not name or label not in ("0", "1", ""):
            problems.append(f"{where}: expected `Videos/.../<speaker>_Question_<n>_....mp4,<0|1>,<words>`")
            continue
        clip = Clip(where, clip_id, name[1], root, clip_id, split=split, prompt=name[2])
        clip.label, clip.transcript = int(label) if label else None, transcript
        clips.append(clip)
    return clips


def _load(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        return dict(yaml.load(FRAME_ANNOTATION.sub(b"", path.read_bytes()), Loader) or {})
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise UserError(f"{path} cannot be read. Restore it from the release.\n{error}") from None


def _annotate(clip: Clip, annotation: dict[str, Any]) -> None:
    if not annotation or clip.label is None:
        return
    rated = annotation.get("certainty_ah") or []
    known = [float(value) for value in (rated if isinstance(rated, list) else [rated]) if value]
    known = [value for value in known if 1 <= value <= 3]
    clip.certainty = fmean(known) if known else None
    clip.segments = [
        (seconds(str(start)), seconds(str(end)))
        for start, end in filter(None, annotation.get("time_detailed_ah") or [])
    ]


def _add_transcript(clip: Clip, transcript: dict[str, Any]) -> None:
    clip.transcript = clip.transcript or str(transcript.get("text") or "").strip()
    # These are Whisper's guesses. Unless they agree, the text decides.
    guesses = {chunk.get("language") for chunk in transcript.get("chunks") or []} - {None}
    if len(guesses) == 1:
        with suppress(ValueError):
            clip.language = language_code(guesses.pop())
    offset = clock = 0.0
    for chunk in transcript.get("chunks") or []:
        start, end = (None if time is None else float(time) for time in chunk["timestamp"])
        if start is None:
            start = clock - offset
        if start + offset < clock - RESTART_WITHIN_SECONDS:
            offset = clock  # Whisper restarts its clock where its last whole chunk ended
        # An open end is closed at the end of the recording, by the manifest.
        stop = float("inf") if end is None else max(end, start) + offset
        clip.chunks.append(Chunk(start=start + offset, end=stop, text=str(chunk["text"]).strip()))
        clock = start + offset if end is None else stop
