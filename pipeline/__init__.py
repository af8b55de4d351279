"""Recognise ambivalence and hesitancy in recorded answers, with CF-Net."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .app.api import predict

__all__ = ["predict"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that a stage or `--help` pays for nothing that it does not need."""
    if name != "predict":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .app.api import predict

    return predict
