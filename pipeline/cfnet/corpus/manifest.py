"""Clips, checked against their recordings, to the tables of the manifest."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..base import tables as schemas
from ..base.errors import say
from ..base.files import digest_of, private_folder
from ..base.machine import cache_folder
from ..base.paths import portable
from ..base.sessions import write_sessions
from ..base.tables import Media, Tables, Transcript, identity, write_rows
from ..base.words import Chunk
from ..media.delay import delay_of
from ..media.probe import Recording, probe
from ..runtime.digests import clip_digest
from ..runtime.ledger import record_clips, record_names
from ..runtime.progress import progress
from .clip import Clip
from .groups import Stretch, Twins, find_twins, name_groups
from .judgements import Judgements, judged, key_of
from .sessions import Cut, Digests, sessions_of_clips

PROBING_THREADS = 4
SLACK_SECONDS = 0.5
UNEQUAL_SECONDS = 1.0


class Manifest:
    def __init__(self, clips: list[Clip], use_video: bool = True, cut: Cut | None = None) -> None:
        """`cut` holds the sessions of those clips that were cut from interviews."""
        self.clips, self.cut = clips, cut
        self._probed = probed = probe_all(clips)
        self.recordings = [probed[clip.file] for clip in clips]
        self.sounds = [probed[clip.sound_file] for clip in clips]
        folders = {folder: portable(folder) for folder in {clip.folder for clip in clips}}
        self.media: list[Media] = []
        said: Counter[str] = Counter()
        for clip, recording, sound in zip(clips, self.recordings, self.sounds, strict=True):
            if clip.path:
                media = _media(clip, recording, sound, folders[clip.folder], use_video)
            else:
                media = _words_alone(clip, said)
            self.media.append(replace(media, apart=clip.apart))
        self.twins = self._settle_groups()
        self.sessions = [*(cut.sessions if cut else ()), *sessions_of_clips(clips, self.media)]
        if cut:  # the clips are a whole corpus's, and not some that are listened to
            self._add_saved_codes()
        self.is_drawn = not any(clip.split for clip in clips)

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
        """List repeated ids, and times and voices that do not fit their recordings."""
        problems = []
        first_use: dict[str, Clip] = {}
        for clip, media, recording in zip(self.clips, self.media, self.recordings, strict=True):
            if (first := first_use.setdefault(clip.clip_id, clip)) is not clip:
                problems.append(
                    f"{clip.where}: the id {clip.clip_id!r} is also that of {first.where}; "
                    "remove one, give each its own clip_id, or name their coders in a column `coder`"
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
        for clip, recording, sound in zip(self.clips, self.recordings, self.sounds, strict=True):
            if recording.digest and (fault := _voice_fault(clip, sound)):
                problems.append(f"{clip.where}: audio {fault}")
        return problems

    def _settle_groups(self) -> Twins:
        """Give each clip its group, and return the pairs of clips that join speakers into one."""
        stretches = defaultdict(list)
        for clip, media, recording in zip(self.clips, self.media, self.recordings, strict=True):
            if recording.digest:
                stretches[recording.digest].append(Stretch(clip, media.start, media.end))
        twins = find_twins(stretches)
        name_groups(self.clips, twins)
        return twins

    def keys(self) -> dict[str, str]:
        """Give the key under which a page keeps each clip's codes, by clip id."""
        return {
            clip.clip_id: key_of(clip.speaker, media)
            for clip, media in zip(self.clips, self.media, strict=True)
        }

    def _add_saved_codes(self) -> None:
        tables = {id(clip.saved_codes): clip.saved_codes for clip in self.clips}
        if not (judgements := [each for own in tables.values() for each in own]):
            return
        found = Judgements(judgements, self.keys())
        self.sessions = judged(self.sessions, self.clips, found)
        if any(clip.interview for clip in self.clips):  # its turns are yet to be found
            return
        for note in found.notes_on_unplaced():
            say(note)

    def transcripts(self) -> list[Transcript]:
        numbers: dict[tuple[str, bool], int] = {}
        return [
            _transcript(clip, media, numbers.setdefault((clip.speaker, clip.apart), len(numbers)))
            for clip, media in zip(self.clips, self.media, strict=True)
        ]

    def identities(self) -> list[str]:
        return [identity(media, words) for media, words in zip(self.media, self.transcripts(), strict=True)]

    def record(self) -> None:
        """Tell the cache whose clips these are, before anything is stored of them."""
        identities = dict(zip((clip.clip_id for clip in self.clips), self.identities(), strict=True))
        record_clips((clip.speaker, identities[clip.clip_id], self._digests_of(clip)) for clip in self.clips)
        known = {
            clip.clip_id: (identities[clip.clip_id], self._probed[clip.file].digest) for clip in self.clips
        }
        names = self.cut.names if self.cut else {}
        record_names({name: {known[clip_id] for clip_id in own} for name, own in names.items()})

    def write(
        self, tables: Tables, usual_language: str | None = None, digests: Digests | None = None
    ) -> None:
        """Write the tables. `usual_language` is expected of the clips in place of their own commonest.

        `digests` stand for what interviews that are yet to be cut hold besides their words.
        """
        self.record()
        write_rows(tables.media, schemas.MEDIA, map(vars, self.media))
        transcripts = map(vars, self.transcripts())
        write_rows(
            tables.supplied_transcripts,
            schemas.TRANSCRIPTS,
            transcripts,
            usual_language=usual_language,
            digest=digests and digests.turns,
        )
        rows = []
        for clip in self.clips:
            rows.append(clip.extra | {name: getattr(clip, name) for name in schemas.LABELS.names})
        own = [
            pa.field(name, schemas.TEXT) for name in self.own_columns() if name not in schemas.LABELS.names
        ]
        write_rows(tables.labels, pa.schema([*schemas.LABELS, *own]), rows, **self._rules())
        write_sessions(tables.sessions, self.sessions, digest=digests and digests.codes)

    def _rules(self) -> dict[str, Any]:
        return {"turns": self.cut.rules.model_dump()} if self.cut and self.cut.sessions else {}

    def own_columns(self) -> list[str]:
        return list(dict.fromkeys(name for clip in self.clips for name in clip.extra))

    def _digests_of(self, clip: Clip) -> dict[Path, str]:
        files = filter(None, (clip.file, clip.sound_file))
        return {file: digest for file in files if (digest := self._probed[file].digest)}


def probe_all(clips: list[Clip]) -> dict[Path | None, Recording]:
    private_folder(cache_folder())
    files: list[Path] = list({file: None for clip in clips for file in (clip.file, clip.sound_file) if file})
    found: dict[Path | None, Recording] = {None: Recording()}
    pool = ThreadPoolExecutor(PROBING_THREADS)
    try:
        found.update(zip(files, progress(pool.map(probe, files), len(files), "recordings"), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
    return found


def _voice_fault(clip: Clip, sound: Recording) -> str | None:
    """Say why the voice that was asked for cannot be had."""
    path, track, channel = clip.audio
    name = path or clip.path
    if not any(clip.audio):
        return None
    if not (clip.sound_file and clip.sound_file.is_file()):
        return (
            f"names no file {name!r}; write a file's path, or track:2 or channel:1. "
            "If the column means something else, rename it"
        )
    if not sound.has_audio:
        return f"is in {name}, which {sound.failure or sound.refusal or 'has no sound; name another file'}"
    if track and track > len(sound.channels):
        return f"is track:{track}, but the last in {name} is track:{len(sound.channels)}"
    last = sound.channels[(track or sound.default_track) - 1]
    if channel and channel > last:
        return f"is channel:{channel}, but the last in {name} is channel:{last}"
    return None


def _words_alone(clip: Clip, said: Counter[str]) -> Media:
    """Describe a clip with no recording. It is known by what was said, wherever its row lies."""
    start = clip.start or 0.0
    end = clip.end or start
    content = digest_of(clip.speaker, clip.transcript, start, end, *filter(None, [clip.context]))
    said[content] += 1
    return Media(clip.clip_id, start=start, end=end, digest=digest_of(content, said[content]))


def _media(clip: Clip, recording: Recording, sound: Recording, folder: str, use_video: bool) -> Media:
    if recording.digest is None:
        return Media(clip.clip_id, folder, clip.path, failure=recording.failure or recording.refusal)
    start, end = clip.start or 0.0, min(clip.end or recording.duration, recording.duration)
    warning = clip.warning or recording.warning or sound.warning
    delay = None
    if clip.audio.path and clip.sound_file and clip.file and sound.has_audio and recording.has_audio:
        delay = delay_of(clip.sound_file, clip.file, (sound.duration, recording.duration))
    if delay is None and abs(sound.duration - recording.duration) > UNEQUAL_SECONDS:
        warning = (
            f"audio of another length: {sound.duration:.1f} s against the recording's "
            f"{recording.duration:.1f} s, and both are taken to start together"
        )
    if clip.end and clip.end > end + SLACK_SECONDS:
        warning = f"cut short: the recording ends at {end:.1f} s, before the clip's end"
    media = Media(
        clip_id=clip.clip_id,
        folder=folder,
        path=clip.path,
        start=start,
        end=end,
        region=clip.region,
        has_video=recording.has_video and use_video,
        has_audio=sound.has_audio,
        synthetic=recording.synthetic and sound.synthetic,
        warning=warning,
        audio_path=clip.audio.path,
        track=clip.audio.track,
        channel=clip.audio.channel,
        audio_delay=delay or 0.0,
        muted=[[float(start), float(end)] for start, end in clip.muted] or None,
        interview=clip.turn_of and digest_of(recording.digest, clip.turn_of),
    )
    return replace(media, digest=clip_digest(media)) if sound.digest else media


def _transcript(clip: Clip, media: Media, speaker_number: int) -> Transcript:
    chunks = [
        Chunk(start=min(chunk["start"], media.end), end=min(chunk["end"], media.end), text=chunk["text"])
        for chunk in clip.chunks
    ]
    origin = ("whisper" if clip.by_whisper else "supplied") if clip.transcript else None
    return Transcript(
        clip.clip_id, clip.transcript, origin, clip.language, chunks, [], speaker_number, clip.context
    )
