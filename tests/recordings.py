"""Making recordings with known content."""

from fractions import Fraction

import av
import numpy as np

from cfnet.media.decode import SAMPLE_RATE, Decoder

from .imports import ROOT

SAMPLE = ROOT / "data/sample"


def write_video(
    path,
    frames,
    fps=24,
    sound=None,
    codec="libx264",
    rotation=0,
    aspect=None,
    times=None,
    flips=None,
    **options,
):
    with av.open(str(path), "w") as container:
        video = container.add_stream(codec, fps, options)
        video.codec_context.height, video.codec_context.width = frames[0].shape[:2]
        video.codec_context.gop_size, video.codec_context.bit_rate = 30, 2_000_000
        if rotation or flips:
            video.set_display_rotation(rotation, **flips or {})
        if aspect:
            video.codec_context.sample_aspect_ratio = aspect
        if times is not None:
            video.codec_context.time_base = Fraction(1, 1000)
        if sound is not None:
            audio = container.add_stream("mp2" if "mpeg" in codec else "aac", 32_000, layout="mono")
            container.mux([*audio.encode(_sound_frame(sound)), *audio.encode(None)])
        for number, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame.pts = number if times is None else round(times[number] * 1000)
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
    return path


def write_audio(path, sound, codec="flac"):
    with av.open(str(path), "w") as container:
        audio = container.add_stream(codec, SAMPLE_RATE, layout="mono")
        container.mux([*audio.encode(_sound_frame(sound)), *audio.encode(None)])
    return path


def write_tracks(path, *tracks):
    """Each track is a sound, or a pair of them. The same tracks give the same bytes, and so are cached."""
    with av.open(str(path), "w", container_options={"fflags": "bitexact"}) as container:
        frames = list(map(_sound_frame, tracks))
        streams = [container.add_stream("flac", SAMPLE_RATE, layout=frame.layout) for frame in frames]
        for stream, frame in zip(streams, frames, strict=True):
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def _sound_frame(sound):
    channels = np.atleast_2d(sound).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=("mono", "stereo")[len(channels) - 1])
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    return frame


def noise(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, round(seconds * SAMPLE_RATE))


def music(seconds):
    """A tune with vibrato and overtones, over chords."""
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    notes = np.random.default_rng(0).choice([0, 2, 4, 7, 9, 12], round(3 * seconds) + 1)[
        (3 * time).astype(int)
    ]
    phase = 2 * np.pi * np.cumsum(262 * 2 ** (notes / 12) * (1 + 0.01 * np.sin(35 * time))) / SAMPLE_RATE
    tune = sum(np.sin(n * phase) / n for n in range(1, 8)) * np.exp(-2 * (3 * time % 1))
    return 0.15 * tune + 0.05 * sum(np.sin(2 * np.pi * hertz * time) for hertz in (131, 165, 196))


def spoken(name="01_exercise", seconds=None):
    """The sample's synthesised speech, padded with silence to `seconds`."""
    sound = sound_of(SAMPLE / f"synthetic_{name}.mp4")
    return np.pad(sound, (0, round(seconds * SAMPLE_RATE) - len(sound))) if seconds else sound


def sound_of(path):
    return Decoder(path).samples(0, 120)[1]


def frames_of(path, step=1e-3):
    return [image for _, image in Decoder(path).frames(0, 120, step)]


def drawn_face(speaker=1):
    """A 160 by 130 portrait."""
    image = frames_of(SAMPLE / f"synthetic_{speaker:02}_food.mp4", step=60)[0]
    columns = np.flatnonzero(np.abs(image[100].astype(int) - image[0, 0]).sum(axis=1) > 60)
    middle = (columns[0] + columns[-1]) // 2
    return image[40:200, middle - 65 : middle + 65]


def scene(*placed, size=(300, 640)):
    """A grey frame with each (picture, left, top) on it."""
    frame = np.full((*size, 3), 150, np.uint8)
    for picture, left, top in placed:
        frame[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return frame
