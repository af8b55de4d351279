"""What Whisper hears in a clip: its words with their times, and evidence of its language."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..base.languages import ENGLISH
from ..base.params import ExtractionParams
from ..base.plugins import Part
from ..base.provenance import Backbone
from ..base.tables import CHUNKS, NUMBER, TEXT
from ..base.words import Chunk
from ..runtime.extractor import Findings, Job
from .backbones.hub import files_of
from .backbones.loading import Loader, OnBackbone
from .languages import Evidence, likeliest

if TYPE_CHECKING:
    from ..media.speech import Excerpt

WHISPER = Part("transcribe.model", "cfnet.extractors.backbones.whisper:Whisper")
HEARD = pa.schema(
    {
        "words": CHUNKS,
        "languages": pa.list_(TEXT),  # those in which the words were written
        "evidence": pa.map_(TEXT, NUMBER),
        "speech_seconds": NUMBER,
        "warning": TEXT,
    }
)
# Whisper's margins between languages are about half as wide as a text's, and mean little for a word or two.
EVIDENCE_WEIGHT, FULL_WEIGHT_SECONDS = 2.0, 3.0
SHORTEST_WORD_SECONDS = 0.02


class Asked(NamedTuple):
    excerpt: "Excerpt"
    language: str | None


class Heard(NamedTuple):
    words: list[Chunk]
    language: str
    evidence: Evidence
    speech_seconds: float
    retried: list[float]
    dropped: list[float]


class Hearing(OnBackbone[str | None, Asked, Heard]):
    """Gives Whisper a clip's speech, and nothing else. A job is given the language, or None to guess it."""

    name = "transcribe"
    version = 2
    schema = HEARD

    def __init__(self, params: ExtractionParams, backbone: Backbone | None) -> None:
        super().__init__(params, backbone)
        if backbone and backbone.commit:
            self.loader = Loader(WHISPER, files_of(backbone), backbone.commit, params.transcribe)

    @classmethod
    def recipe(cls, params: ExtractionParams, backbone: Backbone | None) -> dict[str, Any]:
        return {"version": cls.version, "weights": backbone and backbone.commit}

    def prepare(self, job: Job[str | None], findings: Findings) -> Iterator[Asked]:
        from ..media.decode import Decoder
        from ..media.speech import excerpts

        for excerpt in excerpts(Decoder.of_voice(job.clip), job.clip.start, job.clip.end):
            yield Asked(excerpt, job.given)

    def encode(self, pieces: list[Asked]) -> list[Heard]:
        return [self._hear(*piece) for piece in pieces]

    def _hear(self, excerpt: "Excerpt", language: str | None) -> Heard:
        from ..media.decode import SAMPLE_RATE
        from .loops import transcribe_checked

        whisper, evidence = self.loader.load(), {}
        seconds = sum(end - start for start, end in excerpt.speech)
        if language is None:
            weight = EVIDENCE_WEIGHT * min(1.0, seconds / FULL_WEIGHT_SECONDS)
            found = whisper.languages(excerpt.samples, SAMPLE_RATE)
            evidence = {code: weight * likelihood for code, likelihood in found.items()}
            language = likeliest([evidence], ENGLISH)
        transcribe = partial(whisper.transcribe, rate=SAMPLE_RATE, language=language)
        checked = transcribe_checked(transcribe, excerpt.samples)
        words = [_on_the_clock(word, excerpt) for word in checked.words]
        retried, dropped = (
            excerpt.clock(np.array(each)).tolist() for each in (checked.retried, checked.dropped)
        )
        return Heard(words, language, evidence if words else {}, seconds, retried, dropped)

    def finish(self, job: Job[str | None], results: Iterator[Heard]) -> Iterator[pa.Table]:
        heard = list(results)
        evidence: Evidence = defaultdict(float)
        for each in heard:
            for code, likelihood in each.evidence.items():
                evidence[code] += likelihood
        best = max(evidence.values(), default=0)
        loops = {
            "Whisper looped: heard again from": [time for each in heard for time in each.retried],
            "words dropped: Whisper kept looping from": [time for each in heard for time in each.dropped],
        }
        warnings = [
            f"{what} {', '.join(f'{at:.0f} s' for at in times)}" for what, times in loops.items() if times
        ]
        row = {
            "words": [word for each in heard for word in each.words],
            "languages": sorted({each.language for each in heard}),
            "evidence": {code: likelihood - best for code, likelihood in evidence.items()},
            "speech_seconds": sum(each.speech_seconds for each in heard),
            "warning": "; ".join(warnings) or None,
        }
        yield pa.Table.from_pylist([row], HEARD)


def _on_the_clock(word: Chunk, excerpt: "Excerpt") -> Chunk:
    """Place a word in the recording. Whisper counts the pause before it in, so it is kept to one stretch."""
    start, end = excerpt.clock(np.array([word["start"], word["end"]])).tolist()
    low, high = max(excerpt.speech, key=lambda stretch: min(end, stretch[1]) - max(start, stretch[0]))
    start = min(max(start, low), high - SHORTEST_WORD_SECONDS)
    end = min(max(end, start + SHORTEST_WORD_SECONDS), high)
    return Chunk(start=round(start, 3), end=round(end, 3), text=word["text"])
