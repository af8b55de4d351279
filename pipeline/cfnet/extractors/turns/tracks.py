"""Telling people apart by the track, channel or file in which each is loudest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
lazy from scipy.ndimage import uniform_filter1d

from ...base.tables import Media, Row
from ...corpus.clip import Voice
from ...runtime.extractor import EntryMaker, Findings, Job, Shard, Span
from .voices import NOBODY, STEP_SECONDS, VERSION, VOICES, steps_in, stretches_of
lazy from ...media.decode import Decoder
lazy from ...media.loudness import decibels, levels_of
lazy from ...media.speech import find_speech

APART_DB = 10.0  # between a source's lead while its own person speaks, and while another does
LEAST_SHARE, LEAST_SECONDS = 0.02, 1.0  # of the speech, for either
RANGE_DB = 50.0  # below a source's loud speech, all is silence alike
SMOOTHING_STEPS = 5


class Tracks(EntryMaker[list[Voice], Row]):
    """A job is given the sources. Its entry is empty if they all carry the same people."""

    name, version = "tracks", VERSION
    schema = result_schema = VOICES
    times_real_time = 40

    def spans(self, job: Job[list[Voice]]) -> list[Span]:
        return [(job.clip.start, job.clip.end)]

    def prepare(self, shard: Shard[list[Voice]], findings: Findings) -> Iterator[Row]:
        clip = shard.job.clip
        decoders = [Decoder.of_voice(_as_source(clip, voice)) for voice in shard.job.given]
        powers = np.array([10 ** (levels_of(each, 0, clip.end, mixed=True)[0] / 10) for each in decoders])
        levels = decibels(uniform_filter1d(powers, SMOOTHING_STEPS, axis=1))
        levels = np.maximum(levels - np.percentile(levels, 99, axis=1, keepdims=True), -RANGE_DB)
        speaking = np.array(
            [
                steps_in(find_speech(decoder, 0, clip.end, power), len(power))
                for decoder, power in zip(decoders, powers, strict=True)
            ]
        )
        yield from stretches_of(_loudest(levels, speaking))


def _as_source(clip: Media, voice: Voice) -> Media:
    delay = clip.audio_delay if voice.path else 0.0
    return replace(clip, audio_path=voice.path, track=voice.track, channel=voice.channel, audio_delay=delay)


def _loudest(levels: np.ndarray, speaking: np.ndarray) -> np.ndarray:
    """Give each step to the source that leads the others by more than it does when somebody else speaks."""
    anybody, margins = speaking.any(axis=0), np.full(levels.shape, -np.inf)
    for source in np.flatnonzero(speaking.any(axis=1)):
        rest = [other for other in np.flatnonzero(speaking.any(axis=1)) if other != source]
        lead = levels[source] - levels[rest].max(axis=0) if rest else np.zeros(levels.shape[1])
        if (cut := _between_two_levels(lead[anybody])) is not None:
            margins[source] = np.where(speaking[source], lead - cut, -np.inf)
    return np.where(margins.max(axis=0) > 0, margins.argmax(axis=0), NOBODY)


def _between_two_levels(values: np.ndarray) -> float | None:
    """Part values in two, by their means. Give the cut, or None if they are of one kind."""
    if not len(values):
        return None
    low, high = np.percentile(values, [1, 99])
    for _ in range(10):
        above = values > (low + high) / 2
        if min(above.sum(), (~above).sum()) < max(LEAST_SHARE * len(values), LEAST_SECONDS / STEP_SECONDS):
            return None
        low, high = np.median(values[~above]), np.median(values[above])
    return float(low + high) / 2 if high - low >= APART_DB else None
