"""What Whisper hears in a clip: its words with their times, and evidence of its language."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..base.languages import ENGLISH
from ..base.params import ExtractionParams
from ..base.plugins import Part
from ..base.provenance import Backbone
from ..base.tables import CHUNKS, NUMBER, TEXT, Row
from ..base.words import Chunk
from ..runtime.extractor import Findings, Job, Shard
from .backbones.hub import files_of
from .backbones.loading import Loader, OnBackbone
from .languages import Evidence, likeliest
from .speech import Speech, excerpts_of
lazy from ..media.excerpts import Excerpt
lazy from .loops import Checked, transcribe_checked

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
EXCERPT_HEARD = pa.schema(
    {
        "words": CHUNKS,
        "language": TEXT,
        "evidence": pa.map_(TEXT, NUMBER),
        "speech_seconds": NUMBER,
        "retried": pa.list_(NUMBER),
        "dropped": pa.list_(NUMBER),
    }
)
# Whisper's margins between languages are about half as wide as a text's, and mean little for a word or two.
EVIDENCE_WEIGHT, FULL_WEIGHT_SECONDS = 2.0, 3.0
SHORTEST_WORD_SECONDS = 0.02


class Asked(NamedTuple):
    excerpt: "Excerpt"  # noqa: UP037 (or defining this class would import PyAV)
    language: str | None


class Hearing(OnBackbone[str | None, Asked]):
    """Gives Whisper a clip's speech, and nothing else. A job is given the language, or None to guess it."""

    name = "transcribe"
    version = 3
    schema, result_schema = HEARD, EXCERPT_HEARD
    cpu_batch, card_batch, piece_bytes = 2, 16, 300e6

    def __init__(self, params: ExtractionParams, backbone: Backbone | None) -> None:
        super().__init__(params, backbone)
        self.source = Speech(params)
        if backbone and backbone.commit:
            self.loader = Loader(WHISPER, files_of(backbone), backbone.commit, params.transcribe)

    @classmethod
    def recipe(cls, params: ExtractionParams, backbone: Backbone | None) -> dict[str, Any]:
        weights = backbone and backbone.commit
        return {"version": cls.version, "weights": weights, "precision": params.transcribe.precision}

    def prepare(self, shard: Shard[str | None], findings: Findings) -> Iterator[Asked]:
        return (Asked(excerpt, shard.job.given) for excerpt in excerpts_of(self, shard))

    def encode(self, pieces: list[Asked]) -> list[Row]:
        whisper = self.loader.load()
        sounds = whisper.listen([asked.excerpt.samples for asked in pieces])
        evidence = [
            _weighed(found, asked) for found, asked in zip(whisper.languages(sounds), pieces, strict=True)
        ]
        languages = [
            asked.language or likeliest([found], ENGLISH)
            for found, asked in zip(evidence, pieces, strict=True)
        ]
        drafts = whisper.transcribe(sounds, languages)
        return [
            _heard(asked.excerpt, self._checked(asked.excerpt, draft, language), language, found)
            for asked, draft, language, found in zip(pieces, drafts, languages, evidence, strict=True)
        ]

    def _checked(self, excerpt: Excerpt, draft: tuple[list[Chunk], bool], language: str) -> Checked:
        def transcribe(samples: np.ndarray) -> tuple[list[Chunk], bool]:
            if samples is excerpt.samples:
                return draft
            whisper = self.loader.load()
            return whisper.transcribe(whisper.listen([samples]), [language])[0]

        return transcribe_checked(transcribe, excerpt.samples)

    def finish(
        self, job: Job[str | None], results: Iterable[pa.Table], findings: Findings
    ) -> Iterator[pa.Table]:
        heard = pa.concat_tables(results).to_pylist()
        evidence: Evidence = defaultdict(float)
        for each in heard:
            for code, likelihood in each["evidence"]:
                evidence[code] += likelihood
        best = max(evidence.values(), default=0)
        loops = {
            "Whisper looped: heard again from": [time for each in heard for time in each["retried"]],
            "words dropped: Whisper kept looping from": [time for each in heard for time in each["dropped"]],
        }
        warnings = [
            f"{what} {', '.join(f'{at:.0f} s' for at in times)}" for what, times in loops.items() if times
        ]
        row = {
            "words": [word for each in heard for word in each["words"]],
            "languages": sorted({each["language"] for each in heard}),
            "evidence": {code: likelihood - best for code, likelihood in evidence.items()},
            "speech_seconds": sum(each["speech_seconds"] for each in heard),
            "warning": "; ".join(warnings) or None,
        }
        yield pa.Table.from_pylist([row], HEARD)


def _weighed(likelihoods: dict[str, float], asked: Asked) -> Evidence:
    if asked.language:
        return {}
    weight = EVIDENCE_WEIGHT * min(1.0, asked.excerpt.speech_seconds / FULL_WEIGHT_SECONDS)
    return {code: weight * likelihood for code, likelihood in likelihoods.items()}


def _heard(excerpt: Excerpt, checked: Checked, language: str, evidence: Evidence) -> Row:
    return {
        "words": [_on_the_clock(word, excerpt) for word in checked.words],
        "language": language,
        "evidence": evidence if checked.words else {},
        "speech_seconds": excerpt.speech_seconds,
        "retried": excerpt.clock(np.array(checked.retried)),
        "dropped": excerpt.clock(np.array(checked.dropped)),
    }


def _on_the_clock(word: Chunk, excerpt: Excerpt) -> Chunk:
    """Place a word in the recording. Whisper counts the pause before it in, so it is kept to one stretch."""
    start, end = excerpt.clock(np.array([word["start"], word["end"]])).tolist()
    low, high = max(excerpt.speech, key=lambda stretch: min(end, stretch[1]) - max(start, stretch[0]))
    start = min(max(start, low), high - SHORTEST_WORD_SECONDS)
    end = min(max(end, start + SHORTEST_WORD_SECONDS), high)
    return Chunk(start=round(start, 3), end=round(end, 3), text=word["text"])
