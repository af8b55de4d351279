"""Embed each transcript."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.extractors.text import Text, require_readable_corpus
from cfnet.runtime.runner import extract


def main(params: Params, tables: Tables) -> None:
    require_readable_corpus(tables)
    extract(Text, params, tables)


if __name__ == "__main__":
    run_stage(main)
