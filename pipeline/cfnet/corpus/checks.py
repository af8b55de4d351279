"""Faults of a whole corpus, found before any long work."""

from collections.abc import Sequence
from typing import Any

from ..base.errors import UserError, listed
from ..base.params import Params, TrainParams
from ..base.paths import SAMPLE, from_study
from ..base.tables import Media
from .clip import Clip
from .manifest import Manifest


def check_manifest(manifest: Manifest, params: Params) -> None:
    """Refuse a corpus that no run could end well on. Labels are judged once every interview is cut."""
    check_sample_folder(manifest.clips, manifest.media)
    failures = {clip.clip_id: clip.failure for clip in manifest.media if clip.failure}
    check_failures(failures, len(manifest.clips), params.data.max_failed)
    labelled = [(clip.split, clip.label) for clip in manifest.clips if clip.label is not None]
    if labelled and not any(clip.interview for clip in manifest.clips):
        check_trainable(labelled, params.train)


def check_failures(failures: dict[str, str], clips: int, max_failed: float) -> None:
    if len(failures) > max_failed * clips + 1e-9 or len(failures) == clips:
        heading = (
            f"{len(failures)} of {clips} clips failed, past data.max_failed ({max_failed:.0%}). "
            "Mend or remove them, or raise that param:"
        )
        raise UserError(listed(heading, [f"{clip_id}: {why}" for clip_id, why in failures.items()]))


def check_trainable(labelled: Sequence[tuple[Any, Any]], params: TrainParams) -> None:
    """Refuse clips that a model cannot learn from. `labelled` holds each one's (split, label)."""
    fitted = {int(label) for split, label in labelled if split in params.fit_on}
    if len(fitted) < 2:
        found = f"all have label {fitted.pop()}" if fitted else "there are none"
        raise UserError(
            f"Training needs labelled clips of both classes in {', '.join(params.fit_on)}, but {found}. "
            "Mend the corpus's label and split columns, or change train.fit_on or data.split_seed."
        )
    if params.folds == 1 and params.stop_on not in {"none", *(split for split, _ in labelled)}:
        raise UserError(
            f"train.stop_on is {params.stop_on}, but the corpus has no labelled clip in that split. "
            "Move some speakers there, or set train.stop_on to none."
        )


def check_sample_folder(clips: Sequence[Clip], media: Sequence[Media]) -> None:
    """Refuse real people in the sample's table, which is the one that git tracks."""
    folder, sample = from_study(SAMPLE), SAMPLE.as_posix()
    for clip, recording in zip(clips, media, strict=True):
        if clip.folder == folder and not (recording.synthetic or recording.failure):
            raise UserError(
                f"{clip.where}: {clip.clip_id} is not synthetic, and git tracks {sample}/clips.csv. "
                f"Keep your own clips in another folder, name it in data.root, and `git restore {sample}`."
            )
