"""What a command is given, as clips."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..base.errors import UserError, listed
from ..base.files import digest_of
from ..base.params import CodesParams, Params
from ..base.paths import expanded
from ..corpus import clips_table
from ..corpus.clip import Clip, Interview
from ..corpus.groups import lookalike_speakers
from ..corpus.interviews.table import read_turns
from ..corpus.layouts import read_corpus, read_table, recordings_in
from ..corpus.manifest import Manifest
from ..corpus.rows import files_in
from ..corpus.transcript_files import words_in
from ..extractors.backbones.pinning import transcriber_asked_for
from ..formats.spreadsheet import NO_TEXT
from .interviews import in_turns, own_params


@dataclass(frozen=True)
class Options:
    """What is said of all the clips, as typed. It overrides their tables."""

    speaker: str | None = None
    transcript: str | None = None
    prompt: str | None = None
    language: str | None = None
    region: str | None = None
    audio: str | None = None
    turns: str | None = None
    participant: str | None = None


def gather_clips(paths: Sequence[Path], options: Options) -> list[Clip]:
    """Read recordings, folders and tables. A recording is its own speaker, unless one is named."""
    problems: list[str] = []
    codes = own_params().codes
    clips = [clip for path in dict.fromkeys(paths) for clip in _clips_of(path.expanduser(), problems, codes)]
    if not options.speaker:
        problems += lookalike_speakers([clip for clip in clips if clip.typed])
    if problems:
        raise UserError(listed(f"Mend these in {', '.join(map(str, paths))}:", problems))
    if not clips:
        raise UserError("Name at least one recording, folder or clips.csv.")
    values = _values(options)
    turns, participant = values.pop("turns", ""), values.pop("participant", "")
    if turns or participant:
        clips = [_as_interview(clips, turns, participant, codes)]
    if "transcript" in values:
        if any(clip.interview for clip in clips):
            raise UserError("--transcript is for one person's words. Name an interview's in --turns.")
        if len(clips) != 1:
            raise UserError(
                f"--transcript is for one clip, not {len(clips)}. Give each its own in a clips.csv."
            )
        values["chunks"] = []
    if "audio" in values and values["audio"].path:
        if len({clip.file for clip in clips}) != 1:
            raise UserError("A file in --audio is for one recording. Give each its own in a clips.csv.")
        values["audio"] = values["audio"]._replace(
            path=str(Path(values["audio"].path).expanduser().absolute())
        )
    return [replace(clip, **values) for clip in clips]


def manifest_of(paths: list[Path], params: Params) -> Manifest:
    """Read a table and cut its interviews, for a command that has no trained model."""
    rows, whisper = gather_clips(paths, Options()), transcriber_asked_for(params.transcribe)
    clips, cut = in_turns(rows, params, params.turns, params.codes, whisper, check=False)
    manifest = Manifest(clips, params.data.use_video, cut)
    broken = [
        f"{clip.where}: {clip.path} {each.failure}"
        for clip, each in zip(clips, manifest.media, strict=True)
        if each.failure
    ]
    if problems := manifest.unusable_files() or broken + manifest.problems():
        raise UserError(listed(f"Mend these in {', '.join(map(str, paths))}:", problems))
    return manifest


def secret_of(paths: Sequence[Path], purpose: str) -> str:
    """Name a study for a browser's storage, so that a page made again from its table finds the same work."""
    folders = (path.expanduser().resolve() for path in paths)
    return digest_of(purpose, sorted(str(path if path.is_dir() else path.parent) for path in folders))


def _as_interview(clips: list[Clip], turns: str, participant: str, codes: CodesParams) -> Clip:
    clip = clips[0]
    if len(clips) > 1 or clip.typed or not clip.path:
        raise UserError("--turns and --participant are for one recording. For more, write an interviews.csv.")
    files = files_in(
        ";".join(str(expanded(each.strip())) for each in turns.split(";") if each), Path(), "--turns"
    )
    return replace(
        clip,
        interview=Interview(clip.clip_id, read_turns(files, Path(clip.path).stem, codes), participant, []),
    )


def _values(options: Options) -> dict[str, Any]:
    """Read the options that were given, as the columns of the same names are read."""
    values, parsers = {}, clips_table.PARSERS | {"transcript": partial(words_in, folder=Path())}
    for name, typed in asdict(options).items():
        text = (typed or "").strip()
        if text and not (name == "transcript" and text in NO_TEXT):
            try:
                values[name] = parsers.get(name, str)(text)
            except ValueError as error:
                raise UserError(f"--{name} is {text!r}; {error}.") from None
    return values


def _clips_of(path: Path, problems: list[str], codes: CodesParams) -> list[Clip]:
    if not path.is_dir():
        is_table = path.suffix.lower() in (".csv", ".xlsx")
        return read_table(path, problems, codes) if is_table else [_recording(path)]
    clips = read_corpus(path, problems, codes)
    if clips is None:
        clips = list(map(_recording, recordings_in(path)))
    if not clips and not problems:
        raise UserError(f"{path} holds no recordings and no clips.csv. Name a folder that does.")
    return clips


def _recording(path: Path) -> Clip:
    name = path.as_posix()
    return Clip(where=name, clip_id=name, speaker=name, folder=path.absolute().parent, path=path.name)
