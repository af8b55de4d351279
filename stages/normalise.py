"""Work out each clip's means, by which its speaker's features are centred when they are loaded."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.model.clip_means import sum_speakers


def main(params: Params, tables: Tables) -> None:
    sum_speakers(tables, params.normalise)


if __name__ == "__main__":
    run_stage(main)
