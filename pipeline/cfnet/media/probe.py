"""What a recording holds, remembered by its size and modification time."""

import json
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

lazy import av

from ..base.errors import BrokenClip
from ..base.files import write_json
from ..runtime.digests import memo_of, recording_digest
lazy from .container import audio_tracks, clock_origin, default_stream, open_recording

MAX_HOURS = 4
MAX_PIXELS = 8192 * 4320
BARE_STREAMS = ("mp3", "aac", "ac3", "eac3")
SAMPLE_TAG = "cfnet synthetic sample"
PROBE_VERSION = 2
INSPECTING = threading.Lock()  # threads would trade the interpreter at each packet, which is far slower


@dataclass(frozen=True)
class Recording:
    digest: str | None = None
    duration: float = 0.0
    has_video: bool = False
    has_audio: bool = False
    channels: list[int] = field(default_factory=list)  # how many, in each audio track
    default_track: int = 1
    synthetic: bool = False
    warning: str | None = None
    failure: str | None = None
    refusal: str | None = None


def probe(path: Path) -> Recording:
    """Describe a recording. One that cannot be used has a `failure` or a `refusal`, and no digest."""
    try:
        memo = memo_of(path, PROBE_VERSION)
        with suppress(OSError, ValueError, TypeError):
            return Recording(**json.loads(memo.read_bytes()))
        with INSPECTING:
            recording = _inspect(path)
        if recording.refusal:
            return recording
        recording = replace(recording, digest=recording_digest(path))
    except BrokenClip as error:
        return Recording(failure=str(error))
    except OSError as error:
        return Recording(failure=f"cannot be opened ({error.strerror}); restore it or mend its permissions")
    write_json(memo, asdict(recording))
    return recording


def _inspect(path: Path) -> Recording:
    """Time the packets themselves: headers give no duration, or a wrong one, too often."""
    with open_recording(path) as container:
        video, audio = default_stream(container, "video"), default_stream(container, "audio")
        if (codec := video and video.codec_context) and codec.width * codec.height > MAX_PIXELS:
            return Recording(refusal=f"is {codec.width}x{codec.height}, past the limit of 8K; scale it down")
        streams = [stream for stream in (video, audio) if stream]
        origin, duration, seen = clock_origin(container), 0.0, set()
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in container.demux(streams) if streams else ():
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is None or not (packet.stream and packet.time_base and packet.size):
                    continue
                seen.add(packet.stream.type)
                duration = max(duration, (stamp + (packet.duration or 0)) * float(packet.time_base) - origin)
                if duration > MAX_HOURS * 3600 + 1:
                    return Recording(
                        refusal=f"is longer than the limit of {MAX_HOURS} hours; cut it in parts"
                    )
        if duration <= 0:
            raise BrokenClip("holds no video or audio; copy or export it again")
        declared = (container.duration or 0) / av.time_base
        short = declared - origin > duration * 1.02 + 0.5 and not _length_is_a_guess(container)
        tracks = audio_tracks(container)
        return Recording(
            duration=round(duration, 6),
            has_video="video" in seen,
            has_audio="audio" in seen,
            channels=[track.codec_context.layout.nb_channels for track in tracks],
            default_track=tracks.index(audio) + 1 if audio else 1,
            synthetic=container.metadata.get("comment") == SAMPLE_TAG,
            warning=f"cut short: holds {duration:.1f} s of the {declared:.1f} s declared" if short else None,
        )


def _length_is_a_guess(container: Any) -> bool:
    """Tell whether FFmpeg found no length in the header, and divided the size by the first bit rate."""
    bit_rate = sum(stream.codec_context.bit_rate or 0 for stream in audio_tracks(container))
    guess = 8 * container.size / bit_rate if bit_rate else 0
    return container.format.name in BARE_STREAMS and container.duration / 1e6 <= guess * 1.01
