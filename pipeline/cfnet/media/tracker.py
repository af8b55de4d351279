"""Following one person's face through a clip, and cutting steady crops of it."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from .detector import area, cut, detect, overlap, refine, square

SEARCH_SIDES = (320, 640)  # the second is for small faces, when the first finds nobody
SEARCH_EVERY_SECONDS = 2.0
REMEMBER_OTHERS_SECONDS = 10.0
SURE = 0.95  # O-Net's confidence from which no search is needed
SETTLED_OVERLAP = 0.85
SAME_FACE_OVERLAP = 0.2
SMOOTHING_OVERLAP = 0.6  # a box further off than this is a real move, and is not averaged in


@dataclass(frozen=True)
class Sighting:
    time: float
    image: np.ndarray
    box: np.ndarray | None


class Tracker:
    """Follows the face that is largest at first. Other faces are remembered, never to be taken for it."""

    def __init__(self, region: list[float] | None = None) -> None:
        self.region = region or [0, 0, 1, 1]
        self.several = False
        self._box: np.ndarray | None = None
        self._lost = True
        self._searched = 0.0
        self._others: list[tuple[float, np.ndarray]] = []

    def follow(self, time: float, image: np.ndarray) -> Sighting:
        height, width = image.shape[:2]
        x, y, wide, high = self.region
        left, top = round(x * width), round(y * height)
        view = image[top : round((y + high) * height), left : round((x + wide) * width)]
        box = None if self._lost or self._box is None else _settle(view, self._box)
        if view.size and (box is None or time - self._searched >= SEARCH_EVERY_SECONDS):
            box = self._search(time, view, box)
        self._lost = box is None
        if box is None:
            return Sighting(time, image, None)
        self._box = box
        return Sighting(time, image, box + np.array([left, top, left, top]))

    def _search(self, time: float, view: np.ndarray, tracked: np.ndarray | None) -> np.ndarray | None:
        self._searched = time
        for side in SEARCH_SIDES:
            faces = detect(view, side)
            ours = self._choose(faces) if tracked is None else tracked
            if ours is not None or side >= max(view.shape[:2]):
                break
        # A bystander must convince O-Net twice, so that a passing pattern is not taken for one.
        others = [
            face
            for face in faces
            if (ours is None or overlap(face, ours) < SAME_FACE_OVERLAP) and refine(view, face)[1] >= SURE
        ]
        self.several |= bool(others)
        self._others = [(time, face) for face in others] + [
            (seen, face)
            for seen, face in self._others
            if time - seen < REMEMBER_OTHERS_SECONDS and _nearness(face, others) < SAME_FACE_OVERLAP
        ]
        if tracked is not None or ours is None:
            return ours
        # Settled like a tracked box, so that a search causes no jump.
        settled = _settle(view, ours)
        return ours if settled is None else settled

    def _choose(self, faces: list[np.ndarray]) -> np.ndarray | None:
        if self._box is None:
            return max(faces, key=area, default=None)
        last, others = self._box, [face for _, face in self._others]
        free = [face for face in faces if _nearness(face, others) <= max(overlap(face, last), 0.0)]
        return max(free, key=lambda face: (overlap(face, last), area(face)), default=None)


def _nearness(box: np.ndarray, boxes: list[np.ndarray]) -> float:
    return max((overlap(box, other) for other in boxes), default=0.0)


def _settle(view: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """Let O-Net move a box until it rests on the face. None if it is unsure, or does not rest."""
    for _ in range(3):
        moved, confidence = refine(view, box)
        centre = (moved[:2] + moved[2:]) / 2
        if confidence < SURE or not (0 <= centre[0] < view.shape[1] and 0 <= centre[1] < view.shape[0]):
            return None
        if overlap(moved, box) >= SETTLED_OVERLAP:
            return moved
        box = moved
    return None


def smoothed(sightings: Iterable[Sighting], reach_seconds: float) -> Iterator[Sighting]:
    """Average each box with those just before and after it, holding back only the frames within reach."""
    waiting: deque[Sighting] = deque()
    boxes: deque[tuple[float, np.ndarray]] = deque()

    def release() -> Sighting:
        now = waiting.popleft()
        while boxes and boxes[0][0] < now.time - reach_seconds:
            boxes.popleft()
        if now.box is None or not reach_seconds:
            return now
        near = [(time, box) for time, box in boxes if overlap(box, now.box) >= SMOOTHING_OVERLAP]
        weights = [max(0.0, 1 - abs(time - now.time) / reach_seconds) for time, _ in near]
        return Sighting(now.time, now.image, np.average([box for _, box in near], axis=0, weights=weights))

    for sighting in sightings:
        waiting.append(sighting)
        if sighting.box is not None:
            boxes.append((sighting.time, sighting.box))
        while waiting and waiting[0].time <= sighting.time - reach_seconds:
            yield release()
    while waiting:
        yield release()


def crop(image: np.ndarray, box: np.ndarray, margin: float, size: int) -> np.ndarray:
    return cut(image, square(box, margin), size)
