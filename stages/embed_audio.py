"""Embed each clip's sound."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.extractors.audio import Audio
from cfnet.runtime.runner import extract


def main(params: Params, tables: Tables) -> None:
    extract(Audio, params, tables)


if __name__ == "__main__":
    run_stage(main)
