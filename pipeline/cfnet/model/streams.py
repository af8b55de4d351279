"""A stream's features, read from disk as they are needed, so that a corpus need not fit in memory."""

from pathlib import Path

import numpy as np

from ..base.features import read_clips


class Stream:
    """One modality's steps. Parquet cannot be read by row, so they are copied to the flat file `scratch`."""

    def __init__(self, table: Path, scratch: Path) -> None:
        self.file = scratch
        self.width = 0
        self.rows: dict[str, range] = {}
        self.times: dict[str, np.ndarray] = {}
        at = 0
        with scratch.open("wb") as file:
            for clip_id, times, steps in read_clips(table):
                file.write(steps.data)
                self.width = steps.shape[1]
                self.rows[clip_id] = range(at, at + len(steps))
                at += len(steps)
                self.times[clip_id] = times

    def between(self, clip_id: str, start: float, end: float) -> range:
        low, high = np.searchsorted(self.times[clip_id], [start - 1e-6, end - 1e-6])
        return self.rows[clip_id][low:high]

    def times_of(self, clip_id: str, rows: range) -> np.ndarray:
        return self.times[clip_id][rows.start - self.rows[clip_id].start :][: len(rows)]

    def mean(self, rows: range) -> np.ndarray:
        return np.asarray(self.read(rows).mean(axis=0))

    def read(self, rows: range) -> np.ndarray:
        """Read only these rows, which keeps resident memory flat."""
        values = np.fromfile(
            self.file, np.float32, len(rows) * self.width, offset=rows.start * self.width * 4
        )
        return values.reshape(len(rows), self.width)
