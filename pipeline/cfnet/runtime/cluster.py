"""Workers on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..base.errors import UserError, say
from ..base.paths import LIBRARY
from ..base.version import PACKAGE
from .workers import Submit

CONNECT_SECONDS = 10


@contextmanager
def cluster_workers(address: str, digest: str) -> Iterator[Submit]:
    """Yield a function that submits a task. `digest` names the code that the tasks need."""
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
        executor = client.get_executor(pure=False)
        try:
            yield lambda task: executor.submit(_with_this_library(task, digest))
        except KilledWorker:
            raise UserError(
                "Several workers died on one clip. Give them more memory, and run again."
            ) from None


def _with_this_library(task: Callable[[], Any], digest: str) -> Callable[[], Any]:
    """Wrap a task so that a worker runs it with this run's cfnet, and the scheduler needs none.

    A worker outlives runs. It may hold the code of an earlier one, or of a snapshot that is gone.
    """
    payload = pickle.dumps(task)
    source_root = str(PACKAGE.parent) if PACKAGE.match(LIBRARY.as_posix()) else None

    def clip() -> Any:
        import importlib
        import sys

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
