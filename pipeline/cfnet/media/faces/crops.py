"""Steady crops of every face, cut while its picture is at hand, so that a video is decoded once."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np

from .detector import cut, overlap, square
from .finding import Face, Shot

SMOOTHING_OVERLAP = 0.6  # a box further off than this is a real move, and is not averaged in


def with_steady_boxes(
    pictured: Iterable[tuple[Shot, np.ndarray]], reach_seconds: float
) -> Iterator[tuple[Shot, np.ndarray, list[np.ndarray]]]:
    """Add a steadied box for each face. A picture is held only until the shots within reach have come."""
    shots: list[Shot] = []
    held: deque[tuple[int, np.ndarray]] = deque()
    for latest in chain(pictured, [None]):
        if latest:
            held.append((len(shots), latest[1]))
            shots.append(latest[0])
        while held and (not latest or shots[-1].time - shots[held[0][0]].time >= reach_seconds):
            number, image = held.popleft()
            shot = shots[number]
            yield shot, image, [_steadied(face, shots, number, reach_seconds) for face in shot.faces]


def _steadied(face: Face, shots: list[Shot], number: int, reach_seconds: float) -> np.ndarray:
    """Average a face's box with those in its place just before and after, as far as the nearest cut."""
    boxes, weights = [face.box], [1.0]
    for side in (range(number, -1, -1), range(number, len(shots))):
        for nearer, further in pairwise(side):
            apart = abs(shots[further].time - shots[number].time)
            if apart >= reach_seconds or shots[max(nearer, further)].has_cut_at(face.box):
                break
            for other in shots[further].faces:
                if overlap(other.box, face.box) >= SMOOTHING_OVERLAP:
                    boxes.append(other.box)
                    weights.append(1 - apart / reach_seconds)
    return np.asarray(np.average(boxes, axis=0, weights=weights))


def crop(image: np.ndarray, box: np.ndarray, margin: float, size: int) -> np.ndarray:
    return cut(image, square(box, margin), size)
