"""When A/H shows: from the scores of windows to a probability for each second, and to episodes."""

from itertools import pairwise
from typing import TypedDict

import numpy as np

from ..model.decision import THRESHOLD
from ..model.windows import HOP_SECONDS, Span


class Stretch(TypedDict):
    start: float
    end: float
    probability: float


def stretches(spans: list[Span], probabilities: np.ndarray) -> list[Stretch]:
    """Pair spans with their probabilities, leaving out those that have none."""
    return [
        Stretch(start=round(start, 3), end=round(end, 3), probability=probability)
        for (start, end), probability in zip(spans, probabilities.tolist(), strict=True)
        if not np.isnan(probability)
    ]


def by_second(windows: list[Span], probabilities: np.ndarray) -> list[Stretch]:
    """Give each second of a clip the mean probability of the windows that cover it."""
    starts, ends = np.array(windows).T
    edges = [*np.arange(starts[0], ends[-1] - 1e-6, HOP_SECONDS).tolist(), windows[-1][1]]
    seconds = list(pairwise(edges))
    means = np.full(len(seconds), np.nan)
    for index, (start, end) in enumerate(seconds):
        middle = (start + end) / 2
        covering = probabilities[(starts <= middle) & (middle < ends) & ~np.isnan(probabilities)]
        if len(covering):
            means[index] = covering.mean()
    return stretches(seconds, means)


def episodes(timeline: list[Stretch]) -> list[Stretch]:
    """Find the unbroken stretches at or above the threshold, each with its highest probability."""
    found: list[Stretch] = []
    for second in timeline:
        if second["probability"] < THRESHOLD:
            continue
        if found and found[-1]["end"] == second["start"]:
            found[-1]["end"] = second["end"]
            found[-1]["probability"] = max(found[-1]["probability"], second["probability"])
        else:
            found.append(second.copy())
    return found
