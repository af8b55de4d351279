"""Finding every face in the sampled frames of a video, a shard of time at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..decode import EARLY_SECONDS, Decoder
from .cuts import is_cut, jolts
from .detector import detect, overlap, refine
from .looks import look_of, palette_of

SEARCH_SIDES = (320, 640)  # the second is for small faces, when the first misses somebody
SEARCH_EVERY_SECONDS = 2.0
SURE = 0.95  # O-Net's confidence from which no search is needed
SETTLED_OVERLAP = 0.85
SAME_FACE_OVERLAP = 0.2
WHOLE_FRAME = np.array([0.0, 0.0, 1.0, 1.0])


class Spot(NamedTuple):
    box: np.ndarray  # in pixels of the region
    tilt: float = 0.0
    sure: bool = False


@dataclass(frozen=True, eq=False)
class Face:
    box: np.ndarray  # left, top, right, bottom, in pixels of the whole frame
    look: np.ndarray
    palette: np.ndarray
    sure: bool  # O-Net was convinced twice, which a passing pattern seldom achieves


@dataclass(frozen=True, eq=False)
class Shot:
    """What a sampled frame shows."""

    time: float
    size: tuple[int, int]  # width, height
    faces: list[Face]
    jolts: np.ndarray  # since the sampled frame before

    def has_cut_at(self, box: np.ndarray) -> bool:
        return is_cut(self.jolts, box / np.tile(self.size, 2))


def find_faces(
    decoder: Decoder, shard: tuple[float, float], step: float, region: list[float] | None, first: bool
) -> Iterator[tuple[Shot, np.ndarray]]:
    """Yield each shot of a shard, with its picture. Only the `first` shard has no frames before it."""
    start, end = shard
    finder = Finder(region)
    for time, image, glimpses in decoder.frames_and_glimpses(start if first else start - step, end, step):
        if time + EARLY_SECONDS >= start:
            yield finder.find(time, image, jolts(glimpses)), image


class Finder:
    """Follows each face with O-Net alone, and searches the whole frame only when it must."""

    def __init__(self, region: list[float] | None = None) -> None:
        self.region = region or [0, 0, 1, 1]
        self._boxes: list[np.ndarray] = []
        self._expected = 1
        self._searched = -math.inf

    def find(self, time: float, image: np.ndarray, jolted: np.ndarray) -> Shot:
        height, width = image.shape[:2]
        x, y, wide, high = self.region
        left, top = round(x * width), round(y * height)
        view = image[top : round((y + high) * height), left : round((x + wide) * width)]
        found: list[Spot] = []
        for box in self._boxes if view.size else ():
            _add(found, _settled(view, box))
        due = time - self._searched >= SEARCH_EVERY_SECONDS or is_cut(jolted, WHOLE_FRAME)
        if view.size and (due or len(found) < self._expected):
            self._search(view, found)
        if due:
            self._searched, self._expected = time, 1
        self._expected = max(self._expected, sum(spot.sure for spot in found))
        self._boxes = [spot.box for spot in found]
        corner = np.array([left, top, left, top])
        faces = [
            Face(box + corner, look_of(view, box, tilt), palette_of(view, box), sure)
            for box, tilt, sure in found
        ]
        return Shot(time, (width, height), faces, jolted)

    def _search(self, view: np.ndarray, found: list[Spot]) -> None:
        for side in SEARCH_SIDES:
            for box in detect(view, side):
                if _is_new(box, found):
                    # Settled like a followed box, so that a search causes no jump.
                    _add(found, _settled(view, box) or Spot(box))
            if len(found) >= self._expected or side >= max(view.shape[:2]):
                return


def _is_new(box: np.ndarray, found: list[Spot]) -> bool:
    return all(overlap(box, spot.box) < SAME_FACE_OVERLAP for spot in found)


def _add(found: list[Spot], spot: Spot | None) -> None:
    if spot and _is_new(spot.box, found):
        found.append(spot)


def _settled(view: np.ndarray, box: np.ndarray) -> Spot | None:
    """Let O-Net move a box until it rests on the face. None if it is unsure, or does not rest."""
    for _ in range(3):
        moved, confidence, tilt = refine(view, box)
        centre = (moved[:2] + moved[2:]) / 2
        if confidence < SURE or not (0 <= centre[0] < view.shape[1] and 0 <= centre[1] < view.shape[0]):
            return None
        if overlap(moved, box) >= SETTLED_OVERLAP:
            return Spot(moved, tilt, sure=True)
        box = moved
    return None
