"""Running the per-clip work that the cache lacks, on this machine's cores or on a Dask cluster."""

import pickle
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

from ..base.errors import BrokenClip, UserError, say
from ..base.files import private_folder
from ..base.machine import cache_folder, project_root, scheduler
from ..runtime.pool import local_pool, share_cores, with_threads
from ..runtime.progress import progress
from .cache import Code, code_digest, get_or_compute, is_whole

Loaded = TypeVar("Loaded")
CONNECT_SECONDS = 10
_loading = threading.Lock()


@dataclass(frozen=True)
class Job:
    entry: Path
    compute: Callable[[Path], None]
    needs: tuple[Path, ...] = ()  # what a worker must be able to see
    cost: float = 0.0


def run_jobs(title: str, jobs: dict[str, Job], code: Code, backbone: bool = True) -> dict[str, str]:
    """Fill the entry of each clip's job. Return why, for the clips that failed."""
    distinct = {job.entry: job for job in jobs.values()}.values()
    pending = [
        job for job in progress(distinct, len(distinct), f"{title} (cache)") if not is_whole(job.entry)
    ]
    if not pending:
        return {}
    say(f"{title}: {len(pending)} to compute, {len(distinct) - len(pending)} cached")
    cache = private_folder(cache_folder())
    pending.sort(key=lambda job: -job.cost)  # no worker is then left with a long clip at the end
    outcomes = {}
    with _executor(len(pending), backbone) as (executor, wrap):
        futures = {
            executor.submit(wrap(partial(_run, job, cache, code, code_digest(code)))): job for job in pending
        }
        for future in progress(as_completed(futures), len(futures), title):
            outcomes[futures[future].entry] = future.result()
    return {clip_id: why for clip_id, job in jobs.items() if (why := outcomes.get(job.entry))}


def loaded(backbone: Callable[..., Loaded], commit: str | None, *arguments: Any) -> Loaded:
    """A backbone, loaded once for each worker."""
    with _loading:
        model: Loaded = _load(backbone, commit, *arguments)
    return model


@lru_cache(maxsize=3)
def _load(backbone: Any, _commit: str | None, *arguments: Any) -> Any:
    return backbone(*arguments)


def _run(job: Job, cache: Path, code: Code, digest: str) -> str | None:
    for path in (cache, *job.needs):
        if not path.exists():
            raise UserError(
                f"The worker on {socket.gethostname()} cannot see {path}. The corpus, the cache and the "
                "models must be at the same paths for every worker, and stay there during a run."
            )
    if code_digest(code) != digest:
        raise UserError(f"The worker on {socket.gethostname()} runs other code than this study. Restart it.")
    try:
        get_or_compute(job.entry, job.compute)
    except BrokenClip as error:
        return str(error)
    return None


Task = Callable[[], str | None]


@contextmanager
def _executor(tasks: int, backbone: bool) -> Iterator[tuple[Executor, Callable[[Task], Task]]]:
    """An executor, and what prepares a task for its workers."""
    if address := scheduler():
        with _cluster(address) as executor:
            yield executor, _self_contained
    else:
        workers, threads = share_cores(tasks, accelerated=backbone)
        with local_pool(workers) as executor:
            yield executor, lambda task: partial(with_threads, threads, task)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise UserError("CFNET_SCHEDULER needs Dask. Install it: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"CFNET_SCHEDULER: no Dask scheduler answers at {address}. Start it, or unset this."
        ) from None
    with client:
        if not client.nthreads():
            say(f"Waiting for workers to join {address}")
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise UserError(
                "Several workers died on one clip. Give them more memory, and run again."
            ) from None


def _self_contained(task: Task) -> Task:
    """Wrap a task so that neither the scheduler nor a worker needs this study on its import path."""
    payload, study = pickle.dumps(task), str(project_root())

    def clip() -> Any:
        import sys

        if study not in sys.path:
            sys.path.insert(0, study)
        try:
            return pickle.loads(payload)()
        except ModuleNotFoundError as error:
            raise OSError(
                f"A worker lacks {error.name}: it must see {study}, and have its packages"
            ) from None

    return clip
