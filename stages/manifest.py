"""Read the corpus, check it and the params, and write the three manifest tables."""

from cfnet.app.stage import run_stage
from cfnet.base.errors import say
from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.corpus.checks import check_failures, check_sample_folder, check_trainable
from cfnet.corpus.manifest import read_study
from cfnet.corpus.splits import moved_speakers


def main(params: Params, tables: Tables) -> None:
    manifest = read_study(params.data)
    check_sample_folder(manifest.clips, manifest.media)
    failures = {clip.clip_id: clip.failure for clip in manifest.media if clip.failure}
    check_failures(failures, len(manifest.clips), params.data.max_failed)
    labelled = [(clip.split, clip.label) for clip in manifest.clips if clip.label is not None]
    if labelled:
        check_trainable(labelled, params.train)
    manifest.write(tables)
    speakers = {clip.speaker for clip in manifest.clips}
    say(f"{len(manifest.clips)} clips of {len(speakers)} speakers, {len(labelled)} labelled")
    if own := manifest.own_columns():
        say(f"Kept only for breakdowns: {', '.join(own)}")
    if manifest.is_drawn and (moves := moved_speakers(manifest.clips, params.data)):
        say(moves)
    for clip_id, why in failures.items():
        say(f"left out: {clip_id} {why}")


if __name__ == "__main__":
    run_stage(main)
