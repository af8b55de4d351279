"""Worker processes on this machine, sharing out its cores."""

import os
import platform
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from typing import Any

lazy import loky
lazy import psutil

from ..base.errors import UserError
from ..base.machine import device_name, worker_limit
from .process import tune_process

Submit = Callable[[Callable[[], Any]], Future[Any]]
WORKER_BYTES = 2 * 2**30
WORKERS_PER_ACCELERATOR = 4  # enough to keep it fed while the others make their batches
IDLE_SECONDS = 120
WORTH_WORKERS_SECONDS = 6  # of one core's work. Workers take two or three to start
WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # glibc would hand each large activation back to the system, and fault it in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**26),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12",  # or loky takes a loaded model for a leak, and restarts its worker
}


def share_cores(tasks: int, accelerated: bool) -> tuple[int, int]:
    """Decide how many processes to run, and with how many threads each."""
    cores = loky.cpu_count()
    most = min(cores, max(1, psutil.virtual_memory().available // WORKER_BYTES))
    if accelerated and _has_accelerator():
        most = min(most, WORKERS_PER_ACCELERATOR)
    workers = min(tasks, worker_limit() or most)
    return workers, max(1, cores // workers)


def thread_count() -> int:
    """Decide how many cores this process works on, when it starts no workers."""
    return worker_limit() or loky.cpu_count()


def _has_accelerator() -> bool:
    """Guess, to save importing torch. This decides only the number of workers."""
    apple = sys.platform == "darwin" and platform.machine() == "arm64"
    return device_name() != "cpu" and (apple or shutil.which("nvidia-smi") is not None)


@contextmanager
def local_workers(workers: int, threads: int) -> Iterator[Submit]:
    """Yield a function that submits a task.

    The workers are spawned with this process's import path, keep their imports between uses, and need
    no `__main__` guard.
    """
    pool = loky.get_reusable_executor(
        workers,
        timeout=IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env=WORKER_ENVIRONMENT,
    )
    try:
        yield lambda task: pool.submit(_with_threads, threads, task)
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise UserError(
                "A worker process died, most likely for lack of memory. "
                "Set CFNET_WORKERS lower and run again: finished clips are kept."
            ) from None
        raise


def _with_threads(threads: int, task: Callable[[], Any]) -> Any:
    """Run a task in a worker, without importing torch for one that does not use it."""
    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(threads)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)
    return task()


def _start_worker(parent: int) -> None:
    tune_process()
    _follow_parent(parent)


def _follow_parent(pid: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it, even after kill -9."""

    def watch() -> None:
        try:
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
