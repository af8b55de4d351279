"""Recognise ambivalence and hesitancy in recorded answers, with CF-Net."""

from .base.version import __version__
lazy from .app.api import predict
lazy from .app.study.matching import check_stages
lazy from .model.kinds import ModelKind

__all__ = ["ModelKind", "__version__", "check_stages", "predict"]
