"""The markers of hesitancy, and how each is counted: length, hedging words, pauses and speech rate."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

from ..base.provenance import WordLists
from ..base.words import split_words
from .lexicon import LISTED, built_in_lists

MarkerValues = dict[str, float | None]
REPETITION = re.compile(r"\b(\w+(?: \w+)?)[,.]* \1\b")
WORD_MARKERS = ("words", *LISTED, "repetition")
PAUSE_MARKERS = ("pauses_per_minute", "paused_share", "longest_pause")
MARKERS = (*WORD_MARKERS, "seconds", *PAUSE_MARKERS, "words_per_second")
SHORTEST_PAUSE_SECONDS = 0.25
NO_HEDGES = ("negation", "conviction")  # counted too, but they hedge nothing


class Hedges:
    """Counts hedging words, by the library's lists and those that were `added` to them."""

    def __init__(self, added: WordLists) -> None:
        self._lists = (built_in_lists(), added)
        self._patterns: dict[str | None, dict[str, re.Pattern[str]]] = {}

    def counts(self, text: str, language: str | None) -> MarkerValues:
        """Count each kind. One that has no list in this language is missing, and not 0."""
        plain = _plain(text)
        spaced = " ".join(split_words(plain))
        found = {
            marker: len(pattern.findall(spaced)) for marker, pattern in self._patterns_for(language).items()
        }
        return {**dict.fromkeys(LISTED), **found, "repetition": len(REPETITION.findall(plain))}

    def markers(self, text: str, language: str | None) -> MarkerValues:
        if not text:
            return dict.fromkeys(WORD_MARKERS)
        return {"words": len(split_words(text)), **self.counts(text, language)}

    def runs(self, text: str, language: str | None) -> list[str | tuple[str, str]]:
        """Cut a text into plain stretches, and the hedging words between them, each with its kind."""
        words = split_words(text)
        plain = list(map(_plain, words))
        spaced, starts = " ".join(plain), list(accumulate((len(word) + 1 for word in plain), initial=0))
        found = sorted(
            (bisect(starts, match.start()) - 1, bisect(starts, match.end() - 1), marker)
            for marker, pattern in self._patterns_for(language).items()
            if marker not in NO_HEDGES
            for match in pattern.finditer(spaced)
        )
        # Splitting loses only spaces, so a word is found again by counting the other characters.
        places = [place for place, letter in enumerate(text) if not letter.isspace()] if found else []
        before = list(accumulate((len("".join(word.split())) for word in words), initial=0))
        runs: list[str | tuple[str, str]] = []
        done = 0
        for first, after, marker in found:
            start, end = places[before[first]], places[before[after] - 1] + 1
            if start >= done:
                runs += [text[done:start], (text[start:end], marker)]
                done = end
        return [run for run in (*runs, text[done:]) if run]

    def _patterns_for(self, language: str | None) -> dict[str, re.Pattern[str]]:
        if language not in self._patterns:
            self._patterns[language] = self._compile(language or "")
        return self._patterns[language]

    def _compile(self, language: str) -> dict[str, re.Pattern[str]]:
        patterns = {}
        for marker in LISTED:
            entries = [entry for lists in self._lists for entry in lists.get(language, {}).get(marker, [])]
            choices = [_pattern(entry, drawn_out=marker == "fillers") for entry in sorted(entries, key=len)]
            if choices:
                patterns[marker] = re.compile(rf"(?<!\w)(?:{'|'.join(reversed(choices))})(?!\w)")
        return patterns


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().replace("\u2019", "'").split())


def _pattern(entry: str, drawn_out: bool) -> str:
    """Match an entry of a list. * is any letters, and each letter of a filler may repeat, as in "ummm"."""
    parts: list[str] = []
    for letter in " ".join(split_words(_plain(entry))):
        if letter == "*":
            parts.append(r"\w*")
        elif parts and drawn_out and parts[-1] == f"{letter}+":
            parts.insert(-1, letter)
        else:
            parts.append(f"{letter}+" if drawn_out and letter.isalpha() else re.escape(letter))
    return "".join(parts)


def timing_markers(stretches: Sequence[Mapping[str, Any]], words: float | None) -> MarkerValues:
    """Measure pauses and rate from the first speech to the last: fumbling before it is no pause."""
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
