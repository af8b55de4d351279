"""Frames and samples of a span, chosen by timestamp."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from ..base.tables import EVERY_TRACK, Media
from .container import audio_tracks, clock_origin, default_stream, open_recording
from .picture import glimpse_of, picture_of

SAMPLE_RATE = 16_000
# Some containers seek past their target, so each try starts earlier. The last reads through.
SEEK_BACK_SECONDS = (0.0, 2.0, 16.0, 128.0, math.inf)
AUDIO_WARM_UP_SECONDS = 0.3  # audio decoders and resamplers need some past to settle
AUDIO_DRIFT_SECONDS = 0.05
EARLY_SECONDS = 1e-3  # timestamps are often rounded to milliseconds
BLOCK_SECONDS = 64
OPPOSED = -0.5  # the correlation below which a channel counts as wired the wrong way round


class Decoder:
    """Reads one recording, skipping damaged packets and counting them. Tracks and channels count from 1."""

    def __init__(
        self, path: Path, track: int | None = None, channel: int | None = None, delay: float = 0.0
    ) -> None:
        """The file's sound starts `delay` seconds into the clock that is asked for."""
        self.path, self.track, self.channel, self.delay = path, track, channel, delay
        self.muted: list[list[float]] = []
        self.damaged = 0

    @classmethod
    def of_voice(cls, clip: Media) -> Decoder:
        decoder = cls(clip.sound_file, clip.track, clip.channel, clip.audio_delay)
        decoder.muted = clip.muted or []
        return decoder

    @property
    def warning(self) -> str | None:
        return "damaged: parts of it do not decode" if self.damaged else None

    def frames(self, start: float, end: float, step: float) -> Iterator[tuple[float, np.ndarray]]:
        """Yield the first frame in each `step` seconds of the span: upright, undistorted uint8 RGB."""
        for time, _, image in self._sampled(start, end, step):
            if image is not None:
                yield time, image

    def frames_and_glimpses(
        self, start: float, end: float, step: float
    ) -> Iterator[tuple[float, np.ndarray, list[np.ndarray]]]:
        """Yield `frames`, each with a small copy of every frame from the sampled one before to itself."""
        glimpses, reformatter = [], VideoReformatter()
        for time, frame, image in self._sampled(start, end, step):
            glimpses.append(glimpse_of(frame, reformatter))
            if image is not None:
                yield time, image, glimpses
                glimpses = glimpses[-1:]

    def _sampled(
        self, start: float, end: float, step: float
    ) -> Iterator[tuple[float, Any, np.ndarray | None]]:
        """Yield every frame of the span, with its picture if it is the first of its step."""
        due, reformatter = 0, VideoReformatter()
        for time, frame, stream in self._decoded("video", start):
            if time + EARLY_SECONDS >= end:
                return
            slot = math.floor((time + EARLY_SECONDS - start) / step)
            if slot >= due:
                due = slot + 1
                yield max(time, start), frame, picture_of(frame, stream.sample_aspect_ratio or 1, reformatter)
            elif due:
                yield time, frame, None

    def samples(self, start: float, end: float) -> tuple[float, np.ndarray]:
        """Give the time of the span's first sample, and its mono samples. Gaps hold silence."""
        first, channels = self.channels(start, end)
        if self.channel:
            return first, np.ascontiguousarray(channels[:, min(self.channel, channels.shape[1]) - 1])
        return first, _mixed(channels)

    def channels(self, start: float, end: float) -> tuple[float, np.ndarray]:
        """Give the time of the span's first sample, and all of them as [sample, channel]."""
        if self.track == EVERY_TRACK:
            return start, self._tracks_as_channels(start, end)
        samples = np.zeros((round((end - start) * SAMPLE_RATE), 1), np.float32)
        first, last = len(samples), 0
        for time, block in self._resampled(start - self.delay - AUDIO_WARM_UP_SECONDS):
            at = round((time + self.delay - start) * SAMPLE_RATE)
            if at >= len(samples):
                break
            low, high = max(at, 0), min(at + len(block), len(samples))
            if low < high:
                width = max(samples.shape[1], block.shape[1])  # it may change midway
                samples = _widened(samples, width)
                samples[low:high] = _widened(block[low - at : high - at], width)
                first, last = min(first, low), max(last, high)
        for span in self.muted:
            samples[slice(*(max(0, round((time - start) * SAMPLE_RATE)) for time in span))] = 0
        return start + first / SAMPLE_RATE, np.nan_to_num(samples[first:last], posinf=0, neginf=0)

    def blocks(self, start: float, end: float, mixed: bool = True) -> Iterator[tuple[float, np.ndarray]]:
        """Yield a long span's `samples`, or else its `channels`, a part at a time."""
        read = self.samples if mixed else self.channels
        for low in np.arange(start, end, BLOCK_SECONDS).tolist():
            yield read(low, min(low + BLOCK_SECONDS, end))

    def _tracks_as_channels(self, start: float, end: float) -> np.ndarray:
        with open_recording(self.path) as container:
            count = len(audio_tracks(container))
        samples = np.zeros((round((end - start) * SAMPLE_RATE), count), np.float32)
        for column in range(count):
            decoder = Decoder(self.path, column + 1, delay=self.delay)
            decoder.muted = self.muted
            first, own = decoder.samples(start, end)
            at = round((first - start) * SAMPLE_RATE)
            samples[at : at + len(own), column] = own
            self.damaged += decoder.damaged
        return samples

    def _resampled(self, start: float) -> Iterator[tuple[float, np.ndarray]]:
        """Yield timed blocks of [sample, channel]. The resampler starts afresh at a gap or a new format."""
        resampler, layout, clock, expected = None, None, 0.0, 0.0
        for time, frame, _ in chain(self._decoded("audio", start), [(math.inf, None, None)]):
            now = frame and (frame.format.name, frame.layout.name, frame.sample_rate)
            restart = now != layout or abs(time - expected) > AUDIO_DRIFT_SECONDS
            if restart and resampler:
                for block in resampler.resample(None):
                    yield clock, block.to_ndarray().reshape(block.samples, -1)
                    clock += block.samples / SAMPLE_RATE
            if frame is None:
                return
            if restart or resampler is None:
                resampler, layout = av.AudioResampler("flt", rate=SAMPLE_RATE), now
                clock = expected = time
            expected += frame.samples / frame.sample_rate
            frame.pts = None
            for block in resampler.resample(frame):
                yield clock, block.to_ndarray().reshape(block.samples, -1)
                clock += block.samples / SAMPLE_RATE

    def _decoded(self, kind: Literal["video", "audio"], start: float) -> Iterator[tuple[float, Any, Any]]:
        """Yield (time, frame, stream) from a keyframe at or before `start`."""
        for back in SEEK_BACK_SECONDS:
            with open_recording(self.path) as container:
                stream, origin = default_stream(container, kind), clock_origin(container)
                if kind == "audio" and self.track:
                    stream = audio_tracks(container)[self.track - 1]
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


def _widened(samples: np.ndarray, width: int) -> np.ndarray:
    """Repeat the channels until there are `width` of them."""
    return samples if samples.shape[1] == width else samples[:, np.arange(width) % samples.shape[1]]


def _mixed(channels: np.ndarray) -> np.ndarray:
    """Average the channels, first turning over any that would cancel the loudest."""
    if channels.shape[1] == 1:
        return channels[:, 0]
    products = (channels.T @ channels).astype(float)
    energy = products.diagonal()
    loudest = energy.argmax()
    signs = np.where(products[loudest] < OPPOSED * np.sqrt(energy * energy[loudest]), -1, 1)
    return np.asarray(channels @ (signs * signs[0] / len(signs)).astype(np.float32))
