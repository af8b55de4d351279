"""The markers of hesitancy, and how each is counted: length, hedging words, pauses and speech rate."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

MarkerValues = dict[str, float | None]
# English, with the commonest French, since a few BAH answers are in French.
HEDGES = {
    "contrast": r"but|however|though|although|yet|whereas|except|despite|instead|on the other hand"
    r"|at the same time|even if|still|mais|par contre|pourtant",
    "uncertainty": r"maybe|perhaps|probably|possibly|might|i guess|i suppose|i think|not (?:really )?sure"
    r"|(?:don't|do not) (?:really )?know|unsure|depends|peut-être|sais pas",
    "fillers": r"u+h+|u+m+|e+r+m*|h+m+|a+h+|m{2,}|euh+|you know|i mean|well|let(?:'s| me) (?:see|think)",
    "softeners": r"kind of|kinda|sort of|a (?:little )?bit|a little|somewhat|somehow|sometimes"
    r"|or something|or whatever|just|un peu",
    "obligation": r"should|shouldn't|ought|must|supposed to|needs? to|ha(?:ve|s|d) to|got to|gotta"
    r"|devrais|faut",
    "wishing": r"wish|wished|hope|hopefully|would|could|i'd|want(?:ed)? to|try|trying|tried"
    r"|aimerais|voudrais",
    "negation": r"no|not|never|nothing|neither|nor|cannot|\w+n't|pas|jamais",
    "reluctance": r"guilty?|procrastinat\w+|put(?:ting)? (?:\w+ )?off|avoid\w*|hesita\w+|struggl\w+"
    r"|lazy|afraid|difficult|hard|too (?:much|many)|stop(?:ped)?|quit|unfortunately",
    "conviction": r"definitely|absolutely|certainly|always|of course|for sure|love"
    r"|every (?:day|morning)|toujours",
    "repetition": r"(\w+(?: \w+)?)[,.]* \1",
}
PATTERNS = {name: re.compile(rf"\b(?:{words})\b") for name, words in HEDGES.items()}
WORD_MARKERS = ("words", *HEDGES)
PAUSE_MARKERS = ("pauses_per_minute", "paused_share", "longest_pause")
MARKERS = (*WORD_MARKERS, "seconds", *PAUSE_MARKERS, "words_per_second")
SHORTEST_PAUSE_SECONDS = 0.25


def hedge_counts(text: str) -> MarkerValues:
    plain = " ".join(text.lower().replace("\u2019", "'").split())
    return {name: len(pattern.findall(plain)) for name, pattern in PATTERNS.items()}


def word_markers(text: str) -> MarkerValues:
    return {"words": len(text.split()), **hedge_counts(text)} if text else dict.fromkeys(WORD_MARKERS)


def timing_markers(stretches: Sequence[Mapping[str, Any]], words: float | None) -> MarkerValues:
    """Measure pauses and rate from the first sound to the last: fumbling before them is no pause."""
    speaking = stretches[-1]["end"] - stretches[0]["start"] if stretches else 0
    if speaking <= 0:
        return {}
    gaps = (after["start"] - before["end"] for before, after in pairwise(stretches))
    pauses = [gap for gap in gaps if gap >= SHORTEST_PAUSE_SECONDS]
    return {
        "pauses_per_minute": 60 * len(pauses) / speaking,
        "paused_share": sum(pauses) / speaking,
        "longest_pause": max(pauses, default=0.0),
        "words_per_second": words and words / speaking,
    }
