"""A copy of a recording that browsers can play, where they cannot play it, or would play the wrong sound."""

from collections.abc import Iterator
from heapq import merge
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from ..base.tables import Media
from .container import audio_tracks, clock_origin, default_stream, open_recording
from .decode import SAMPLE_RATE, Decoder

# Not .mp3, whose length and places a browser only guesses.
BROWSER_SUFFIXES = {".mp4", ".m4a", ".m4v", ".webm", ".ogg", ".opus", ".wav", ".flac"}
BROWSER_CODECS = {"h264", "vp8", "vp9", "av1", "aac", "mp3", "opus", "vorbis", "flac", "pcm_s16le"}
BROWSER_PIXELS = {"yuv420p", "yuvj420p"}
FPS, LONG_SIDE, BLOCK_SECONDS = 25, 640, 20
Packets = Iterator[tuple[float, list[Any]]]  # with the time that they belong at


def plays_in_browser(clip: Media) -> bool:
    """Tell whether a browser, given the recording itself, plays what the model saw and heard."""
    with open_recording(clip.file) as container:
        streams = filter(None, (default_stream(container, "video"), default_stream(container, "audio")))
        known = all(map(_is_known, streams))
        seekable = bool(container.duration) and abs(clock_origin(container)) < 0.1
        one_voice = len(audio_tracks(container)) <= 1 and not clip.has_chosen_voice
        return known and seekable and one_voice and clip.file.suffix.lower() in BROWSER_SUFFIXES


def _is_known(stream: Any) -> bool:
    codec = stream.codec_context
    is_plain = stream.type == "audio" or codec.pix_fmt in BROWSER_PIXELS
    return is_plain and codec.codec.canonical_name in BROWSER_CODECS


def write_preview(path: Path, clip: Media, voices: list[Decoder]) -> None:
    """Write an MP4 of the span, with these voices mixed. Its clock starts at the span's start."""
    with open_recording(clip.file) as source, av.open(str(path), "w", "mp4") as container:
        video, tracks = default_stream(source, "video"), []
        if video and not clip.start and _can_be_copied(clip.file):
            stream = container.add_stream_from_template(video)
            tracks.append(_copied(source.demux(video), clock_origin(source), clip.end, stream))
        elif video and (first := next(Decoder(clip.file).frames(clip.start, clip.end, 1 / FPS), None)):
            small: Any = container.add_stream("libx264", FPS, {"preset": "veryfast"})
            scale = min(1, LONG_SIDE / max(first[1].shape))
            codec = small.codec_context
            codec.height, codec.width = (2 * round(side * scale / 2) for side in first[1].shape[:2])
            tracks.append(_pictures(clip, small))
        if voices:
            audio = container.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono")
            tracks.append(_sounds(voices, clip, audio))
        for _, packets in merge(*tracks, key=lambda each: each[0]):
            container.mux(packets)


def _can_be_copied(file: Path) -> bool:
    """Tell whether the pictures can go into an MP4 as they are, which spares minutes for each hour."""
    with open_recording(file) as container:
        video = default_stream(container, "video")
        if video.codec_context.codec.canonical_name != "h264" or not _is_known(video):
            return False
        try:
            packets = [(each.pts, each.dts, each.is_corrupt) for each in container.demux(video) if each.size]
        except av.FFmpegError:
            return False
        order = [dts for _, dts, _ in packets if dts is not None]
        is_timed = all(pts is not None and not is_corrupt for pts, _, is_corrupt in packets)
        return bool(order) and is_timed and order == sorted(set(order)) and "avi" not in container.format.name


def _copied(packets: Iterator[Any], origin: float, end: float, stream: Any) -> Packets:
    for packet in packets:
        if not packet.size:
            continue
        shift = round(origin / packet.time_base)
        packet.pts, packet.dts = packet.pts - shift, None if packet.dts is None else packet.dts - shift
        if (time := float((packet.dts or 0) * packet.time_base)) >= end:
            return
        packet.stream = stream
        yield time, [packet]


def _pictures(clip: Media, stream: Any) -> Packets:
    last, codec = -1, stream.codec_context
    for time, image in Decoder(clip.file).frames(clip.start, clip.end, 1 / FPS):
        frame = av.VideoFrame.from_ndarray(
            cv2.resize(image, (codec.width, codec.height)).astype(np.uint8), format="rgb24"
        )
        frame.pts = last = max(last + 1, int((time - clip.start) * FPS + 0.1))
        yield time, stream.encode(frame)
    yield clip.end, stream.encode(None)


def _sounds(voices: list[Decoder], clip: Media, stream: Any) -> Packets:
    for start in np.arange(clip.start, clip.end, BLOCK_SECONDS).tolist():
        end = min(start + BLOCK_SECONDS, clip.end)
        block = np.zeros(round((end - start) * SAMPLE_RATE), np.float32)
        for voice in voices:
            first, samples = voice.samples(start, end)
            at = round((first - start) * SAMPLE_RATE)
            block[at : at + len(samples)] += samples
        if len(block):
            frame = av.AudioFrame.from_ndarray(block.clip(-1, 1)[None], format="fltp", layout="mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, round((start - clip.start) * SAMPLE_RATE)
            yield start, stream.encode(frame)
    yield clip.end, stream.encode(None)
