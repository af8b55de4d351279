"""Settings of Python and torch that make a process start, work and end sooner."""

import atexit
import gc
import os
import sys

OBJECTS_BETWEEN_COLLECTIONS = 100_000


def tune_process() -> None:
    """Call this before torch is imported, and only in a process that is cfnet's own."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # large tensors then cost a fifth of the page faults
    # torch and transformers are a million objects, which Python would search for cycles again and again.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_end_quickly)


def _end_quickly() -> None:
    """Skip the last search for cycles, and the list of uncollected objects that Triton would then print."""
    gc.freeze()
    if "triton" in sys.modules:
        sys.stderr.flush()
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
