"""Progress with time left, on a terminal and in a log."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
QUIET_SECONDS = 2  # quick work shows no bar
LOG_INTERVAL_SECONDS = 15


def progress(items: Iterable[Item], total: int, title: str, unit: str = "clip") -> Iterable[Item]:
    interval = 0.2 if sys.stderr.isatty() else LOG_INTERVAL_SECONDS
    return tqdm(
        items, title, total, unit=unit, delay=QUIET_SECONDS, mininterval=interval, maxinterval=60, smoothing=0
    )
