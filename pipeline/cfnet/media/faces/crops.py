"""Steady crops of a face."""

from bisect import bisect_left

import numpy as np

from .detector import cut, overlap, square

SMOOTHING_OVERLAP = 0.6  # a box further off than this is a real move, and is not averaged in


def steadied(boxes: dict[float, np.ndarray], reach_seconds: float) -> dict[float, np.ndarray]:
    """Average the box at each time with those just before and after it."""
    if not reach_seconds:
        return boxes
    times, steady = sorted(boxes), {}
    for now in times:
        within = times[bisect_left(times, now - reach_seconds) : bisect_left(times, now + reach_seconds)]
        near = [time for time in within if overlap(boxes[time], boxes[now]) >= SMOOTHING_OVERLAP]
        weights = [max(0.0, 1 - abs(time - now) / reach_seconds) for time in near]
        steady[now] = np.average([boxes[time] for time in near], axis=0, weights=weights)
    return steady


def crop(image: np.ndarray, box: np.ndarray, margin: float, size: int) -> np.ndarray:
    return cut(image, square(box, margin), size)
