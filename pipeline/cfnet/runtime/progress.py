"""Progress with time left, on a terminal and in a log."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

QUIET_SECONDS = 2  # quick work shows no bar
LOG_INTERVAL_SECONDS = 15
OF_SECONDS = "{l_bar}{bar}| {n:.0f}/{total:.0f} s of media [{elapsed}<{remaining}]"


def progress[Item](items: Iterable[Item], total: int, title: str, unit: str = "clip") -> Iterable[Item]:
    return tqdm(items, title, total, unit=unit, **_pace())


def progress_bar(total: float, title: str, of_seconds: bool) -> Any:
    """Give a bar to `update`, with seconds of media or else with clips."""
    if of_seconds:  # a sum of them in another order may come out a little higher
        return tqdm(desc=title, total=total + 1e-6, bar_format=OF_SECONDS, **_pace())
    return tqdm(desc=title, total=total, unit="clip", **_pace())


def _pace() -> dict[str, Any]:
    interval = 0.2 if sys.stderr.isatty() else LOG_INTERVAL_SECONDS
    return {"delay": QUIET_SECONDS, "mininterval": interval, "maxinterval": 60, "smoothing": 0}
