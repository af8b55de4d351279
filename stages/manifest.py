"""Cut interviews into turns, label them from their codes, and write the manifest's tables."""

import os

from cfnet.app.stage import run_stage
from cfnet.base.errors import say
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.corpus.checks import check_manifest
from cfnet.corpus.interviews.found import read_found
from cfnet.corpus.splits import moved_speakers
from cfnet.corpus.study import Study


def main(params: Params, tables: Tables) -> None:
    study = Study(params)
    has_interviews = any(row.interview for row in study.rows)
    manifest = study.manifest(read_found(tables.turns, study.digests().turns) if has_interviews else None)
    check_manifest(manifest, params)
    manifest.write(tables)
    if not has_interviews and "DVC_STAGE" not in os.environ:  # by hand, clips need no stage before this one
        manifest.write(tables.recordings)
    speakers = {clip.speaker for clip in manifest.clips}
    labelled = sum(clip.label is not None for clip in manifest.clips)
    say(f"{len(manifest.clips)} clips of {len(speakers)} speakers, {labelled} labelled")
    if own := manifest.own_columns():
        say(f"Kept only for breakdowns: {', '.join(own)}")
    if manifest.is_drawn and (moves := moved_speakers(manifest.clips, params.data)):
        say(moves)
    for clip in manifest.media:
        if clip.failure:
            say(f"left out: {clip.clip_id} {clip.failure}")


if __name__ == "__main__":
    run_stage(main)
