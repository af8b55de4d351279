"""When A/H shows: from the scores of windows to a probability for each second, and to episodes."""

from itertools import pairwise
from typing import TypedDict

import numpy as np

from ..model.windows import HOP_SECONDS


class Stretch(TypedDict):
    start: float
    end: float
    probability: float


def stretch(start: float, end: float, probability: float) -> Stretch:
    return Stretch(start=round(start, 3), end=round(end, 3), probability=float(probability))


def by_second(start: float, end: float, windows: list[Stretch]) -> list[Stretch]:
    """Give each second of a clip the mean probability of the windows that cover it, if any does."""
    starts, ends = np.array([each["start"] for each in windows]), np.array([each["end"] for each in windows])
    probabilities, timeline = np.array([each["probability"] for each in windows]), []
    for low, high in pairwise([*np.arange(start, end - 1e-3, HOP_SECONDS).tolist(), end]):
        middle = (low + high) / 2
        if len(covering := probabilities[(starts <= middle) & (middle < ends)]):
            timeline.append(stretch(low, high, covering.mean()))
    return timeline


def seconds_of(stretches: list[Stretch]) -> float:
    return sum(each["end"] - each["start"] for each in stretches)


def episodes(timeline: list[Stretch], threshold: float) -> list[Stretch]:
    """Find the unbroken stretches at or above the threshold, each with its highest probability."""
    found: list[Stretch] = []
    for second in timeline:
        if second["probability"] < threshold:
            continue
        if found and found[-1]["end"] == second["start"]:
            found[-1]["end"] = second["end"]
            found[-1]["probability"] = max(found[-1]["probability"], second["probability"])
        else:
            found.append(second.copy())
    return found
