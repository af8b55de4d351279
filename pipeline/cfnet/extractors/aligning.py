"""The time of each word of a clip's text, by forced alignment with a CTC model for its language."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from ..base.params import ExtractionParams
from ..base.plugins import Part
from ..base.provenance import Backbone
from ..base.tables import CHUNKS, FLAG, NUMBER, SPANS, Row
from ..base.words import SENTENCE_END, split_words
from ..runtime.extractor import Findings, Job, Shard
from .backbones.hub import files_of
from .backbones.loading import Loader, OnBackbone
from .hearing import Hearing
from .matching import Span, Timed, filled_in
from .speech import Speech, excerpts_of
lazy from ..media.decode import SAMPLE_RATE
lazy from ..media.excerpts import Excerpt
lazy from .forced_alignment import place_words

LETTERS = Part("transcribe.aligners", "cfnet.extractors.backbones.ctc:LetterModel")
ALIGNED = pa.schema({"words": CHUNKS, "fits": FLAG, "speech_seconds": NUMBER})
LISTENED = pa.schema({"times": pa.list_(NUMBER), "steps": pa.list_(pa.float32()), "speech": SPANS})
STEP_SECONDS = 0.02
LEAST_HEARD = 0.55  # of the letters. A recording's own text has 0.65 to 1, and an unrelated one 0 to 0.47
LONGEST_SENTENCE_WORDS = 40  # on average


class Aligning(OnBackbone[str, "Excerpt"]):
    """A job is given the text."""

    name = "align"
    version = Hearing.version  # both are parts of one stage
    schema, result_schema = ALIGNED, LISTENED
    card_batch, piece_bytes = 1, 700e6  # excerpts differ in length

    def __init__(self, params: ExtractionParams, backbone: Backbone) -> None:
        super().__init__(params, backbone)
        self.loader = Loader(LETTERS, files_of(backbone), str(backbone.commit), params.transcribe)
        self.source = Speech(params)

    @classmethod
    def recipe(cls, params: ExtractionParams, backbone: Backbone | None) -> dict[str, Any]:
        return Hearing.recipe(params, backbone)

    def prepare(self, shard: Shard[str], findings: Findings) -> Iterator[Excerpt]:
        return excerpts_of(self, shard)

    def encode(self, pieces: list[Excerpt]) -> list[Row]:
        results = []
        for excerpt in pieces:
            offsets, steps = self.loader.load().listen(excerpt.samples, SAMPLE_RATE)
            results.append(
                {"times": excerpt.clock(offsets), "steps": steps.ravel(), "speech": excerpt.speech}
            )
        return results

    def finish(self, job: Job[str], results: Iterable[pa.Table], findings: Findings) -> Iterator[pa.Table]:
        listened = pa.concat_tables(results)
        times, steps, stretches = (listened[name].combine_chunks().flatten() for name in LISTENED.names)
        timed, speech = Timed([], fits=False), stretches.to_pylist()
        if speech:
            letters = steps.to_numpy().reshape(len(times), -1)
            timed = self._timed(split_words(job.given), times.to_numpy(), letters, speech)
        seconds = sum(each["end"] - each["start"] for each in speech)
        yield pa.Table.from_pylist([timed._asdict() | {"speech_seconds": seconds}], ALIGNED)

    def _timed(self, words: list[str], times: np.ndarray, steps: np.ndarray, speech: list[Row]) -> Timed:
        model = self.loader.load()
        spelt = {place: tuple(letters) for place, word in enumerate(words) if (letters := model.spell(word))}
        spans: list[Span | None] = [None] * len(words)
        heard = 0.0
        ends = _sentence_ends(words, list(spelt))
        found = place_words(list(spelt.values()), ends, steps, model.blank, model.space)
        for place, placed in zip(spelt, found, strict=True):
            if placed:
                spans[place] = times[placed.first_step], times[placed.last_step] + STEP_SECONDS
                heard += len(spelt[place]) * placed.heard
        timed = filled_in(words, spans, speech[0]["start"], speech[-1]["end"])
        return Timed(timed, heard >= LEAST_HEARD * sum(map(len, spelt.values())))


def _sentence_ends(words: list[str], places: list[int]) -> list[bool]:
    """Tell whether a sentence ends from each of these words to the next. Without full stops, any may."""
    stops = [bool(SENTENCE_END.search(word)) for word in words]
    if len(words) > LONGEST_SENTENCE_WORDS * (1 + sum(stops)):
        return [True] * len(places)
    return [any(stops[place:following]) for place, following in pairwise([*places, len(words)])]
