"""Where a study keeps its files. dvc.yaml names the same paths."""

from pathlib import Path

from pipeline.base.params import Params, load_params
from pipeline.base.tables import Tables

TABLES = Tables(Path("data"))
SAMPLE = "data/sample"
MODEL = Path("models/cfnet")
REPORTS = Path("reports")


def params() -> Params:
    return load_params(Path("params.yaml"))
