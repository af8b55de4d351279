"""Frames and samples of a span, chosen by timestamp."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import av
import numpy as np

from .container import clock_origin, default_stream, open_recording

SAMPLE_RATE = 16_000
# Some containers seek past their target, so each try starts earlier. The last reads through.
SEEK_BACK_SECONDS = (0.0, 2.0, 16.0, 128.0, math.inf)
AUDIO_WARM_UP_SECONDS = 0.3  # audio decoders and resamplers need some past to settle
AUDIO_DRIFT_SECONDS = 0.05
EARLY_SECONDS = 1e-3  # timestamps are often rounded to milliseconds


class Decoder:
    """Reads one recording, skipping damaged packets and counting them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged = 0

    @property
    def warning(self) -> str | None:
        return "damaged: parts of it do not decode" if self.damaged else None

    def frames(self, start: float, end: float, step: float) -> Iterator[tuple[float, np.ndarray]]:
        """Yield the first frame in each `step` seconds of the span: upright, undistorted uint8 RGB."""
        due = 0
        for time, frame, stream in self._decoded("video", start):
            if time + EARLY_SECONDS >= end:
                return
            slot = math.floor((time + EARLY_SECONDS - start) / step)
            if slot >= due:
                due = slot + 1
                width = round(frame.width * (stream.sample_aspect_ratio or 1))
                image = frame.to_ndarray(width=width, height=frame.height, format="rgb24")
                yield max(time, start), np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))

    def samples(self, start: float, end: float) -> tuple[float, np.ndarray]:
        """Give the time of the span's first sample, and its mono samples. Gaps hold silence."""
        samples = np.zeros(round((end - start) * SAMPLE_RATE), np.float32)
        first, last = len(samples), 0
        for time, block in self._resampled(start - AUDIO_WARM_UP_SECONDS):
            at = round((time - start) * SAMPLE_RATE)
            if at >= len(samples):
                break
            low, high = max(at, 0), min(at + len(block), len(samples))
            if low < high:
                samples[low:high] = block[low - at : high - at]
                first, last = min(first, low), max(last, high)
        return start + first / SAMPLE_RATE, np.nan_to_num(samples[first:last], posinf=0, neginf=0)

    def _resampled(self, start: float) -> Iterator[tuple[float, np.ndarray]]:
        """Yield timed blocks of samples. The resampler starts afresh at a gap or a change of format."""
        resampler, layout, clock, expected = None, None, 0.0, 0.0
        for time, frame, _ in chain(self._decoded("audio", start), [(math.inf, None, None)]):
            now = frame and (frame.format.name, frame.layout.name, frame.sample_rate)
            restart = now != layout or abs(time - expected) > AUDIO_DRIFT_SECONDS
            if restart and resampler:
                for block in resampler.resample(None):
                    yield clock, _mono(block)
                    clock += block.samples / SAMPLE_RATE
            if frame is None:
                return
            if restart or resampler is None:
                resampler, layout = av.AudioResampler("flt", rate=SAMPLE_RATE), now
                clock = expected = time
            expected += frame.samples / frame.sample_rate
            frame.pts = None
            for block in resampler.resample(frame):
                yield clock, _mono(block)
                clock += block.samples / SAMPLE_RATE

    def _decoded(self, kind: Literal["video", "audio"], start: float) -> Iterator[tuple[float, Any, Any]]:
        """Yield (time, frame, stream) from a keyframe at or before `start`."""
        for back in SEEK_BACK_SECONDS:
            with open_recording(self.path) as container:
                stream, origin = default_stream(container, kind), clock_origin(container)
                stream.codec_context.thread_count = 1  # the cores are shared out by clip
                ready = start - back <= 0
                if not ready:
                    try:
                        container.seek(int((start - back + origin) / stream.time_base), stream=stream)
                    except av.FFmpegError:
                        continue
                time = 0.0
                for frame in self._packets_decoded(container, stream, origin + start):
                    if frame.time is not None:
                        time = frame.time - origin
                    if not ready and time > start + EARLY_SECONDS:
                        break
                    ready = ready or (frame.time is not None and (kind == "audio" or frame.key_frame))
                    if ready:
                        yield time, frame, stream
                    if kind == "audio":
                        time += frame.samples / frame.sample_rate
                if ready:
                    return

    def _packets_decoded(self, container: Any, stream: Any, counted_from: float) -> Iterator[Any]:
        with suppress(av.InvalidDataError, av.EOFError):  # a file cut short; the manifest flags it
            for packet in container.demux(stream):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    if (packet.pts or 0) * stream.time_base > counted_from + AUDIO_WARM_UP_SECONDS:
                        self.damaged += 1


def _mono(block: av.AudioFrame) -> np.ndarray:
    mono: np.ndarray = block.to_ndarray().reshape(block.samples, -1).mean(axis=1)
    return mono
