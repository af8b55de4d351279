"""Cues from the tiers of an ELAN or Praat file, in which not every tier is somebody's speech."""

import re
from collections.abc import Callable

from ...base.spans import joined, shared_seconds, total_seconds
from ...base.words import split_words
from ..tiers import Tier, TieredFile
from .cues import Cue, spoken

SILENCE = ("sil", "sp", "silent", "<p:>")  # as aligners and Praat label it
NO_WORDS = re.compile(r"sounding|\S*\d\S*|")  # Praat's label, or the number of an utterance
LEAST_WORDS_PER_SECOND = 0.7
INSIDE = 0.9  # of its time. A tier that lies so far within another describes that one's speech


def cues_of(file: TieredFile, holds_codes: Callable[[str], bool]) -> list[Cue]:
    tiers = [tier for tier in file.speech_tiers if not holds_codes(tier.name)]
    own = [tier for tier in tiers if tier.parent is None and _spans(tier)]
    own = [tier for tier in own if not _is_topics(tier, own)]
    own.sort(key=lambda tier: (-round(total_seconds(_spans(tier)), 1), len(tier.marks)))
    speaking: list[Tier] = []
    for tier in own:
        if not any(_describes(tier, other) for other in speaking):
            speaking.append(tier)
    cues = []
    for tier in speaking:
        worded = next(filter(_has_words, [tier, *(each for each in tiers if each.parent == tier.name)]), None)
        for start, end, text in (worded or tier).marks:
            if text not in SILENCE:
                cues.append(Cue(start, end, tier.person or tier.name, spoken(text) if worded else ""))
    return cues


def _spans(tier: Tier) -> list[tuple[float, float]]:
    return joined((start, end) for start, end, text in tier.marks if text not in SILENCE)


def _is_topics(tier: Tier, tiers: list[Tier]) -> bool:
    """Tell whether a tier has too few words to be speech, and lies mostly over others that have more."""
    if tier.person or not (_has_words(tier) and _is_sparse(tier)):
        return False
    speech = joined(span for each in tiers if not _is_sparse(each) for span in _spans(each))
    return shared_seconds(_spans(tier), speech) > total_seconds(_spans(tier)) / 2


def _is_sparse(tier: Tier) -> bool:
    words = sum(len(split_words(text)) for _, _, text in tier.marks)
    return words < LEAST_WORDS_PER_SECOND * total_seconds(_spans(tier))


def _describes(tier: Tier, other: Tier) -> bool:
    if tier.person:
        return tier.person == other.person
    return shared_seconds(_spans(tier), _spans(other)) > INSIDE * total_seconds(_spans(tier))


def _has_words(tier: Tier) -> bool:
    return not all(text in SILENCE or NO_WORDS.fullmatch(text) for _, _, text in tier.marks)
