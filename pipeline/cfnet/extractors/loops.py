"""Keeping Whisper's loops out of a transcript, and real stammering in.

A suspect stretch is heard again in halves. Real repetition comes back, and an invented one does not.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from ..base.words import Chunk, bare
from ..media.decode import SAMPLE_RATE
from ..media.loudness import HOP_SECONDS, envelope

Transcribe = Callable[[np.ndarray], tuple[list[Chunk], bool]]
REPEATED = re.compile(r" (\S+)(?: \1(?= )){5}| (\S+(?: \S+){1,14}?)(?: \2(?= )){3}")  # a word, or a phrase
MOST_LETTERS_PER_SECOND = 30  # brisk English has 18
RUSHED_WORDS, RUSHED_SECONDS = 8, 0.5
LEAST_WORDS_PER_SECOND = 0.7  # below this, Whisper has skipped sentences
SHORTEST_WORD_SECONDS, LONGEST_WORD_SECONDS = 0.05, 1.2
SHORTEST_HALVED_SECONDS = 4.0


@dataclass
class Checked:
    words: list[Chunk]
    retried: list[float] = field(default_factory=list)  # when each loop began that a retry removed
    dropped: list[float] = field(default_factory=list)


def transcribe_checked(transcribe: Transcribe, samples: np.ndarray, offset: float = 0.0) -> Checked:
    """Transcribe samples that begin `offset` seconds into their excerpt."""
    seconds = len(samples) / SAMPLE_RATE
    heard, ended = transcribe(samples)
    words = [
        Chunk(start=offset + each["start"], end=offset + each["end"], text=each["text"]) for each in heard
    ]
    plain = [bare(word["text"]) for word in words]
    impossible = not ended or sum(map(len, plain)) > MOST_LETTERS_PER_SECOND * max(seconds, 1)
    if seconds <= SHORTEST_HALVED_SECONDS:
        return Checked([], dropped=[offset]) if impossible else Checked(words)
    repeated = {word for run in REPEATED.finditer(f" {' '.join(plain)} ") for word in run[0].split()}
    looping = impossible or bool(repeated) or _is_rushed(words)
    sparse = seconds > 2 * SHORTEST_HALVED_SECONDS and len(words) < LEAST_WORDS_PER_SECOND * seconds
    if not (looping or sparse):
        return Checked(words)
    cut = _quietest_near_the_middle(samples)
    first = transcribe_checked(transcribe, samples[:cut], offset)
    second = transcribe_checked(transcribe, samples[cut:], offset + cut / SAMPLE_RATE)
    again = Checked(
        first.words + second.words, first.retried + second.retried, first.dropped + second.dropped
    )
    if not impossible and any(_stands_for_several(word, repeated) for word in again.words):
        again = Checked(_with_a_sound_of_their_own(words))
    if looping and not (again.retried or again.dropped) and len(again.words) < 0.9 * len(words):
        again.retried.append(offset)
    return again


def _stands_for_several(word: Chunk, repeated: set[str]) -> bool:
    """Tell whether Whisper has written a stammer once, as it likes to, and stretched a word over it."""
    return bare(word["text"]) in repeated and word["end"] - word["start"] > LONGEST_WORD_SECONDS


def _with_a_sound_of_their_own(words: list[Chunk]) -> list[Chunk]:
    """Drop runs of words that take no time. One alone is only badly timed."""
    runs = [(is_instant, list(run)) for is_instant, run in groupby(words, _is_instant)]
    return [word for is_instant, run in runs for word in run if not is_instant or len(run) == 1]


def _is_instant(word: Chunk) -> bool:
    return word["end"] - word["start"] < SHORTEST_WORD_SECONDS


def _is_rushed(words: list[Chunk]) -> bool:
    """Tell whether words are crammed into an instant, as those are that have no sound of their own."""
    runs = zip(words, words[RUSHED_WORDS - 1 :], strict=False)
    return any(last["end"] - first["start"] < RUSHED_SECONDS for first, last in runs)


def _quietest_near_the_middle(samples: np.ndarray) -> int:
    power = np.convolve(envelope(samples), np.ones(3), "same")
    low, high = len(power) // 3, 2 * len(power) // 3
    return round((low + int(power[low:high].argmin()) + 0.5) * HOP_SECONDS * SAMPLE_RATE)
