"""When a clip is loud and when it is quiet."""

import math

import numpy as np

from .decode import SAMPLE_RATE, Decoder

HOP_SECONDS = 0.02
BLOCK_SECONDS = 60
SILENCE_DB = -100.0
QUIETEST_SOUND_DB = -65.0
ABOVE_NOISE_DB = 8.0
BELOW_PEAK_DB = 30.0


def envelope(decoder: Decoder, start: float, end: float) -> np.ndarray:
    """Measure the mean power in each hop of the span."""
    hop = round(HOP_SECONDS * SAMPLE_RATE)
    power = np.zeros(math.ceil((end - start) / HOP_SECONDS) + 1)
    for block_start in np.arange(start, end, BLOCK_SECONDS):
        first, samples = decoder.samples(block_start, min(block_start + BLOCK_SECONDS, end))
        hops = samples[: len(samples) // hop * hop].reshape(-1, hop).var(axis=1)
        at = round((first - start) / HOP_SECONDS)
        power[at : at + len(hops)] = hops
    return power[:-1]


def decibels(power: np.ndarray) -> np.ndarray:
    return np.asarray(10 * np.log10(np.maximum(power, 10 ** (SILENCE_DB / 10))))


def sounding(power: np.ndarray) -> np.ndarray:
    """Mark the hops that stand out from the clip's own background. A steady hum has none."""
    level = decibels(power)
    # Nothing at all is a gap in the stream, and says nothing about the background.
    heard = level[level > SILENCE_DB]
    if not len(heard):
        return np.zeros(len(power), bool)
    noise, peak = np.percentile(heard, [5, 99])
    return np.asarray(level > max(QUIETEST_SOUND_DB, noise + ABOVE_NOISE_DB, peak - BELOW_PEAK_DB))


def cut_at_pauses(power: np.ndarray, longest_seconds: float) -> list[tuple[int, int]]:
    """Cut the clip into ranges of hops, each at the quietest moment of its last third."""
    longest, around = round(longest_seconds / HOP_SECONDS), round(0.4 / HOP_SECONDS)
    cuts = [0]
    while len(power) - cuts[-1] > longest:
        low = cuts[-1] + longest * 2 // 3
        loudness = np.convolve(power[low : cuts[-1] + longest], np.ones(around), "valid")
        cuts.append(low + int(loudness.argmin()) + around // 2)
    return list(zip(cuts, [*cuts[1:], len(power)], strict=True))
