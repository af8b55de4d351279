"""When somebody speaks, by Silero's voice activity detector, and excerpts that hold only that."""

import math
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from .decode import SAMPLE_RATE, Decoder
from .loudness import mixed_envelope

Span = tuple[float, float]
FRAME_SAMPLES = 512  # the detector's
SHORTEST_SPEECH_MS = 100  # a clipped "no"
PEAK_LEVEL, MOST_GAIN = 0.05, 100.0  # a faint recording is turned up, or the detector would miss most of it
EXCERPT_SECONDS = 30  # Whisper's limit
PADDING_SECONDS = 0.3
_detecting = threading.Lock()  # the detector has a state


@dataclass(frozen=True)
class Excerpt:
    """Stretches of speech, joined, with the long pauses between them cut out."""

    samples: np.ndarray
    pieces: list[Span]  # where the samples come from
    speech: list[Span]

    def clock(self, offsets: np.ndarray) -> np.ndarray:
        """Turn seconds from the first sample into the recording's times."""
        starts, ends = np.array(self.pieces).T
        joins = np.concatenate([[0], np.cumsum(ends - starts)[:-1]])
        piece = np.searchsorted(joins, offsets, side="right") - 1
        return np.asarray(np.minimum(starts[piece] + offsets - joins[piece], ends[piece]))


def find_speech(decoder: Decoder, start: float, end: float) -> list[Span]:
    peak = math.sqrt(mixed_envelope(decoder, start, end).max(initial=0))
    gain = min(MOST_GAIN, max(1.0, PEAK_LEVEL / peak)) if peak else 1.0
    length = round((end - start) * SAMPLE_RATE)
    probabilities = np.zeros(math.ceil(length / FRAME_SAMPLES))
    with _detecting, torch.inference_mode():
        detector, stretches_of = _silero()
        for first, samples in decoder.blocks(start, end):
            if len(samples) >= FRAME_SAMPLES:
                rest = probabilities[round((first - start) * SAMPLE_RATE / FRAME_SAMPLES) :]
                found = detector.audio_forward(torch.from_numpy(samples * gain), SAMPLE_RATE)[0]
                rest[: len(found)] = found[: len(rest)].numpy()
    stretches = stretches_of(
        probabilities.tolist(),
        audio_length_samples=length,
        min_speech_duration_ms=SHORTEST_SPEECH_MS,
        max_speech_duration_s=EXCERPT_SECONDS - 1,
    )
    return [(start + each["start"] / SAMPLE_RATE, start + each["end"] / SAMPLE_RATE) for each in stretches]


def excerpts(decoder: Decoder, start: float, end: float) -> Iterator[Excerpt]:
    """Cover the speech of a span with excerpts, which end at the longest pauses that they can."""
    speech = find_speech(decoder, start, end)
    limits = [start, *((before[1] + after[0]) / 2 for before, after in pairwise(speech)), end]
    padded = [
        (max(low - PADDING_SECONDS, limits[n]), min(high + PADDING_SECONDS, limits[n + 1]))
        for n, (low, high) in enumerate(speech)
    ]
    while speech:
        count = _how_many(speech, padded)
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


@cache
def _silero() -> tuple[Any, Any]:
    threads = torch.get_num_threads()
    from silero_vad import get_speech_timestamps_from_probs, load_silero_vad

    torch.set_num_threads(threads)  # that import sets it to 1
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of TorchScript, its format
        return load_silero_vad(), get_speech_timestamps_from_probs
