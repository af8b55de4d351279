"""A copy of a clip that browsers can play, for recordings that they cannot."""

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
FPS, LONG_SIDE, BLOCK_SECONDS = 25, 640, 20


def plays_in_browser(clip: Media) -> bool:
    """Tell whether a browser, given the recording itself, plays what the model saw and heard."""
    with open_recording(clip.file) as container:
        streams = filter(None, (default_stream(container, "video"), default_stream(container, "audio")))
        known = all(stream.codec_context.codec.canonical_name in BROWSER_CODECS for stream in streams)
        seekable = bool(container.duration) and abs(clock_origin(container)) < 0.1
        one_voice = len(audio_tracks(container)) <= 1 and not clip.has_chosen_voice
        return known and seekable and one_voice and clip.file.suffix.lower() in BROWSER_SUFFIXES


def write_preview(path: Path, clip: Media) -> None:
    """Write an MP4 of the span, whose clock starts at the span's start."""
    decoder = Decoder(clip.file)
    with open_recording(clip.file) as source:
        has_video = default_stream(source, "video") is not None
    first = next(decoder.frames(clip.start, clip.end, 1 / FPS), None) if has_video else None
    with av.open(str(path), "w", "mp4") as container:
        tracks = []
        if first:
            video: Any = container.add_stream("libx264", FPS, {"preset": "veryfast"})
            scale = min(1, LONG_SIDE / max(first[1].shape))
            video.height, video.width = (2 * round(side * scale / 2) for side in first[1].shape[:2])
            tracks.append((video, _pictures(decoder, clip, video)))
        if clip.has_audio:
            audio = container.add_stream("aac", SAMPLE_RATE, layout="mono")
            tracks.append((audio, _sounds(Decoder.of_voice(clip), clip, audio)))
        for _, stream, frame in merge(*(frames for _, frames in tracks), key=lambda each: each[0]):
            container.mux(stream.encode(frame))
        for stream, _ in tracks:
            container.mux(stream.encode(None))


def _pictures(decoder: Decoder, clip: Media, stream: Any) -> Any:
    last = -1
    for time, image in decoder.frames(clip.start, clip.end, 1 / FPS):
        frame = av.VideoFrame.from_ndarray(
            cv2.resize(image, (stream.width, stream.height)).astype(np.uint8), format="rgb24"
        )
        frame.pts = last = max(last + 1, int((time - clip.start) * FPS + 0.1))
        yield time, stream, frame


def _sounds(decoder: Decoder, clip: Media, stream: Any) -> Any:
    for start in np.arange(clip.start, clip.end, BLOCK_SECONDS):
        first, samples = decoder.samples(start, min(start + BLOCK_SECONDS, clip.end))
        if len(block := np.pad(samples, (round((first - start) * SAMPLE_RATE), 0))):
            frame = av.AudioFrame.from_ndarray(block[None], format="fltp", layout="mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, round((start - clip.start) * SAMPLE_RATE)
            yield start, stream, frame
