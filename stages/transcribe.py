"""Run Whisper on the clips that have no transcript, settle each clip's language, and time every word."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.extractors.words import Words
from cfnet.runtime.runner import extract


def main(params: Params, tables: Tables) -> None:
    extract(Words, params, tables)


if __name__ == "__main__":
    run_stage(main)
