"""When each of Whisper's tokens is spoken, from where its alignment heads look."""

import numpy as np

FRAME_SECONDS = 0.02
SMOOTHED_FRAMES = 7


def token_starts(weights: np.ndarray) -> np.ndarray:
    """Give each token's start in seconds, from weights of [token, head, frame]."""
    standard = (weights - weights.mean(axis=0)) / (weights.std(axis=0) + 1e-30)
    padded = np.pad(standard, ((0, 0), (0, 0), (SMOOTHED_FRAMES // 2,) * 2), "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, SMOOTHED_FRAMES, axis=2)
    medians = np.sort(windows, axis=3)[..., SMOOTHED_FRAMES // 2]
    return first_frames(-medians.mean(axis=1, dtype=float)) * FRAME_SECONDS


def first_frames(costs: np.ndarray) -> np.ndarray:
    """Warp time: find the cheapest path from corner to corner, and give where it enters each row."""
    frames = np.arange(costs.shape[1])
    totals = np.cumsum(costs[0])  # of the cheapest path to each frame of the last row
    entered, came_from = [np.zeros_like(frames)], [frames]
    for row in costs[1:]:
        diagonal = np.concatenate([[np.inf], totals[:-1]])
        came_from.append(frames - (diagonal < totals))
        along = np.cumsum(row)
        entering = np.minimum(diagonal, totals) - (along - row)
        cheapest = np.minimum.accumulate(entering)
        entered.append(np.maximum.accumulate(np.where(entering == cheapest, frames, 0)))
        totals = cheapest + along
    firsts, frame = [], frames[-1]
    for entries, sources in zip(reversed(entered), reversed(came_from), strict=True):
        firsts.append(entries[frame])
        frame = sources[firsts[-1]]
    return np.array(firsts[::-1])
