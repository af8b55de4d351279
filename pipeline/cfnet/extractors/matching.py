"""Timing a transcript's words by those that were heard, and judging whether the two belong together."""

from collections.abc import Hashable, Sequence
from difflib import Match, SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from ..base.words import Chunk, bare, spread

Span = tuple[float, float]
MISFIT = "transcript does not fit the sound"
PHRASE_WORDS = 3
LEAST_MATCHED = 0.35  # of the letters, in words that Whisper heard too
LEAST_JUDGED_LETTERS = 12  # "Mm, no" is too little to recognise
LEAST_LETTERS_PER_SECOND = 3.0  # slow speech has 8
LEAST_JUDGED_SECONDS = 4.0


class Timed(NamedTuple):
    words: list[Chunk]
    fits: bool  # whether enough of them are heard


def matching_runs(words: Sequence[Hashable], heard: Sequence[Hashable]) -> list[Match]:
    """Find the runs that both have, as (place in `words`, place in `heard`, length).

    The most phrases that can be matched in order come first, so a passage that is said twice keeps its
    place. Shorter runs, which chance gives too, are looked for only between those.
    """
    runs: list[Match] = []
    ours = theirs = 0
    blocks = LCSseq.editops(_phrases(words), _phrases(heard)).as_matching_blocks()[:-1]
    phrases = [(block.a, block.b, block.size) for block in blocks]
    for start, heard_start, length in [*phrases, (len(words), len(heard), 0)]:
        gap = SequenceMatcher(None, words[ours:start], heard[theirs:heard_start], autojunk=False)
        runs += [Match(ours + a, theirs + b, size) for a, b, size in gap.get_matching_blocks()]
        runs.append(Match(start, heard_start, length))
        ours, theirs = start + length, heard_start + length
    return [run for run in runs if run.size]


def _phrases(words: Sequence[Hashable]) -> list[Hashable]:
    return [tuple(words[n : n + PHRASE_WORDS]) for n in range(len(words) - PHRASE_WORDS + 1)]


def timed_by(words: list[str], heard: list[Chunk]) -> Timed:
    """Give each word the time of the same word among those heard."""
    plain = [bare(word) for word in words]
    spans: list[Span | None] = [None] * len(words)
    for ours, theirs, length in matching_runs(plain, [bare(word["text"]) for word in heard]):
        spans[ours : ours + length] = [
            (word["start"], word["end"]) for word in heard[theirs : theirs + length]
        ]
    matched = sum(len(word) for word, span in zip(plain, spans, strict=True) if span)
    timed = filled_in(words, spans, heard[0]["start"], heard[-1]["end"])
    return Timed(timed, matched >= LEAST_MATCHED * sum(map(len, plain)))


def filled_in(words: list[str], spans: list[Span | None], start: float, end: float) -> list[Chunk]:
    """Time words by their spans. Those that have none share the gap between their neighbours."""
    timed: list[Chunk] = []
    for _, run in groupby(range(len(words)), key=lambda place: spans[place] and place + 1):
        places = list(run)
        before = timed[-1]["end"] if timed else start
        following = spans[places[-1] + 1] if places[-1] + 1 < len(words) else None
        low, high = spans[places[0]] or (before, max(before, following[0] if following else end))
        timed += spread([words[place] for place in places], low, high)
    return [
        Chunk(start=round(each["start"], 3), end=round(each["end"], 3), text=each["text"]) for each in timed
    ]


def misfit(text: str, fits: bool, speech_seconds: float) -> str | None:
    """Say why a transcript is not of its sound, if it is not."""
    letters = len(bare(text).encode())  # in bytes, by which a Chinese character counts for a syllable's three
    if not speech_seconds:
        why = "nobody is heard to speak"
    elif speech_seconds >= LEAST_JUDGED_SECONDS and letters < LEAST_LETTERS_PER_SECOND * speech_seconds:
        why = f"it is too short for {speech_seconds:.0f} s of speech"
    elif letters >= LEAST_JUDGED_LETTERS and not fits:
        why = "other words are heard"
    else:
        return None
    return f"{MISFIT}: {why}"
