"""Embed each face crop."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.extractors.visual import Visual
from cfnet.runtime.runner import extract


def main(params: Params, tables: Tables) -> None:
    extract(Visual, params, tables)


if __name__ == "__main__":
    run_stage(main)
