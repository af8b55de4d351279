"""When a separate sound file starts, on its recording's clock."""

import json
from pathlib import Path

import numpy as np
lazy from scipy.ndimage import uniform_filter1d
lazy from scipy.signal import correlate

from ..base.files import write_json
from ..runtime.digests import memo_of, recording_digest
lazy from .decode import SAMPLE_RATE, Decoder

HOP_SECONDS = 0.01
SLOW_HOPS = 50  # what changes more slowly than this is the same in any two recordings of talk
LEAST_SECONDS = 0.05  # less is an encoder's own delay
STANDS_OUT = 1.5  # times the best fit at any other delay
PEAK_HOPS = 30


def delay_of(sound: Path, recording: Path, seconds: tuple[float, float]) -> float | None:
    """Find how long after a recording a file starts. Give None if it is not heard in the recording."""
    memo = memo_of(sound, ["delay", recording_digest(recording)])
    if not memo.is_file():
        write_json(memo, _best_delay(*map(_rhythm, (sound, recording), seconds, strict=True)))
    found: float | None = json.loads(memo.read_bytes())
    return found


def _rhythm(path: Path, seconds: float) -> np.ndarray:
    """Give the quick changes of a sound's loudness."""
    hop, loudness = round(HOP_SECONDS * SAMPLE_RATE), np.zeros(round(seconds / HOP_SECONDS) + 2)
    for first, samples in Decoder(path).blocks(0, seconds):
        if hops := len(samples) // hop:
            loudness[round(first / HOP_SECONDS) :][:hops] = (
                samples[: hops * hop].reshape(hops, -1).std(axis=1)
            )
    return np.asarray(np.sqrt(loudness) - uniform_filter1d(np.sqrt(loudness), SLOW_HOPS))


def _best_delay(sound: np.ndarray, recording: np.ndarray) -> float | None:
    # Whitened, or syllables of like length would fit at many delays.
    fit = correlate(np.diff(recording), np.diff(sound), method="fft")
    best = int(fit.argmax())
    elsewhere = np.concatenate([fit[: max(0, best - PEAK_HOPS)], fit[best + PEAK_HOPS :]])
    if fit[best] <= STANDS_OUT * np.abs(elsewhere).max(initial=0) or fit[best] < 1e-9:
        return None
    delay = round((best - (len(sound) - 2)) * HOP_SECONDS, 2)
    return delay if abs(delay) >= LEAST_SECONDS else 0.0
