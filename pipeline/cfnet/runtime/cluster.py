"""Workers on a Dask cluster."""

import logging
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import distributed

from ..base.errors import UserError, say
from ..base.paths import LIBRARY
from ..base.version import PACKAGE

CONNECT_SECONDS = 10
LEAST_MEMORY_LIMIT = 4e9  # Dask pauses a worker at 80% of its limit, and Whisper takes 2.5 GB


def results_from_cluster[T](address: str, digest: str, tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
    """Yield each task's result as it ends. `digest` names the code that the tasks need.

    Results are fetched by this thread alone: another would wait for ever once the client had closed.
    """
    with _connected(address) as client:
        futures = [client.submit(_with_this_library(task, digest), pure=False) for task in tasks]
        for future in distributed.as_completed(futures, loop=client.loop):
            yield future.result()


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Yield a client, and turn what goes wrong with the cluster into a message."""
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ImportError:
        raise UserError("CFNET_SCHEDULER needs Dask. Install it: pip install 'dask[distributed]'") from None
    except OSError, ValueError:
        raise UserError(
            f"CFNET_SCHEDULER: no Dask scheduler answers at {address}. Start it, or unset this."
        ) from None
    with client:
        try:
            _remark_on_workers(client, address)
            yield client
        except distributed.KilledWorker:
            raise UserError(
                "Several workers died on one clip. Give them more memory, and run again."
            ) from None
        except Exception as error:
            is_cut_off = isinstance(error, CancelledError | distributed.comm.CommClosedError)
            if client.status == "running" and not is_cut_off:
                raise
            logging.getLogger("distributed.client").disabled = True  # or its closing prints a traceback
            raise UserError(
                f"CFNET_SCHEDULER: the Dask scheduler at {address} was lost. Start it, and run again: "
                "finished clips are kept."
            ) from None


def _remark_on_workers(client: Any, address: str) -> None:
    if not client.nthreads():
        say(f"Waiting for workers to join {address}")
    limits = [worker["memory_limit"] for worker in client.scheduler_info(-1)["workers"].values()]
    if any(limit and limit < LEAST_MEMORY_LIMIT for limit in limits):
        say("Dask may pause or kill workers whose limit is under 4 GB. Start them with --memory-limit 0.")


def is_cluster_worker() -> bool:
    worker = sys.modules.get("distributed.worker")
    try:
        return bool(worker and worker.get_worker())
    except ValueError:
        return False


def _with_this_library(task: Callable[[], Any], digest: str) -> Callable[[], Any]:
    """Wrap a task so that a worker runs it with this run's cfnet, and the scheduler needs none.

    A worker outlives runs. It may hold the code of an earlier one, or of a snapshot that is gone.
    """
    payload = pickle.dumps(task)
    source_root = str(PACKAGE.parent) if PACKAGE.match(LIBRARY.as_posix()) else None

    def clip() -> Any:
        import importlib

        runner: Any = sys.modules.get("cfnet.runtime.runner")
        if runner and (runner.extraction_digest() != digest or not Path(runner.__file__).exists()):
            for name in [name for name in sys.modules if name.partition(".")[0] == "cfnet"]:
                del sys.modules[name]
            importlib.invalidate_caches()
        if source_root and sys.path[0] != source_root:
            sys.path.insert(0, source_root)
        try:
            return pickle.loads(payload)()
        except ModuleNotFoundError as error:
            raise OSError(f"A worker lacks {error.name}: it needs this study's Python environment") from None

    return clip
