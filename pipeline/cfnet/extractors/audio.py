"""The audio encoder's steps, of 20 ms for HuBERT, averaged into bins."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..base.errors import BrokenClip
from ..base.features import steps_table
from ..base.tables import Tables, read_media
from ..runtime.extractor import Findings, Job
from .embedding import Embedding

WINDOW_SECONDS = 30  # a clip is cut into equal windows of at most this, so there is no short tail
CONTEXT_SECONDS = 1


class Window(NamedTuple):
    start: float
    end: float
    first_sample: float  # its time; the samples reach into the context on both sides
    samples: np.ndarray


class Encoded(NamedTuple):
    times: np.ndarray
    embeddings: np.ndarray


class Audio(Embedding[float, Window, Encoded]):
    """Embeds a clip's sound. A job is given the seconds in a bin."""

    name, stage = "audio", "embed_audio"
    version = 2
    sampled_as = "audio"

    def jobs(self, tables: Tables) -> list[Job[float]]:
        clips = [clip for clip in read_media(tables.media) if clip.has_audio]
        return [self.job(clip, self.step(self.params, clip)) for clip in clips]

    def trial(self, encoder: Any) -> Any:
        from ..media.decode import SAMPLE_RATE

        noise = np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE).astype(np.float32)
        return encoder.embed(noise, SAMPLE_RATE)[1]

    def prepare(self, job: Job[float], findings: Findings) -> Iterator[Window]:
        from ..media.decode import Decoder

        clip, decoder, decoded = job.clip, Decoder.of_voice(job.clip), 0
        edges = np.linspace(clip.start, clip.end, math.ceil(clip.duration / WINDOW_SECONDS) + 1)
        for start, end in pairwise(edges):
            low, high = max(start - CONTEXT_SECONDS, clip.start), min(end + CONTEXT_SECONDS, clip.end)
            first_sample, samples = decoder.samples(low, high)
            decoded += len(samples)
            if len(samples):
                yield Window(start, end, first_sample, samples)
        if decoder.damaged and not decoded:
            raise BrokenClip("its audio does not decode; copy or export it again")
        findings.warning = decoder.warning

    def encode(self, pieces: list[Window]) -> list[Encoded]:
        """Encode each window alone: the encoder's group norm lets padding change the result."""
        from ..media.decode import SAMPLE_RATE

        results = []
        for window in pieces:
            offsets, embeddings = self.encoder.embed(window.samples, SAMPLE_RATE)
            times = window.first_sample + np.asarray(offsets)
            own = (times >= window.start) & (times < window.end)
            results.append(Encoded(times[own], self.checked(embeddings, len(times))[own]))
        return results

    def finish(self, job: Job[float], results: Iterator[Encoded]) -> Iterator[pa.Table]:
        clip, step = job.clip, job.given
        bins = max(1, math.ceil(clip.duration / step - 1e-9))
        sums, counts = None, np.zeros(bins)
        for times, embeddings in results:
            if sums is None:
                sums = np.zeros((bins, embeddings.shape[1]), np.float32)
            slots = ((times - clip.start) / step).astype(int)
            np.add.at(sums, slots, embeddings)
            np.add.at(counts, slots, 1)
        if sums is not None:
            filled = np.flatnonzero(counts)
            yield steps_table(clip.start + filled * step, sums[filled] / counts[filled, None])
