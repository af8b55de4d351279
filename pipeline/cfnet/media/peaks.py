"""The outline of a recording's sound, for a page to draw."""

from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from .container import clock_origin, default_stream, open_recording

PER_SECOND = 20
BLOCK_SECONDS = 10
LOUD_PERCENTILE = 99.5  # so that one bang does not flatten the rest


def peaks_of(path: Path, start: float, end: float) -> np.ndarray:
    """Give the highest sample of each moment of a span, from 0 to 1.

    The sound is not resampled, as `Decoder` would, since that takes longer than decoding it.
    """
    peaks = np.zeros(max(1, round((end - start) * PER_SECOND)), np.float32)
    with open_recording(path) as container, suppress(av.FFmpegError):  # a damaged file is drawn up to there
        stream, origin = default_stream(container, "audio"), clock_origin(container)
        if stream is None:
            return peaks
        if start > BLOCK_SECONDS:
            container.seek(int((origin + start - 1) / stream.time_base), stream=stream)
        waiting, time = av.AudioFifo(), 0.0
        for frame in container.decode(stream):
            if not waiting.samples:
                time = (frame.time or 0) - origin - start
            frame.pts = None
            waiting.write(frame)
            seconds = waiting.samples / frame.sample_rate
            if time + seconds >= end - start:
                break
            if seconds >= BLOCK_SECONDS:
                _add(peaks, time, waiting)
        _add(peaks, time, waiting)
    loud = np.percentile(peaks, LOUD_PERCENTILE) or peaks.max()
    return np.minimum(peaks / loud, 1) if loud else peaks


def _add(peaks: np.ndarray, time: float, waiting: av.AudioFifo) -> None:
    if not (waiting.samples and (block := waiting.read())):
        return
    samples = np.nan_to_num(block.to_ndarray())
    channels = samples if block.format.is_planar else samples.reshape(block.samples, -1).T
    firsts = np.arange(0, block.samples, block.sample_rate // PER_SECOND)
    highest = np.maximum.reduceat(channels, firsts, axis=1).max(axis=0)
    places = np.floor((time + firsts / block.sample_rate) * PER_SECOND + 0.5).astype(int)
    inside = (places >= 0) & (places < len(peaks))
    np.maximum.at(peaks, places[inside], highest[inside])
