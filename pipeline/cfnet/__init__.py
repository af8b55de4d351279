"""Recognise ambivalence and hesitancy in recorded answers, with CF-Net."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .base.version import __version__

if TYPE_CHECKING:
    from .app.api import predict
    from .app.study.matching import check_stages
    from .model.kinds import ModelKind

__all__ = ["ModelKind", "__version__", "check_stages", "predict"]
_MODULES = {"predict": ".app.api", "check_stages": ".app.study.matching", "ModelKind": ".model.kinds"}


def __getattr__(name: str) -> Any:
    """Import a name on first use, so that a stage or `--help` pays for nothing that it does not need."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
