"""How loud a recording is, and whether its tracks or channels carry different people."""

from itertools import permutations
from pathlib import Path

import numpy as np

from .container import audio_tracks, open_recording
from .decode import SAMPLE_RATE, Decoder

HOP_SECONDS = 0.1
SILENCE_DB = -100.0
QUIETEST_SOUND_DB = -65.0
ABOVE_NOISE_DB = 10.0
BELOW_PEAK_DB = 20.0
APART_DB = 12.0  # one voice in two microphones differs by less than this from moment to moment
APART_SECONDS, APART_SHARE = 0.3, 0.03


def envelope(samples: np.ndarray) -> np.ndarray:
    """Measure the power in each hop, of each channel if there are several."""
    hop = round(HOP_SECONDS * SAMPLE_RATE)
    hops = len(samples) // hop
    return samples[: hops * hop].reshape(hops, hop, *samples.shape[1:]).var(axis=1)


def decibels(power: np.ndarray) -> np.ndarray:
    return np.asarray(10 * np.log10(np.maximum(power, 10 ** (SILENCE_DB / 10))))


def mixed_envelope(decoder: Decoder, start: float, end: float) -> np.ndarray:
    blocks = [envelope(samples) for _, samples in decoder.blocks(start, end)]
    return np.concatenate([np.zeros(0), *blocks])


def other_voices(path: Path, track: int | None, start: float, end: float) -> str | None:
    """Say so, if a recording holds sounds apart from each other and none of them was chosen."""
    with open_recording(path) as container:
        widths = [stream.codec_context.layout.nb_channels for stream in audio_tracks(container)]
    if track is None and len(widths) > 1:
        tracks = [
            levels_of(Decoder(path, number), start, end).max(axis=0) for number in range(1, len(widths) + 1)
        ]
        heard = levels_of(Decoder(path), start, end).max(axis=0)
        if any(_apart(heard, other) or (_loud(other).any() and _apart(other, heard)) for other in tracks):
            return (
                f"several audio tracks: the default one of {len(widths)} was used, and they differ. "
                "Name the participant's, such as track:2, in the audio column or --audio"
            )
    if max(widths, default=0) > 1:
        channels = [each for each in levels_of(Decoder(path, track), start, end) if _loud(each).any()]
        if any(_apart(*pair) for pair in permutations(channels, 2)):
            return (
                "different channels: they were mixed, and may carry different people. "
                "Name the participant's, such as channel:1, in the audio column or --audio"
            )
    return None


def levels_of(decoder: Decoder, start: float, end: float, mixed: bool = False) -> np.ndarray:
    """Give each channel's level in each hop of the span, as [channel, hop]. Their mix is one channel."""
    blocks = [
        (first, envelope(samples[:, None] if mixed else samples))
        for first, samples in decoder.blocks(start, end, mixed)
    ]
    width = max((power.shape[1] for _, power in blocks), default=1)
    levels = np.full((width, round((end - start) / HOP_SECONDS) + 2), SILENCE_DB)
    for first, power in blocks:
        at = round((first - start) / HOP_SECONDS)
        levels[: power.shape[1], at : at + len(power)] = decibels(power).T
    return levels


def _loud(level: np.ndarray) -> np.ndarray:
    """Mark the hops that stand out from a sound's own background. A steady hum has none."""
    noise = np.percentile(level[:-2], 5) if len(level) > 2 else 0.0
    return np.asarray(level > max(QUIETEST_SOUND_DB, noise + ABOVE_NOISE_DB, level.max() - BELOW_PEAK_DB))


def _apart(one: np.ndarray, other: np.ndarray) -> bool:
    """Tell whether `other` is at times far louder than it would be if it were a copy of `one`."""
    theirs, ours = _loud(other), _loud(one)
    if not ours.any():
        return bool(theirs.any())
    as_a_copy = np.percentile((other - one)[ours], 25)
    hops = np.sum(theirs & (other - one > as_a_copy + APART_DB))
    return bool(hops >= max(round(APART_SECONDS / HOP_SECONDS), APART_SHARE * theirs.sum()))
