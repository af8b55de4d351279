"""What a page plays for each session: the recording itself or a preview, with the outline of its sound."""

import base64
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ...base.errors import BrokenClip
from ...base.files import atomic
from ...base.paths import relative_url
from ...base.tables import Media, Row
from ...corpus.layouts import PREVIEW_SUFFIX
from ...media.probe import probe
from ...runtime.progress import progress
from ...runtime.workers import local_workers, share_cores
from ..export_folder import ExportFolder
lazy from ...media.decode import Decoder
lazy from ...media.peaks import peaks_of
lazy from ...media.preview import plays_in_browser, write_preview

WORTH_WORKERS_SECONDS = 3600  # of recordings


@dataclass(frozen=True)
class Playback:
    media: Media  # the span to play, and whose voice
    preview: Path  # where a copy goes, if one is needed


def playbacks(groups: list[list[Media]], out: ExportFolder) -> list[Row]:
    """Describe what plays each group of clips, which share a recording and a voice."""
    planned: dict[str, Playback] = {}  # two participants of one interview share theirs
    names, taken = [], set()
    for clips in groups:
        first = clips[0]
        media = _whole(clips) if first.path and not first.failure else None
        names.append(repr(media))
        if media and names[-1] not in planned:
            stem = out.recording_stems[first.clip_id]
            stem = out.clip_stems[first.clip_id] if stem in taken else stem
            taken.add(stem)
            planned[names[-1]] = Playback(media, out.folder / (stem + PREVIEW_SUFFIX))
    described = dict(zip(planned, _prepare_all(list(planned.values()), out.folder), strict=True))
    return [described.get(name, {}) for name in names]


def as_bytes(values: np.ndarray) -> str:
    """Pack values from 0 to 1, a byte each."""
    return base64.b64encode(np.ceil(255 * values).astype(np.uint8).tobytes()).decode()


def _whole(clips: list[Media]) -> Media:
    """Give all of an interview, with everybody's voice; or the span of some clips, with their speaker's."""
    first, recording = clips[0], probe(clips[0].file)
    media = Media("", first.folder, first.path, 0.0, recording.duration, has_audio=first.has_audio)
    if not first.interview:
        media = replace(media, start=min(each.start for each in clips), end=max(each.end for each in clips))
    elif recording.has_audio:
        return replace(media, interview="whole")
    voice = {name: getattr(first, name) for name in ("audio_path", "track", "channel", "audio_delay")}
    return replace(media, **voice)


def _prepare_all(planned: list[Playback], folder: Path) -> list[Row]:
    tasks = [partial(_prepare, each, folder) for each in planned]
    is_long = sum(each.media.duration for each in planned) > WORTH_WORKERS_SECONDS
    workers, threads = share_cores(len(tasks), accelerated=False) if is_long else (1, 1)
    if workers == 1:
        return [task() for task in progress(tasks, len(tasks), "waveforms", "recording")]
    with local_workers(workers, threads) as submit:
        futures = list(map(submit, tasks))
        return [each.result() for each in progress(futures, len(tasks), "waveforms", "recording")]


def _prepare(playback: Playback, folder: Path) -> Row:
    media, recording = playback.media, probe(playback.media.file)
    file, offset = media.file, 0.0
    try:
        if not plays_in_browser(media):
            voices = [Decoder.of_voice(media)] if media.has_audio else []
            if media.interview:
                voices = [Decoder(file, track) for track in range(1, len(recording.channels) + 1)]
            with atomic(playback.preview) as partial_file:
                write_preview(partial_file, media, voices)
            file, offset = playback.preview, media.start
        peaks = peaks_of(file, media.start - offset, media.end - offset)
    except BrokenClip as error:
        return {"failure": f"{media.path} {error}"}
    return {
        "source": relative_url(file, folder),
        "offset": offset,
        "start": media.start,
        "end": media.end,
        "hasVideo": recording.has_video,
        "peaks": as_bytes(peaks),
    }
