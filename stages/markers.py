"""Count hedging words, and measure pauses, speech rate and audio level."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.extractors.markers import Markers
from cfnet.runtime.runner import extract


def main(params: Params, tables: Tables) -> None:
    extract(Markers, params, tables)


if __name__ == "__main__":
    run_stage(main)
