"""Clips, checked against their recordings, to the three tables of the manifest."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa

from ..base import tables as schemas
from ..base.errors import UserError, listed
from ..base.files import digest_of, private_folder
from ..base.machine import cache_folder
from ..base.params import DataParams
from ..base.paths import from_study, portable
from ..base.tables import Chunk, Media, Tables, Transcript, identity, write_rows
from ..media.probe import Recording, probe
from ..runtime.ledger import record_owners
from ..runtime.progress import progress
from .clip import Clip
from .layouts import require_corpus
from .splits import find_twins, settle_splits

PROBING_THREADS = 4
SLACK_SECONDS = 0.5
UNLABELLED_PREFIX = "unlabelled/"  # for an id that the labelled corpus has too


class Manifest:
    def __init__(self, clips: list[Clip], use_video: bool = True) -> None:
        self.clips = clips
        self.recordings = _probe_all(clips)
        folders = {folder: portable(folder) for folder in {clip.folder for clip in clips}}
        self.media = [
            _media(clip, recording, folders[clip.folder], use_video)
            for clip, recording in zip(clips, self.recordings, strict=True)
        ]

    def unusable_files(self) -> list[str]:
        """List the files that stop a study. `predict` only names them, and goes on."""
        problems = []
        for clip, recording in zip(self.clips, self.recordings, strict=True):
            if recording.refusal:
                problems.append(f"{clip.where}: {clip.path} {recording.refusal}")
            elif clip.typed and clip.file and not clip.file.is_file():
                problems.append(
                    f"{clip.where}: there is no file {clip.path!r}; write its path relative to the table"
                )
        return problems

    def problems(self) -> list[str]:
        """List repeated ids, and times that do not fit their recordings."""
        problems = []
        first_use: dict[str, Clip] = {}
        for clip, media, recording in zip(self.clips, self.media, self.recordings, strict=True):
            if (first := first_use.setdefault(clip.clip_id, clip)) is not clip:
                problems.append(
                    f"{clip.where}: the id {clip.clip_id!r} is also that of {first.where}; "
                    "remove one, or give each its own clip_id"
                )
            if not (clip.typed and recording.digest):
                continue
            if media.start >= recording.duration:
                problems.append(
                    f"{clip.where}: start ({media.start:g} s) is past the end of {clip.path} "
                    f"({recording.duration:.1f} s); times are in seconds, or h:mm:ss"
                )
            elif any(end <= media.start or start >= media.end for start, end in clip.segments or ()):
                problems.append(
                    f"{clip.where}: a segment lies outside the clip; "
                    "count its times from the start of the recording"
                )
        return problems

    def settle_splits(self, seed: int) -> list[str]:
        spans = [
            (clip, recording.digest, media.start, media.end)
            for clip, media, recording in zip(self.clips, self.media, self.recordings, strict=True)
            if recording.digest
        ]
        return settle_splits(self.clips, find_twins(spans), seed)

    def transcripts(self) -> list[Transcript]:
        return [_transcript(clip, media) for clip, media in zip(self.clips, self.media, strict=True)]

    def identities(self) -> list[str]:
        return [identity(media, words) for media, words in zip(self.media, self.transcripts(), strict=True)]

    def write(self, tables: Tables) -> None:
        record_owners(zip([clip.speaker for clip in self.clips], self.identities(), strict=True))
        write_rows(tables.media, schemas.MEDIA, map(vars, self.media))
        write_rows(tables.supplied_transcripts, schemas.TRANSCRIPTS, map(asdict, self.transcripts()))
        rows = []
        for clip in self.clips:
            rows.append(clip.extra | {name: getattr(clip, name) for name in schemas.LABELS.names})
        own = [
            pa.field(name, schemas.TEXT) for name in self.own_columns() if name not in schemas.LABELS.names
        ]
        write_rows(tables.labels, pa.schema([*schemas.LABELS, *own]), rows)

    def own_columns(self) -> list[str]:
        return list(dict.fromkeys(name for clip in self.clips for name in clip.extra))


def read_study(params: DataParams) -> Manifest:
    """Read the corpus and the unlabelled folder, or raise one error that lists every problem in them."""
    problems: list[str] = []
    clips = require_corpus(from_study(params.root), "data.root", problems)
    if params.unlabelled:
        taken = {clip.clip_id for clip in clips}
        for clip in require_corpus(from_study(params.unlabelled), "data.unlabelled", problems):
            clip.label = clip.split = clip.certainty = clip.segments = None
            clip.where = f"{params.unlabelled}: {clip.where}"
            clip.clip_id = UNLABELLED_PREFIX + clip.clip_id if clip.clip_id in taken else clip.clip_id
            clips.append(clip)
    manifest = Manifest(clips, params.use_video)
    problems += manifest.unusable_files() + manifest.problems() + manifest.settle_splits(params.split_seed)
    if problems or not clips:
        raise UserError(listed(f"Mend these in {params.root}:", problems or ["it lists no clips"]))
    return manifest


def _probe_all(clips: list[Clip]) -> list[Recording]:
    private_folder(cache_folder())
    files: list[Path] = list(dict.fromkeys(clip.file for clip in clips if clip.file))
    found: dict[Path | None, Recording] = {None: Recording()}
    pool = ThreadPoolExecutor(PROBING_THREADS)
    try:
        found.update(zip(files, progress(pool.map(probe, files), len(files), "manifest"), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
    return [found[clip.file] for clip in clips]


def _media(clip: Clip, recording: Recording, folder: str, use_video: bool) -> Media:
    if clip.path is None:
        return Media(clip.clip_id)
    if recording.digest is None:
        return Media(clip.clip_id, folder, clip.path, failure=recording.failure or recording.refusal)
    start, end = clip.start or 0.0, min(clip.end or recording.duration, recording.duration)
    warning = recording.warning
    if clip.end and clip.end > end + SLACK_SECONDS:
        warning = f"cut short: the recording ends at {end:.1f} s, before the clip's end"
    return Media(
        clip_id=clip.clip_id,
        folder=folder,
        path=clip.path,
        start=start,
        end=end,
        region=clip.region,
        has_video=recording.has_video and use_video,
        has_audio=recording.has_audio,
        digest=digest_of(recording.digest, start, end, clip.region),
        synthetic=recording.synthetic,
        warning=warning,
    )


def _transcript(clip: Clip, media: Media) -> Transcript:
    chunks = [
        Chunk(start=min(chunk["start"], media.end), end=min(chunk["end"], media.end), text=chunk["text"])
        for chunk in clip.chunks
    ]
    return Transcript(
        clip.clip_id, clip.transcript, "supplied" if clip.transcript else None, clip.language, chunks
    )
