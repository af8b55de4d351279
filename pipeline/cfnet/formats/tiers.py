"""Tiers of timed text, as ELAN and Praat both need them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\ufffe\uffff]")  # XML cannot hold them


class Interval(NamedTuple):
    start_ms: int
    end_ms: int
    text: str


Tiers = dict[str, list[Interval]]


def tier(spans: Iterable[tuple[float, float, str]]) -> list[Interval]:
    """Make a tier from (start, end, text) in seconds.

    Neither program allows an empty or overlapping interval, so its text joins the one before.
    """
    intervals: list[Interval] = []
    for start, end, typed in spans:
        text = CONTROL_CHARACTERS.sub(" ", typed)
        low, high = max(round(start * 1000), intervals[-1].end_ms if intervals else 0), round(end * 1000)
        if high <= low and intervals:
            intervals[-1] = intervals[-1]._replace(text=f"{intervals[-1].text} {text}")
        else:
            intervals.append(Interval(low, max(high, low + 1), text))
    return intervals
