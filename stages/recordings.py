"""Read the corpus's tables, probe its files, and report every mistake before any model is fetched."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.corpus.checks import check_manifest
from cfnet.corpus.study import Study


def main(params: Params, tables: Tables) -> None:
    study = Study(params)
    manifest = study.manifest()
    check_manifest(manifest, params)
    manifest.write(tables.recordings, digests=study.digests())


if __name__ == "__main__":
    run_stage(main)
