"""Interpretable markers of hesitancy: length, hedging words, pauses and speech rate."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import pyarrow as pa

from ..base.tables import (
    NUMBER,
    TEXT,
    Tables,
    read_media,
    read_notes,
    read_rows,
    read_transcripts,
    write_rows,
)
from . import voice
from .jobs import run_jobs

Markers = dict[str, float | None]
# English, with the commonest French, since a few BAH answers are in French.
HEDGES = {
    "contrast": r"but|however|though|although|yet|whereas|except|despite|instead|on the other hand"
    r"|at the same time|even if|still|mais|par contre|pourtant",
    "uncertainty": r"maybe|perhaps|probably|possibly|might|i guess|i suppose|i think|not (?:really )?sure"
    r"|(?:don't|do not) (?:really )?know|unsure|depends|peut-être|sais pas",
    "fillers": r"u+h+|u+m+|e+r+m*|h+m+|a+h+|m{2,}|euh+|you know|i mean|well|let(?:'s| me) (?:see|think)",
    "softeners": r"kind of|kinda|sort of|a (?:little )?bit|a little|somewhat|somehow|sometimes"
    r"|or something|or whatever|just|un peu",
    "obligation": r"should|shouldn't|ought|must|supposed to|needs? to|ha(?:ve|s|d) to|got to|gotta"
    r"|devrais|faut",
    "wishing": r"wish|wished|hope|hopefully|would|could|i'd|want(?:ed)? to|try|trying|tried"
    r"|aimerais|voudrais",
    "negation": r"no|not|never|nothing|neither|nor|cannot|\w+n't|pas|jamais",
    "reluctance": r"guilty?|procrastinat\w+|put(?:ting)? (?:\w+ )?off|avoid\w*|hesita\w+|struggl\w+"
    r"|lazy|afraid|difficult|hard|too (?:much|many)|stop(?:ped)?|quit|unfortunately",
    "conviction": r"definitely|absolutely|certainly|always|of course|for sure|love"
    r"|every (?:day|morning)|toujours",
    "repetition": r"(\w+(?: \w+)?)[,.]* \1",
}
PATTERNS = {name: re.compile(rf"\b(?:{words})\b") for name, words in HEDGES.items()}
WORD_MARKERS = ("words", *HEDGES)
PAUSE_MARKERS = ("pauses_per_minute", "paused_share", "longest_pause")
MARKERS = (*WORD_MARKERS, "seconds", *PAUSE_MARKERS, "words_per_second")
SHORTEST_PAUSE_SECONDS = 0.25


def measure_markers(tables: Tables) -> None:
    media = read_media(tables.media)
    jobs = {clip.clip_id: voice.voice_job(clip) for clip in media if clip.has_audio}
    failures = run_jobs("markers", jobs, voice.CODE, backbone=False)
    rows = []
    for clip, transcript in zip(media, read_transcripts(tables.transcripts), strict=True):
        row: dict[str, Any] = {"clip_id": clip.clip_id, "seconds": clip.duration or None}
        row |= word_markers(transcript.text)
        stretches: Sequence[Mapping[str, Any]] = transcript.chunks
        if clip.has_audio and clip.clip_id not in failures:
            entry = jobs[clip.clip_id].entry
            stretches, row["level_db"] = read_rows(entry), read_notes(entry)["level_db"]
        rows.append(row | timing_markers(stretches, row["words"]))
    schema = pa.schema({"clip_id": TEXT} | dict.fromkeys((*MARKERS, "level_db"), NUMBER))
    write_rows(tables.markers, schema, rows, failures=failures)


def hedge_counts(text: str) -> Markers:
    plain = " ".join(text.lower().replace("\u2019", "'").split())
    return {name: len(pattern.findall(plain)) for name, pattern in PATTERNS.items()}


def word_markers(text: str) -> Markers:
    return {"words": len(text.split()), **hedge_counts(text)} if text else dict.fromkeys(WORD_MARKERS)


def timing_markers(stretches: Sequence[Mapping[str, Any]], words: float | None) -> Markers:
    """From the first sound to the last, so that fumbling with the recorder is no pause."""
    speaking = stretches[-1]["end"] - stretches[0]["start"] if stretches else 0
    if speaking <= 0:
        return {}
    gaps = (after["start"] - before["end"] for before, after in pairwise(stretches))
    pauses = [gap for gap in gaps if gap >= SHORTEST_PAUSE_SECONDS]
    return {
        "pauses_per_minute": 60 * len(pauses) / speaking,
        "paused_share": sum(pauses) / speaking,
        "longest_pause": max(pauses, default=0.0),
        "words_per_second": words and words / speaking,
    }
