"""Feature tables: a row for each time step, with each clip's rows together."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..base.errors import UserError
from ..base.tables import NUMBER, TEXT, open_table, read_notes, table_writer
from .jobs import Job

STEPS = pa.schema({"time": NUMBER, "embedding": pa.list_(pa.float32())})
FEATURES = STEPS.insert(0, pa.field("clip_id", TEXT))
ROWS_PER_READ = 2048


def steps_table(times: Any, embeddings: np.ndarray) -> pa.Table:
    offsets = np.arange(len(embeddings) + 1, dtype=np.int32) * embeddings.shape[-1]
    rows = pa.ListArray.from_arrays(offsets, embeddings.astype(np.float32).ravel())
    return pa.table([pa.array(times, NUMBER), rows], schema=STEPS)


def write_steps(entry: Path, times: Any, embeddings: np.ndarray, **notes: Any) -> None:
    with table_writer(entry, STEPS, notes) as writer:
        writer.write_table(steps_table(times, embeddings))


def read_steps(entry: Path) -> np.ndarray:
    with open_table(entry) as table:
        return _matrix(table.read()["embedding"].combine_chunks())


def with_clip_id(clip_id: str, steps: pa.Table) -> pa.Table:
    return steps.add_column(0, "clip_id", pa.repeat(clip_id, len(steps)))


def gather(out: Path, jobs: dict[str, Job], failures: dict[str, str], **notes: Any) -> None:
    """Join the clips' cache entries into one table, holding one clip at a time."""
    warnings: dict[str, str] = {}
    with table_writer(out, FEATURES, notes | {"failures": failures, "warnings": warnings}) as writer:
        for clip_id, job in jobs.items():
            if clip_id in failures:
                continue
            if warning := read_notes(job.entry).get("warning"):
                warnings[clip_id] = warning
            with open_table(job.entry) as entry:
                if entry.metadata.num_rows:
                    writer.write_table(with_clip_id(clip_id, entry.read(use_threads=False)))


def clips_in(path: Path) -> set[str]:
    with open_table(path) as table:
        batches = table.iter_batches(columns=["clip_id"])
        return {clip_id for batch in batches for clip_id in batch["clip_id"].unique().to_pylist()}


def read_clips(path: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """(clip id, times, embeddings) for one clip after another."""
    seen = set()
    for clip_id, runs in groupby(_runs(path), key=lambda run: run[0]):
        _, times, embeddings = zip(*runs, strict=True)
        if clip_id in seen or not all(np.isfinite(part).all() for part in embeddings):
            raise UserError(f"{path}: the rows of {clip_id} must lie together and be finite. Make it again.")
        seen.add(clip_id)
        yield clip_id, np.concatenate(times), np.concatenate(embeddings)


def _runs(path: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    with open_table(path) as table:
        for group in range(table.num_row_groups):
            for batch in table.iter_batches(ROWS_PER_READ, [group], use_threads=False):
                times, embeddings = batch["time"].to_numpy(zero_copy_only=False), _matrix(batch["embedding"])
                at = 0
                for clip_id, run in groupby(batch["clip_id"].to_pylist()):
                    end = at + len(list(run))
                    yield clip_id, times[at:end], embeddings[at:end]
                    at = end


def _matrix(rows: pa.Array) -> np.ndarray:
    return np.asarray(rows.flatten(), np.float32).reshape(len(rows), -1)
