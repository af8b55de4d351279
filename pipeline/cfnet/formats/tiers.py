"""Tiers of timed text, as ELAN and Praat both have them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.files import digest_of

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\ufffe\uffff]")  # XML cannot hold them
# The tiers of a file that cfnet exports. Where a recording has several participants, each ends in @speaker.
CODERS_TIER, COVERED_TIER = "A/H", "coded"
TURNS_TIER, OTHERS_TIER = "turns", "others"
MODELS_TIER = "segments"
TO_CODE_TIER = "to code"
EXPORTED_TIERS = (
    *(TURNS_TIER, OTHERS_TIER, TO_CODE_TIER, "transcript", "words"),
    *("predictions", MODELS_TIER, "probability"),
)
EXPORT_FORMAT, SHOWS_A_MODEL, MODELS_MARKS = "cfnet format", "cfnet shows a model", "cfnet segments"


class Mark(NamedTuple):
    start: float
    end: float
    text: str


@dataclass
class Tier:
    name: str
    marks: list[Mark]
    participant: str | None = None
    annotator: str | None = None
    parent: str | None = None

    @property
    def kind(self) -> str:
        """Give the name without the person, as `lex` of `lex@CHI`."""
        return self.name.partition("@")[0].strip()

    @property
    def person(self) -> str | None:
        return self.participant or self.name.partition("@")[2].strip() or None


@dataclass
class TieredFile:
    tiers: list[Tier]
    properties: dict[str, str] = field(default_factory=dict)  # only ELAN has them

    @property
    def shows_a_model(self) -> bool:
        return self.properties.get(SHOWS_A_MODEL) == "yes" or self._has(MODELS_TIER, "probability")

    @property
    def is_export(self) -> bool:
        has_our_tiers = self.shows_a_model or self._has(TURNS_TIER, "words", COVERED_TIER)
        return EXPORT_FORMAT in self.properties or has_our_tiers

    @property
    def speech_tiers(self) -> list[Tier]:
        if self.is_export and self._has(TURNS_TIER):
            return [tier for tier in self.tiers if tier.kind in (TURNS_TIER, OTHERS_TIER)]
        return [tier for tier in self.tiers if tier.kind != COVERED_TIER]

    @property
    def models_marks(self) -> str:
        """Digest the model's marks, which tells whether somebody has changed them."""
        marks = (mark for tier in self.tiers if tier.kind == MODELS_TIER for mark in tier.marks)
        return digest_of(sorted((round(1000 * start), round(1000 * end), text) for start, end, text in marks))

    def _has(self, *kinds: str) -> bool:
        return {tier.kind for tier in self.tiers}.issuperset(kinds)


def laid_out(spans: Iterable[tuple[float, float, str]]) -> list[Mark]:
    """Make marks in whole milliseconds, from spans in order of time.

    Neither program allows an empty or overlapping mark, so its text joins the one before.
    """
    marks: list[Mark] = []
    for start, end, typed in spans:
        text = CONTROL_CHARACTERS.sub(" ", typed)
        low, high = max(round(start, 3), marks[-1].end if marks else 0), round(end, 3)
        if high <= low and marks:
            marks[-1] = marks[-1]._replace(text=f"{marks[-1].text} {text}")
        else:
            marks.append(Mark(low, max(high, round(low + 0.001, 3)), text))
    return marks
