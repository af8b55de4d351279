"""What `predict` is given, as clips."""

from collections.abc import Sequence
from pathlib import Path

from ..base.errors import UserError, listed
from ..corpus import clips_table
from ..corpus.clip import Clip
from ..corpus.layouts import read_corpus, recordings_in


def gather_clips(
    paths: Sequence[Path], speaker: str | None, transcript: str | None, prompt: str | None
) -> list[Clip]:
    """Read recordings, folders and tables. A recording is its own speaker, unless one is named."""
    problems: list[str] = []
    clips = [clip for path in dict.fromkeys(paths) for clip in _clips_of(path.expanduser(), problems)]
    if problems:
        raise UserError(listed(f"Mend these in {', '.join(map(str, paths))}:", problems))
    if not clips:
        raise UserError("Name at least one recording, folder or clips.csv.")
    if transcript and len(clips) != 1:
        raise UserError(f"--transcript is for one clip, not {len(clips)}. Give each its own in a clips.csv.")
    for clip in clips:
        clip.speaker = (speaker or "").strip() or clip.speaker
        clip.prompt = (prompt or "").strip() or clip.prompt
        if transcript and transcript.strip():
            clip.transcript, clip.chunks = transcript.strip(), []
    return clips


def _clips_of(path: Path, problems: list[str]) -> list[Clip]:
    if not path.is_dir():
        is_table = path.suffix.lower() in (".csv", ".xlsx")
        return clips_table.read(path, problems) if is_table else [_recording(path)]
    clips = read_corpus(path, problems)
    if clips is None:
        clips = list(map(_recording, recordings_in(path)))
    if not clips and not problems:
        raise UserError(f"{path} holds no recordings and no clips.csv. Name a folder that does.")
    return clips


def _recording(path: Path) -> Clip:
    name = path.as_posix()
    return Clip(where=name, clip_id=name, speaker=name, folder=path.absolute().parent, path=path.name)
