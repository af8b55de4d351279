"""Telling a cut from a movement: a cut happens between two frames, and a movement is spread over many."""

import math

import cv2
import numpy as np

CELLS = 16
CUT_LEVELS = 5.0  # of 255, on average


def jolts(glimpses: list[np.ndarray]) -> np.ndarray:
    """Measure how far the largest change between these frames exceeds the usual, in a grid of cells."""
    if len(glimpses) < 2:
        return np.zeros((CELLS, CELLS), np.uint8)
    steps = np.abs(np.diff(np.array(glimpses, np.float32), axis=0))
    cells = np.array([cv2.resize(step, (CELLS, CELLS), interpolation=cv2.INTER_AREA) for step in steps])
    usual = np.median(cells, axis=0) if len(cells) > 2 else 0
    return np.asarray(np.clip(cells.max(axis=0) - 2 * usual, 0, 255), np.uint8)


def is_cut(grid: np.ndarray, place: np.ndarray) -> bool:
    """Tell whether `jolts` shows a cut in a place, which is a box in fractions of the frame."""
    left, top = (min(max(math.floor(edge * CELLS), 0), CELLS - 1) for edge in place[:2])
    right, bottom = (math.ceil(edge * CELLS) for edge in place[2:])
    cells = grid[top : max(bottom, top + 1), left : max(right, left + 1)]
    down, across = (math.ceil(side / 2) for side in cells.shape)
    halves = cells[:down], cells[-down:], cells[:, :across], cells[:, -across:]
    return all(half.mean() >= CUT_LEVELS for half in halves)  # a hand that darts in leaves one half alone
