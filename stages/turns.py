"""Find who speaks when, in the interviews whose transcripts do not say."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.provenance import read_backbone
from cfnet.base.tables import Tables
from cfnet.corpus.interviews.found import write_found
from cfnet.corpus.study import Study
from cfnet.extractors.turns.finding import find_turns


def main(params: Params, tables: Tables) -> None:
    study = Study(params)
    found = find_turns(study.rows, params, params.turns, read_backbone(tables.backbone("transcribe")))
    write_found(tables.turns, study.rows, found, study.digests().turns)


if __name__ == "__main__":
    run_stage(main)
