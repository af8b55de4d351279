"""A long clip's work in shards of time. Each is kept beside the clip's entry until all can be joined."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import pyarrow as pa

from ..base.errors import UserError
from ..base.tables import Notes, Row, read_table, table_writer, write_rows
from .cache import is_whole
from .digests import require_unchanged
from .extractor import AnyMaker, Findings, Job, Shard, read_findings


def shards_of(maker: AnyMaker, job: Job[Any]) -> list[Shard[Any]]:
    spans = maker.spans(job)
    return [Shard(job, *span, number, len(spans)) for number, span in enumerate(spans)]


def store(maker: AnyMaker, shard: Shard[Any], results: list[Row], findings: Findings) -> None:
    """Keep a shard's results, and make the clip's entry if they were the last that it needed.

    Every file is written atomically, so workers and whole runs may race without a lock.
    """
    require_unchanged(shard.job.stamps)
    if shard.count == 1:
        _write_entry(maker, shard.job, [pa.Table.from_pylist(results, maker.result_schema)], findings)
        return
    write_rows(shard.file, maker.result_schema, results, **asdict(findings))
    if all(each.file.exists() for each in shards_of(maker, shard.job)):
        join(maker, shard.job)


def join(maker: AnyMaker, job: Job[Any]) -> None:
    shards = shards_of(maker, job)
    try:
        notes = [asdict(read_findings(shard.file)) for shard in shards]
        first = {key: next(filter(None, (each[key] for each in notes)), None) for key in notes[0]}
        _write_entry(maker, job, _StoredResults(shards), Findings(**first))
    except UserError, FileNotFoundError:
        if not is_whole(job.entry):  # or else another has joined them meanwhile
            raise
    discard(shards)


def discard(shards: list[Shard[Any]]) -> None:
    for shard in shards:
        shard.file.unlink(missing_ok=True)


@dataclass(frozen=True)
class _StoredResults:
    """Reads one shard at a time, however often it is gone through."""

    shards: list[Shard[Any]]

    def __iter__(self) -> Iterator[pa.Table]:
        return (read_table(shard.file) for shard in self.shards)


def _write_entry(maker: AnyMaker, job: Job[Any], results: Iterable[pa.Table], findings: Findings) -> None:
    notes: Notes = asdict(findings)
    with table_writer(job.entry, maker.schema, notes) as writer:
        for rows in maker.finish(job, results, findings):
            writer.write_table(rows)
