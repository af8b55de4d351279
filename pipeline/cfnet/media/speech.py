"""When somebody speaks, by Silero's voice activity detector."""

import math
import threading
from functools import cache
from typing import Any

import numpy as np
import torch

from .decode import SAMPLE_RATE, Decoder
from .excerpts import EXCERPT_SECONDS, Span
from .silero import FRAME_SAMPLES, Silero

SHORTEST_SPEECH_MS = 100  # a clipped "no"
PEAK_LEVEL, MOST_GAIN = 0.05, 100.0  # a faint recording is turned up, or the detector would miss most of it
_importing = threading.Lock()


def find_speech(decoder: Decoder, start: float, end: float, envelope: np.ndarray) -> list[Span]:
    """Find the stretches of speech in a span, of which `envelope` is the power."""
    peak = math.sqrt(envelope.max(initial=0))
    gain = min(MOST_GAIN, max(1.0, PEAK_LEVEL / peak)) if peak else 1.0
    length = round((end - start) * SAMPLE_RATE)
    probabilities = np.zeros(math.ceil(length / FRAME_SAMPLES))
    with _importing:
        detector, stretches_of = _silero()
    for first, samples in decoder.blocks(start, end):
        if len(samples) >= FRAME_SAMPLES:
            rest = probabilities[round((first - start) * SAMPLE_RATE / FRAME_SAMPLES) :]
            found = detector.probabilities(torch.from_numpy(samples * gain))
            rest[: len(found)] = found[: len(rest)].numpy()
    stretches = stretches_of(
        probabilities.tolist(),
        audio_length_samples=length,
        min_speech_duration_ms=SHORTEST_SPEECH_MS,
        max_speech_duration_s=EXCERPT_SECONDS - 1,
    )
    return [(start + each["start"] / SAMPLE_RATE, start + each["end"] / SAMPLE_RATE) for each in stretches]


@cache
def _silero() -> tuple[Silero, Any]:
    threads = torch.get_num_threads()
    from silero_vad import get_speech_timestamps_from_probs

    torch.set_num_threads(threads)  # that import sets it to 1
    return Silero(), get_speech_timestamps_from_probs
