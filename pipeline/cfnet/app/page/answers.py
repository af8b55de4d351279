"""What the review page shows of a model's answer for a clip."""

import numpy as np

from ...base.tables import Row
from ...formats.numbers import beside_threshold
from .playback import as_bytes

ATTENTION_PER_SECOND = 10
LOST_STEPS = 2.1  # sampled frames are unevenly apart, but by less than this many usual steps


def answer_of(row: Row) -> Row:
    if row["probability"] is None:
        return {"problem": row["problem"], "label": row["label"]}
    shown, threshold = beside_threshold(row["probability"], row["threshold"])
    answer = {
        "probability": round(row["probability"], 6),
        "isFlagged": bool(row["prediction"]),
        "shown": shown,
        "threshold": threshold,
        "role": row["role"],
        "pieces": len(row["pieces"]),
        "timelineThreshold": row["timeline_threshold"],
        "timeline": [_stretch(each) for each in row["timeline"]],
        "episodes": [_stretch(each) for each in row["segments"]],
        "without": {name: row.get(f"probability_without_{name}") for name in ("visual", "audio", "text")},
        "face": as_bytes(attention_track(row["face_attention"], row["start"], row["end"])),
        "voice": as_bytes(attention_track(row["voice_attention"], row["start"], row["end"])),
    }
    return {"answer": answer, "problem": row["problem"], "label": row["label"]}


def _stretch(each: Row) -> list[float]:
    return [each["start"], each["end"], round(each["probability"], 3)]


def attention_track(steps: list[Row], start: float, end: float) -> np.ndarray:
    """Give the weights on an even grid, as shares of the highest. Each holds until the next is due."""
    if not steps:
        return np.zeros(0)
    times, weights = (np.array([each[name] for each in steps]) for name in ("time", "weight"))
    usual = np.median(np.diff(times)) if len(times) > 1 else 1 / ATTENTION_PER_SECOND
    gaps = np.diff(times, append=end)
    ends = times + np.where(gaps <= LOST_STEPS * usual, gaps, usual)
    count = max(1, round((end - start) * ATTENTION_PER_SECOND))
    middles = start + (np.arange(count) + 0.5) * (end - start) / count
    step = np.searchsorted(times, middles, "right") - 1
    return np.where((step >= 0) & (middles < ends[step]), weights[step] / weights.max(), 0)
