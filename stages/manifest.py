"""Read the corpus, check it and the params, and write the three manifest tables."""

from pipeline.base.errors import plain_errors, say
from pipeline.corpus.checks import check_failures, check_sample_folder, check_trainable
from pipeline.corpus.manifest import read_study

from .common import SAMPLE, TABLES, params


@plain_errors()
def main() -> None:
    settings = params()
    manifest = read_study(settings.data)
    check_sample_folder(manifest.clips, manifest.media, SAMPLE)
    failures = {clip.clip_id: clip.failure for clip in manifest.media if clip.failure}
    check_failures(failures, len(manifest.clips), settings.data.max_failed)
    if labelled := [(clip.split, clip.label) for clip in manifest.clips if clip.label is not None]:
        check_trainable(labelled, settings.train)
    manifest.write(TABLES)
    speakers = {clip.speaker for clip in manifest.clips}
    say(f"{len(manifest.clips)} clips of {len(speakers)} speakers, {len(labelled)} labelled")
    if own := dict.fromkeys(name for clip in manifest.clips for name in clip.extra):
        say(f"Kept only for breakdowns: {', '.join(own)}")
    for clip_id, why in failures.items():
        say(f"left out: {clip_id} {why}")


if __name__ == "__main__":
    main()
