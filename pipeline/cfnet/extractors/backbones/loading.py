"""Loading an encoder in a worker, once for all the clips that the worker gets."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...base.params import Pretrained
from ...base.plugins import Part

KEPT_PER_WORKER = 3
_loading = threading.Lock()


@dataclass(frozen=True)
class Loader:
    """All that a worker needs to build an encoder, which is `Class(folder, params, device)`."""

    part: Part
    folder: Path | None
    commit: str  # tells an edited folder from the one that is loaded already
    params: Pretrained

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.folder, self.part.root) if path]

    def load(self) -> Any:
        with _loading:
            return _build(self)


@lru_cache(maxsize=KEPT_PER_WORKER)
def _build(loader: Loader) -> Any:
    from ...runtime.device import choose_device

    return loader.part.build(folder=loader.folder, params=loader.params, device=choose_device())
