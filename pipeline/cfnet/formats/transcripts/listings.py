"""Turns as programs list them: RTTM, STM, Whisper's JSON, and tables."""

import json
import re
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any

from ...base.errors import UserError
from ...base.words import join_words
from ..numbers import number
from ..span_table import read_span_table
from ..text_files import read_text, tidy
from .cues import Cue, spoken

STM_NON_SPEECH = ("inter_segment_gap", "ignore_time_segment_in_scoring", "excluded_region")


def read_rttm(path: Path, recording: str | None) -> list[Cue]:
    by_recording = defaultdict(list)
    for where, fields in _lines(path):
        if fields[0].upper() == "SPEAKER":
            start, duration = _times(where, fields, least=8)
            by_recording[fields[1]].append(Cue(start, round(start + duration, 6), fields[7]))
    return _of_recording(path, by_recording, recording)


def read_stm(path: Path, recording: str | None) -> list[Cue]:
    by_recording = defaultdict(list)
    for where, fields in _lines(path):
        start, end = _times(where, fields, least=5)
        words = re.sub(r"^<[^<>]*>", "", " ".join(fields[5:]))  # the segment's labels
        if not any(each.lower() in STM_NON_SPEECH for each in (fields[2], words.strip())):
            by_recording[fields[0]].append(Cue(start, end, fields[2], spoken(words)))
    return _of_recording(path, by_recording, recording)


def _lines(path: Path) -> list[tuple[str, list[str]]]:
    lines = enumerate(map(tidy, read_text(path).splitlines()), start=1)
    return [(f"{path} line {n}", line.split()) for n, line in lines if line and line[0] not in ";#"]


def _times(where: str, fields: list[str], least: int) -> tuple[float, float]:
    if len(fields) < least:
        raise UserError(f"{where} has {len(fields)} fields, and needs {least}. Export the file again.")
    try:
        return number(fields[3]), number(fields[4])
    except ValueError:
        raise UserError(f"{where}: fields 4 and 5 are {fields[3]} and {fields[4]}. Write seconds.") from None


def _of_recording(path: Path, by_recording: dict[str, list[Cue]], recording: str | None) -> list[Cue]:
    if len(by_recording) <= 1:
        return next(iter(by_recording.values()), [])
    if recording not in by_recording:
        raise UserError(
            f"{path} covers the recordings {', '.join(list(by_recording)[:10])}, and none is named "
            f"{recording or 'in path'}. Give the recording's file one of those names."
        )
    return by_recording[recording]


def read_whisper(path: Path) -> list[Cue]:
    try:
        stored = json.loads(read_text(path))
        segments = stored["segments"] if isinstance(stored, dict) else stored
        cues = [cue for segment in segments for cue in _of_segment(segment)]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"a part lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(
            f"{path} is not Whisper's JSON ({cause}). It needs `segments`, with `start`, `end` and `text`."
        ) from None
    return [cue for cue in cues if cue.text]


def _of_segment(segment: dict[str, Any]) -> list[Cue]:
    """Part a segment where its words' speaker changes. A word that has none goes with the one before."""
    speaker, start, end = segment.get("speaker"), float(segment["start"]), float(segment["end"])
    whole, words, time = Cue(start, end, _name(speaker), spoken(segment["text"])), [], start
    for word in segment.get("words") or ():
        speaker = word.get("speaker") or speaker
        begins = time if word.get("start") is None else float(word["start"])
        time = begins if word.get("end") is None else float(word["end"])
        words.append(Cue(begins, time, _name(speaker), (word.get("word") or word.get("text") or "").strip()))
    runs = [list(run) for _, run in groupby(words, lambda word: word.speaker)]
    if len(runs) <= 1:
        return [Cue(start, end, whole.speaker or _name(speaker), whole.text)]
    return [
        Cue(run[0].start, run[-1].end, run[0].speaker, spoken(join_words(word.text for word in run)))
        for run in runs
    ]


def _name(speaker: object) -> str | None:
    return None if speaker is None else tidy(str(speaker)) or None


def read_turn_table(path: Path) -> list[Cue]:
    rows = read_span_table(path)
    if rows and not any(row.person or row.value for row in rows):
        raise UserError(f"{path} does not say who speaks. Give it a column `speaker`, and perhaps `text`.")
    return [Cue(row.start, row.end, row.person or None, spoken(row.value)) for row in rows]
