"""What a face and its surroundings look like. This is no face recognition, and names nobody."""

import cv2
import numpy as np

from .detector import cut, square

MARGIN = 0.6
PIXELS, CELLS, DIRECTIONS = 64, 8, 8
MOST_COMPARED = 256
BLENDED = 3  # so many looks may be of two people at once, in a fade
SURROUNDINGS_MARGIN = 1.5


def look_of(image: np.ndarray, box: np.ndarray, tilt: float) -> np.ndarray:
    """Describe a face and its hair, set upright, by the directions of their edges.

    This is blind to exposure, colour cast and size, and tells most people apart in the same pose.
    What lies outside the frame is 0.
    """
    around = square(box, MARGIN)
    grey = cv2.cvtColor(cut(image, around, PIXELS, tilt), cv2.COLOR_RGB2GRAY).astype(np.float32)
    strength, angle = cv2.cartToPolar(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    directions = np.arange(DIRECTIONS, dtype=np.float32) * 2 * np.pi / DIRECTIONS
    along = np.square(np.square(np.maximum(np.cos(angle[..., None] - directions), 0)))
    edges = cv2.GaussianBlur(strength[..., None] * along, (0, 0), PIXELS / CELLS / 3)
    look = np.sqrt(cv2.resize(edges, (CELLS, CELLS), interpolation=cv2.INTER_AREA))
    across, down = np.linspace(around[:2], around[2:], 2 * CELLS + 1)[1::2].T  # the cells' middles
    inside = np.outer((down >= 0) & (down < image.shape[0]), (across >= 0) & (across < image.shape[1]))
    return np.asarray((look - look[inside].mean()) * inside[..., None], np.float16).ravel()


def palette_of(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Give the spread of each colour around a face, which neither movement nor exposure changes much."""
    left, top, right, bottom = square(box, SURROUNDINGS_MARGIN).clip(0).astype(int)
    stride = (right - left) // 32 + 1
    pixels = np.sort(image[top:bottom:stride, left:right:stride].reshape(-1, 3), axis=0)
    spread = pixels[(np.linspace(0.1, 0.9, 5) * len(pixels)).astype(int)].astype(np.float32)
    return np.asarray(spread / (spread.mean() + 1))


def distance(one: list[np.ndarray], other: list[np.ndarray]) -> float:
    """Give the typical cosine distance from a look of the shorter list to its nearest in the longer."""
    few, many = (
        np.array(each[:: len(each) // MOST_COMPARED + 1], np.float32)
        for each in sorted((one, other), key=len)
    )
    # Each pair is compared only where both lie inside their frames.
    cosines = few @ many.T / np.sqrt((few**2 @ (many != 0).T) * ((few != 0) @ (many**2).T) + 1e-9)
    passed_over = min(BLENDED, len(many) // 4)
    return float(1 - np.median(np.sort(cosines, axis=1)[:, -1 - passed_over]))
