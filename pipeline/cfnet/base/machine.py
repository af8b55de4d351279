"""Settings that belong to the machine, not the experiment. They come from the environment."""

import os
import re
from pathlib import Path

from .errors import UserError
from .paths import from_study


def cache_folder() -> Path:
    return from_study(os.environ.get("CFNET_CACHE") or "data/cache")


def scheduler() -> str | None:
    return os.environ.get("CFNET_SCHEDULER") or None


def device_name() -> str | None:
    name = os.environ.get("CFNET_DEVICE", "").strip().lower()
    if name and not re.fullmatch(r"cpu|mps|cuda(:\d+)?", name):
        raise UserError(f"CFNET_DEVICE is {name!r}. Set it to cpu, cuda, cuda:N or mps, or unset it.")
    return name or None


def worker_limit() -> int | None:
    typed = os.environ.get("CFNET_WORKERS", "").strip()
    if typed and not (typed.isdecimal() and int(typed) > 0):
        raise UserError(f"CFNET_WORKERS is {typed!r}. Set it to a whole number from 1, or unset it.")
    return int(typed) if typed else None


def check_environment() -> None:
    """Fail on a mistyped setting now, before any long work."""
    device_name()
    worker_limit()
