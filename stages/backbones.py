"""Pin what the stages below run on: the library's code, plug-ins, and the pretrained models."""

from cfnet.app.stage import run_stage
from cfnet.app.stage_versions import write_stage_versions
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.extractors.backbones.pinning import pin_backbones


def main(params: Params, tables: Tables) -> None:
    write_stage_versions(tables, params)
    pin_backbones(tables.recordings, params)


if __name__ == "__main__":
    run_stage(main)
