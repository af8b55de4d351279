"""Making recordings with known content."""

from fractions import Fraction

import av
import numpy as np

from cfnet.media.decode import SAMPLE_RATE, Decoder

from .imports import ROOT

SAMPLE = ROOT / "data/sample"


def write_video(
    path, frames, fps=24, sound=None, codec="libx264", rotation=0, aspect=None, times=None, **options
):
    with av.open(str(path), "w") as container:
        video = container.add_stream(codec, fps, options)
        video.height, video.width = frames[0].shape[:2]
        video.codec_context.gop_size, video.bit_rate = 30, 2_000_000
        if rotation:
            video.set_display_rotation(rotation)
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


def _sound_frame(sound):
    frame = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), format="fltp", layout="mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    return frame


def noise(seconds, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, round(seconds * SAMPLE_RATE))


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
