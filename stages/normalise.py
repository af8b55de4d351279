"""Sum each speaker's clip means, which are subtracted when features are loaded."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.model.speakers import sum_speakers


def main(params: Params, tables: Tables) -> None:
    sum_speakers(tables, params.normalise)


if __name__ == "__main__":
    run_stage(main)
