"""Embed each transcript."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.extractors.text import Text
from cfnet.runtime.runner import extract


def main(params: Params, tables: Tables) -> None:
    extract(Text, params, tables)


if __name__ == "__main__":
    run_stage(main)
