"""Arithmetic on stretches of time. Where it says so, they must be `joined`: in order, and apart."""

from bisect import bisect
from collections.abc import Iterable
from itertools import pairwise

Span = tuple[float, float]


def joined(spans: Iterable[Span], gap: float = 0.0) -> list[Span]:
    """Sort spans, and make one of those that overlap or are at most `gap` apart."""
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start <= found[-1][1] + gap:
            found[-1] = found[-1][0], max(found[-1][1], end)
        elif end > start:
            found.append((start, end))
    return found


def shared(one: list[Span], other: list[Span]) -> list[Span]:
    """Give the time that two joined lists have in common."""
    found, second = [], 0
    first = bisect(one, other[0][0], key=lambda span: span[1]) if other else 0
    while first < len(one) and second < len(other):
        start, end = max(one[first][0], other[second][0]), min(one[first][1], other[second][1])
        if start < end:
            found.append((start, end))
        if one[first][1] < other[second][1]:
            first += 1
        else:
            second += 1
    return found


def without(spans: list[Span], holes: list[Span]) -> list[Span]:
    """Take one joined list's time out of another's."""
    edges = [(0.0, -float("inf")), *holes, (float("inf"), 0.0)]
    return shared(spans, [(before[1], after[0]) for before, after in pairwise(edges)])


def total_seconds(spans: Iterable[Span]) -> float:
    return sum(end - start for start, end in spans)


def shared_seconds(one: list[Span], other: list[Span]) -> float:
    return total_seconds(shared(one, other))
