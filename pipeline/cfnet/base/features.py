"""Feature tables, read and written: a row for each time step, with each clip's rows together."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from .errors import UserError
from .tables import NUMBER, TEXT, Notes, open_table, table_writer

STEPS = pa.schema({"time": NUMBER, "embedding": pa.list_(pa.float32())})
FEATURES = STEPS.insert(0, pa.field("clip_id", TEXT))
ROWS_PER_READ = 2048


class ClipSteps(NamedTuple):
    clip_id: str
    times: np.ndarray
    embeddings: np.ndarray


def steps_table(times: Any, embeddings: np.ndarray) -> pa.Table:
    offsets = np.arange(len(embeddings) + 1, dtype=np.int32) * embeddings.shape[-1]
    rows = pa.ListArray.from_arrays(offsets, embeddings.astype(np.float32).ravel())
    return pa.table([pa.array(times, NUMBER), rows], schema=STEPS)


def embeddings_of(steps: pa.Table) -> np.ndarray:
    return _matrix(steps["embedding"].combine_chunks())


def write_features(path: Path, clips: Iterable[tuple[str, pa.Table]], notes: Notes) -> None:
    """Join each (clip id, steps) into one table, holding one clip at a time."""
    with table_writer(path, FEATURES, notes) as writer:
        for clip_id, steps in clips:
            if len(steps):
                writer.write_table(steps.add_column(0, "clip_id", pa.repeat(clip_id, len(steps))))


def clips_in(path: Path) -> set[str]:
    found = set()
    with open_table(path) as table:
        for batch in table.iter_batches(columns=["clip_id"]):
            found.update(batch["clip_id"].unique().to_pylist())
    return found


def read_clips(path: Path) -> Iterator[ClipSteps]:
    """Read one clip after another."""
    seen = set()
    for clip_id, parts in groupby(_clip_parts(path), key=lambda part: part.clip_id):
        _, times, embeddings = zip(*parts, strict=True)
        clip = ClipSteps(clip_id, np.concatenate(times), np.concatenate(embeddings))
        if clip_id in seen or not np.isfinite(clip.embeddings).all():
            raise UserError(f"{path}: the rows of {clip_id} must lie together and be finite. Make it again.")
        seen.add(clip_id)
        yield clip


def _clip_parts(path: Path) -> Iterator[ClipSteps]:
    """Read a few rows at a time, and part them wherever the clip changes."""
    with open_table(path) as table:
        for group in range(table.num_row_groups):
            for batch in table.iter_batches(ROWS_PER_READ, [group], use_threads=False):
                times = batch["time"].to_numpy(zero_copy_only=False)
                embeddings = _matrix(batch["embedding"])
                start = 0
                for clip_id, rows in groupby(batch["clip_id"].to_pylist()):
                    end = start + len(list(rows))
                    yield ClipSteps(clip_id, times[start:end], embeddings[start:end])
                    start = end


def _matrix(rows: pa.Array) -> np.ndarray:
    return np.asarray(rows.flatten(), np.float32).reshape(len(rows), -1)
