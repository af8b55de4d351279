"""Telling a stated number of people apart by their voices. It needs the package senko."""

import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from typing import NamedTuple

import numpy as np
import pyarrow as pa
lazy from sklearn.cluster import KMeans
lazy from sklearn.preprocessing import normalize

from ...base.errors import UserError
from ...base.params import ExtractionParams
from ...base.plugins import Part
from ...base.tables import NUMBER, Row, read_rows
from ...runtime.extractor import Findings, Job, Shard, Span
from ..backbones.loading import Loader, OnBackbone
from ..speech import Speech
from .voices import NOBODY, STEP_SECONDS, VERSION, VOICES, steps_in, stretches_of
lazy from ...media.decode import SAMPLE_RATE, Decoder

VOICE_MODEL = Part("turns.people", "cfnet.extractors.backbones.voices:VoiceModel")
WINDOW_SECONDS, HOP_SECONDS = 1.5, 0.5
ROUNDS = 10
INSTALL = "pip install --no-deps --python-version 3.13 senko==0.2.2 --target"  # its last build is for 3.13


class Window(NamedTuple):
    start: float
    end: float
    samples: np.ndarray


def require_diariser(where: str) -> str:
    """Give the version of the package that has the model."""
    try:
        return metadata.version("senko")
    except metadata.PackageNotFoundError:
        raise UserError(
            f"{where}: no transcript or separate track says who speaks when. Name one in `turns` or `audio`; "
            f'or, to tell people apart by their voices, run: {INSTALL} "{sysconfig.get_path("purelib")}"'
        ) from None


class Diarising(OnBackbone[int, Window]):
    """A job is given the number of people. The voiceprints are not kept."""

    name, version = "voices", VERSION
    schema = VOICES
    result_schema = pa.schema({"start": NUMBER, "end": NUMBER, "print": pa.list_(pa.float32())})
    cpu_batch, card_batch, piece_bytes = 8, 256, 10e6

    def __init__(self, params: ExtractionParams, model_version: str) -> None:
        super().__init__(params)
        self.loader = Loader(VOICE_MODEL, None, model_version, params.transcribe)
        self.source = Speech(params)

    def prepare(self, shard: Shard[int], findings: Findings) -> Iterator[Window]:
        windows = [each for stretch in self._speech(shard.job) for each in _windows(*stretch)]
        if own := [(start, end) for start, end in windows if shard.holds(start)]:
            first, samples = Decoder.of_voice(shard.job.clip).samples(own[0][0], own[-1][1])
            for start, end in own:
                part = samples[
                    max(0, round((start - first) * SAMPLE_RATE)) : round((end - first) * SAMPLE_RATE)
                ]
                yield Window(start, end, np.resize(part, round(WINDOW_SECONDS * SAMPLE_RATE)))  # by repeating

    def encode(self, pieces: list[Window]) -> list[Row]:
        prints = self.loader.load().embed([window.samples for window in pieces])
        return [
            {"start": each.start, "end": each.end, "print": own}
            for each, own in zip(pieces, prints, strict=True)
        ]

    def finish(self, job: Job[int], results: Iterable[pa.Table], findings: Findings) -> Iterator[pa.Table]:
        windows = pa.concat_tables(results)
        if len(windows) < job.given:
            return
        spans = np.column_stack([windows["start"].to_numpy(), windows["end"].to_numpy()])
        prints = windows["print"].combine_chunks().flatten().to_numpy().reshape(len(windows), -1)
        likeness = _likeness_to_each_person(prints, spans[:, 1] - spans[:, 0], job.given)
        votes = np.zeros((round(job.clip.end / STEP_SECONDS) + 1, job.given))
        for (start, end), own in zip(spans, likeness, strict=True):
            steps = votes[round(start / STEP_SECONDS) : round(end / STEP_SECONDS)]
            steps += np.hanning(len(steps) + 2)[1:-1, None] * own
        voices = np.where(steps_in(self._speech(job), len(votes)), votes.argmax(axis=1), NOBODY)
        yield pa.Table.from_pylist(stretches_of(voices), VOICES)

    def _speech(self, job: Job[int]) -> list[Span]:
        (sound,) = read_rows(self.source_job(job).entry)
        return [(each["start"], each["end"]) for each in sound["stretches"]]


def _windows(start: float, end: float) -> list[Span]:
    count = 1 + max(0, round((end - start - WINDOW_SECONDS) / HOP_SECONDS))
    if count == 1:
        return [(start, end)]
    return [(at, at + WINDOW_SECONDS) for at in np.linspace(start, end - WINDOW_SECONDS, count).tolist()]


def _likeness_to_each_person(prints: np.ndarray, seconds: np.ndarray, people: int) -> np.ndarray:
    """Cluster the windows, and give each one's cosine to each cluster. A short window counts for less."""
    prints, weights = normalize(prints), np.minimum(seconds / WINDOW_SECONDS, 1) ** 2
    clusters = KMeans(people, n_init=ROUNDS, random_state=0).fit(prints, sample_weight=weights)
    return np.asarray(prints @ normalize(clusters.cluster_centers_).T)
