"""Opening a recording: its default streams and its clock, which starts at 0 as in a player."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import av
from av.container import InputContainer
from av.stream import Disposition

from ..base.errors import BrokenClip


@contextmanager
def open_recording(path: Path) -> Iterator[InputContainer]:
    try:
        # Local files only: a playlist saved under a video's name must not reach the network.
        options = {"protocol_whitelist": "file"}
        with av.open(str(path.absolute()), options=options) as container:
            yield container
    except av.FFmpegError as error:
        raise BrokenClip(f"cannot be read ({error.strerror}); copy or export it again") from None


def default_stream(container: InputContainer, kind: Literal["video", "audio"]) -> Any:
    """Choose the stream that a player would, or None. Cover art is not video."""
    streams = [
        stream
        for stream in container.streams
        if stream.type == kind and stream.codec_context and not stream.disposition & Disposition.attached_pic
    ]
    best = container.streams.best(kind)  # decides between several that are all marked as the default
    return max(
        streams, key=lambda each: (bool(each.disposition & Disposition.default), each is best), default=None
    )


def audio_tracks(container: InputContainer) -> list[Any]:
    """List the audio streams, which users count from 1."""
    return [stream for stream in container.streams.audio if stream.codec_context]


def clock_origin(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base
