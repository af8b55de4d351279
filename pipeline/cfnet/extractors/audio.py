"""The audio encoder's steps, of 20 ms for HuBERT, averaged into bins."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..base.errors import BrokenClip
from ..base.features import steps_table
from ..base.tables import COUNT, Row, Tables, read_media
from ..runtime.extractor import Findings, Job, Shard
from .embedding import Embedding
lazy from ..media.decode import SAMPLE_RATE, Decoder

WINDOW_SECONDS = 30  # a clip is cut into equal windows of at most this, so there is no short tail
CONTEXT_SECONDS = 1
BINS = pa.schema({"numbers": pa.list_(COUNT), "counts": pa.list_(COUNT), "sums": pa.list_(pa.float32())})


class Window(NamedTuple):
    job: Job[float]
    start: float
    end: float
    first_sample: float  # its time; the samples reach into the context on both sides
    samples: np.ndarray


class Audio(Embedding[float, Window]):
    """Embeds a clip's sound. A job is given the seconds in a bin."""

    name, stage = "audio", "embed_audio"
    version = 3
    sampled_as = "audio"
    result_schema = BINS  # a row for each window
    card_batch, piece_bytes = 16, 700e6

    def jobs(self, tables: Tables) -> list[Job[float]]:
        clips = [clip for clip in read_media(tables.media) if clip.has_audio]
        return [self.job(clip, self.step(self.params, clip)) for clip in clips]

    def trial(self, encoder: Any) -> Any:
        noise = np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE).astype(np.float32)
        return encoder.embed(noise, SAMPLE_RATE)[1]

    def prepare(self, shard: Shard[float], findings: Findings) -> Iterator[Window]:
        clip = shard.job.clip
        decoder = Decoder.of_voice(clip)
        edges = np.linspace(clip.start, clip.end, math.ceil(clip.duration / WINDOW_SECONDS) + 1)
        for start, end in pairwise(edges):
            if shard.holds(start):
                low, high = max(start - CONTEXT_SECONDS, clip.start), min(end + CONTEXT_SECONDS, clip.end)
                first_sample, samples = decoder.samples(low, high)
                if len(samples):
                    yield Window(shard.job, start, end, first_sample, samples)
        findings.warning = decoder.warning

    def encode(self, pieces: list[Window]) -> list[Row]:
        encoder, embedded = self.encoder, []
        for _, alike in groupby(pieces, lambda window: len(window.samples)):
            sounds = [window.samples for window in alike]
            if hasattr(encoder, "embed_alike"):
                offsets, steps = encoder.embed_alike(sounds, SAMPLE_RATE)
                embedded += [(offsets, each) for each in steps]
            else:
                embedded += [encoder.embed(sound, SAMPLE_RATE) for sound in sounds]
        return [self._binned(window, *each) for window, each in zip(pieces, embedded, strict=True)]

    def _binned(self, window: Window, offsets: Any, embeddings: Any) -> Row:
        times = window.first_sample + np.asarray(offsets)
        own = (times >= window.start) & (times < window.end)
        for start, end in window.job.clip.muted or ():
            own &= (times < start) | (times >= end)
        bins = ((times[own] - window.job.clip.start) / window.job.given).astype(int)
        steps = self.checked(embeddings, len(times))[own]
        numbers, counts = np.unique(bins, return_counts=True)
        sums = np.array([steps[bins == number].sum(axis=0) for number in numbers], np.float32)
        return {"numbers": numbers, "counts": counts, "sums": sums.ravel()}

    def finish(self, job: Job[float], results: Iterable[pa.Table], findings: Findings) -> Iterator[pa.Table]:
        windows = pa.concat_tables(results)
        if findings.warning and not len(windows):
            raise BrokenClip("its audio does not decode; copy or export it again")
        numbers, counts, sums = (windows[name].combine_chunks().flatten().to_numpy() for name in BINS.names)
        if len(numbers):
            filled, firsts = np.unique(numbers, return_index=True)  # a bin may lie in several windows
            sums = np.add.reduceat(sums.reshape(len(numbers), -1), firsts)
            yield steps_table(
                job.clip.start + filled * job.given, sums / np.add.reduceat(counts, firsts)[:, None]
            )
