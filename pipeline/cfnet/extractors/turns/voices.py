"""What the ways of telling people apart share: their entry, and runs of moments as stretches."""

from itertools import groupby

import numpy as np
import pyarrow as pa

from ...base.tables import COUNT, NUMBER, Row

VERSION = 1  # of the `turns` stage, and of each of its makers
VOICES = pa.schema({"start": NUMBER, "end": NUMBER, "voice": COUNT})
NOBODY = -1
STEP_SECONDS = 0.1


def steps_in(stretches: list[tuple[float, float]], count: int) -> np.ndarray:
    """Mark the steps, from the recording's start, that lie in a stretch."""
    inside = np.zeros(count, bool)
    for start, end in stretches:
        inside[round(start / STEP_SECONDS) : round(end / STEP_SECONDS)] = True
    return inside


def stretches_of(voices: np.ndarray) -> list[Row]:
    """Turn each step's voice into rows of an entry."""
    rows, at = [], 0
    for voice, run in groupby(voices.tolist()):
        until = at + len(list(run))
        if voice != NOBODY:
            rows.append(
                {"start": round(at * STEP_SECONDS, 1), "end": round(until * STEP_SECONDS, 1), "voice": voice}
            )
        at = until
    return rows
