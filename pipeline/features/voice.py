"""A clip's audio level, and the stretches in which something sounds."""

from functools import partial
from pathlib import Path

from ..base.tables import SPANS, Media, write_rows
from .cache import DECODING, entry_path
from .jobs import Job

CODE = (*DECODING, "media/loudness", "features/voice")


def voice_job(clip: Media) -> Job:
    return Job(entry_path(str(clip.digest), "voice", CODE), partial(_measure, clip.file, clip), (clip.file,))


def _measure(file: Path, clip: Media, entry: Path) -> None:
    import numpy as np
    import pyarrow as pa

    from ..media.decode import Decoder
    from ..media.loudness import HOP_SECONDS, decibels, envelope, sounding

    power = envelope(Decoder(file), clip.start, clip.end)
    edges = clip.start + HOP_SECONDS * np.flatnonzero(np.diff(sounding(power), prepend=False, append=False))
    stretches = [{"start": start, "end": end} for start, end in edges.reshape(-1, 2).tolist()]
    write_rows(
        entry, pa.schema(SPANS.value_type), stretches, level_db=round(float(decibels(power.mean())), 1)
    )
