"""What a recording holds, remembered by its size and modification time."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ..base.errors import BrokenClip
from ..base.files import digest_of, file_digest, write_json
from ..base.machine import cache_folder

MAX_HOURS = 4
MAX_PIXELS = 8192 * 4320
SAMPLE_TAG = "cfnet synthetic sample"
PROBE_VERSION = 1


@dataclass(frozen=True)
class Recording:
    digest: str | None = None
    duration: float = 0.0
    has_video: bool = False
    has_audio: bool = False
    synthetic: bool = False
    warning: str | None = None
    failure: str | None = None
    refusal: str | None = None


def probes_folder() -> Path:
    return cache_folder() / "recordings"


def probe(path: Path) -> Recording:
    """Describe a recording. One that cannot be used has a `failure` or a `refusal`, and no digest."""
    try:
        stat = path.stat()
        memo = probes_folder() / digest_of(PROBE_VERSION, str(path.resolve()), stat.st_size, stat.st_mtime_ns)
        with suppress(OSError, ValueError, TypeError):
            return Recording(**json.loads(memo.read_bytes()))
        recording = _inspect(path)
        if recording.refusal:
            return recording
        recording = replace(recording, digest=file_digest(path))
    except BrokenClip as error:
        return Recording(failure=str(error))
    except OSError as error:
        return Recording(failure=f"cannot be opened ({error.strerror}); restore it or mend its permissions")
    write_json(memo, asdict(recording))
    return recording


def _inspect(path: Path) -> Recording:
    """Time the packets themselves: headers give no duration, or a wrong one, too often."""
    import av  # only here, since an unchanged corpus is never opened

    from .container import clock_origin, default_stream, open_recording

    with open_recording(path) as container:
        video, audio = default_stream(container, "video"), default_stream(container, "audio")
        if video and video.width * video.height > MAX_PIXELS:
            return Recording(refusal=f"is {video.width}x{video.height}, past the limit of 8K; scale it down")
        streams = [stream for stream in (video, audio) if stream]
        origin, duration, seen = clock_origin(container), 0.0, set()
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in container.demux(streams) if streams else ():
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is None or not packet.time_base or not packet.size:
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
        short = declared - origin > duration * 1.02 + 0.5
        return Recording(
            duration=round(duration, 6),
            has_video="video" in seen,
            has_audio="audio" in seen,
            synthetic=container.metadata.get("comment") == SAMPLE_TAG,
            warning=f"cut short: holds {duration:.1f} s of the {declared:.1f} s declared" if short else None,
        )
