"""Settings of Python and torch that make a process start, work and end sooner."""

import atexit
import gc
import os

OBJECTS_BETWEEN_COLLECTIONS = 100_000


def tune_process() -> None:
    """Call this before torch is imported, and only in a process that is cfnet's own."""
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # large tensors then cost a fifth of the page faults
    # torch and transformers are a million objects, which Python would search for cycles again and again.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
