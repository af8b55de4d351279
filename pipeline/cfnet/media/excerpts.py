"""Excerpts of a recording that hold only its speech."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .decode import SAMPLE_RATE, Decoder

Span = tuple[float, float]
EXCERPT_SECONDS = 30  # Whisper's limit
PADDING_SECONDS = 0.3


@dataclass(frozen=True)
class Excerpt:
    """Stretches of speech, joined, with the long pauses between them cut out."""

    samples: np.ndarray
    pieces: list[Span]  # where the samples come from
    speech: list[Span]

    @property
    def speech_seconds(self) -> float:
        return sum(end - start for start, end in self.speech)

    def clock(self, offsets: np.ndarray) -> np.ndarray:
        """Turn seconds from the first sample into the recording's times."""
        starts, ends = np.array(self.pieces).T
        joins = np.concatenate([[0], np.cumsum(ends - starts)[:-1]])
        piece = np.searchsorted(joins, offsets, side="right") - 1
        return np.asarray(np.minimum(starts[piece] + offsets - joins[piece], ends[piece]))


def excerpts(
    decoder: Decoder, span: Span, speech: list[Span], is_wanted: Callable[[float], bool]
) -> Iterator[Excerpt]:
    """Cover a span's speech with excerpts, which end at the longest pauses that they can.

    Only those are read whose start `is_wanted`.
    """
    limits = [span[0], *((before[1] + after[0]) / 2 for before, after in pairwise(speech)), span[1]]
    padded = [
        (max(low - PADDING_SECONDS, limits[n]), min(high + PADDING_SECONDS, limits[n + 1]))
        for n, (low, high) in enumerate(speech)
    ]
    while speech:
        count = _how_many(speech, padded)
        if is_wanted(speech[0][0]):
            pieces = _merged(padded[:count])
            samples = np.concatenate([_whole(decoder, *piece) for piece in pieces])
            yield Excerpt(samples, pieces, speech[:count])
        speech, padded = speech[count:], padded[count:]


def _how_many(speech: list[Span], padded: list[Span]) -> int:
    """Count the stretches of the next excerpt."""
    filled = np.cumsum([high - low for low, high in padded])
    fitting = max(1, int(np.sum(filled <= EXCERPT_SECONDS)))
    if fitting == len(speech):
        return fitting
    counts = [count for count in range(1, fitting) if filled[count - 1] >= EXCERPT_SECONDS * 2 / 3]
    return max([*counts, fitting], key=lambda count: speech[count][0] - speech[count - 1][1])


def _merged(spans: list[Span]) -> list[Span]:
    merged = spans[:1]
    for low, high in spans[1:]:
        if low <= merged[-1][1]:
            merged[-1] = merged[-1][0], high
        else:
            merged.append((low, high))
    return merged


def _whole(decoder: Decoder, start: float, end: float) -> np.ndarray:
    """Read a span, with silence wherever the stream has nothing."""
    first, samples = decoder.samples(start, end)
    before, length = round((first - start) * SAMPLE_RATE), round((end - start) * SAMPLE_RATE)
    return np.pad(samples, (before, max(0, length - before - len(samples))))
