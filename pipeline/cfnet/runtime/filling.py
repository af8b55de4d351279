"""Filling shards in one process: threads prepare them, and one model encodes batches across them."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import batched, chain
from typing import Any, NamedTuple

lazy import torch

from ..base.errors import BrokenClip, UserError
from ..base.tables import Row
from .extractor import AnyMaker, Findings, Shard
from .shards import store

NO_RESULTS: list[Row] = []  # a last turn, for the shards that have no pieces


class Prepared(NamedTuple):
    shard: Shard[Any]
    pieces: list[Any]
    findings: Findings
    failure: str | None = None


class Filled(NamedTuple):
    shard: Shard[Any]
    findings: Findings
    failure: str | None  # why the clip is broken


def fill(maker: AnyMaker, shards: list[Shard[Any]], threads: int) -> Iterator[Filled]:
    """Fill the shards in order. The batches are the same for any number of threads."""
    with _threads(threads) as in_parallel:
        prepared = in_parallel(partial(_prepare, maker), shards)
        if not maker.has_backbone:
            yield from (_store(maker, each, each.pieces) for each in prepared)
            return
        with closing(_encoded(maker, prepared, threads)) as encoded:
            yield from (_store(maker, each, results) for each, results in encoded)


def _prepare(maker: AnyMaker, shard: Shard[Any]) -> Prepared:
    findings = Findings()
    try:
        return Prepared(shard, list(maker.prepare(shard, findings)), findings)
    except BrokenClip as error:
        return Prepared(shard, [], findings, str(error))


def _encoded(
    maker: AnyMaker, prepared: Iterator[Prepared], threads: int
) -> Generator[tuple[Prepared, list[Row]]]:
    """Yield each shard with its results, as soon as the batches that hold its pieces are done."""
    waiting: deque[Prepared] = deque()

    def pieces() -> Iterator[Any]:
        for each in prepared:
            waiting.append(each)
            yield from each.pieces

    results: list[Row] = []
    # A thread to a core is quicker than all cores on each product, and its rounding is always the same.
    with _threads(threads) if maker.encodes_in_parallel else _threads(1, threads) as in_parallel:
        batches = in_parallel(_Halving(maker).encode, batched(pieces(), maker.batch_size, strict=False))
        for batch in chain(batches, [NO_RESULTS]):
            results += batch
            while waiting and (count := len(waiting[0].pieces)) <= len(results):
                if count:
                    maker.note_machine(waiting[0].findings)
                yield waiting.popleft(), results[:count]
                del results[:count]


class _Halving:
    """Encodes batches, in smaller parts from the first time that the device runs out of memory."""

    def __init__(self, maker: AnyMaker) -> None:
        self.maker, self.most = maker, maker.batch_size

    def encode(self, pieces: tuple[Any, ...]) -> list[Row]:
        results: list[Row] = []
        while part := pieces[len(results) :][: self.most]:
            try:
                results += self.maker.encode(list(part))
            except RuntimeError as error:
                if "out of memory" not in str(error):  # as CUDA and MPS both say
                    raise
                if len(part) == 1:
                    raise UserError(
                        f"The graphics card has too little free memory for {self.maker.name}.model. Close "
                        "what else uses it, or set CFNET_DEVICE=cpu, and run again: finished clips are kept."
                    ) from None
                self.most = len(part) // 2
        return results


def _store(maker: AnyMaker, prepared: Prepared, results: list[Row]) -> Filled:
    shard, _, findings, failure = prepared
    if not failure:
        try:
            store(maker, shard, results, findings)
        except BrokenClip as error:
            failure = str(error)
    return Filled(shard, findings, failure)


@contextmanager
def _threads(count: int, cores_each: int = 1) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yield a `map` that works in threads, a few items ahead of its reader."""

    def take_cores() -> None:
        torch.get_num_threads()  # or the thread's first product would take another thread's setting
        torch.set_num_threads(cores_each)

    before = torch.get_num_threads()
    pool = ThreadPoolExecutor(count, initializer=take_cores)
    try:
        yield partial(pool.map, buffersize=count)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)
