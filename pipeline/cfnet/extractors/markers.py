"""The table of markers: each clip's hedging words, pauses, speech rate and audio level."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..base.provenance import Provenance
from ..base.tables import (
    NUMBER,
    SPANS,
    TEXT,
    Row,
    Tables,
    read_media,
    read_rows,
    read_spoken_clips,
    write_rows,
)
from ..runtime.extractor import Extractor, Findings, Job
from .hesitancy import MARKERS, timing_markers, word_markers

SOUND = pa.schema({"level_db": NUMBER, "stretches": SPANS})
MARKERS_TABLE = pa.schema({"clip_id": TEXT} | dict.fromkeys((*MARKERS, "level_db"), NUMBER))


class Markers(Extractor[None, Row, Row]):
    """Caches when each clip sounds, and counts the markers from that and its words."""

    name = stage = "markers"
    version = 1  # it also stands for the word lists in hesitancy.py
    schema = SOUND

    def jobs(self, tables: Tables) -> list[Job[None]]:
        return [self.job(clip, None) for clip in read_media(tables.media) if clip.has_audio]

    def prepare(self, job: Job[None], findings: Findings) -> Iterator[Row]:
        from ..media.decode import Decoder
        from ..media.loudness import HOP_SECONDS, decibels, envelope, sounding

        power = envelope(Decoder(job.clip.file), job.clip.start, job.clip.end)
        changes = np.flatnonzero(np.diff(sounding(power), prepend=False, append=False))
        edges = (job.clip.start + HOP_SECONDS * changes).reshape(-1, 2)
        yield {
            "level_db": round(float(decibels(power.mean())), 1),
            "stretches": [{"start": start, "end": end} for start, end in edges.tolist()],
        }

    def finish(self, job: Job[None], results: Iterator[Row]) -> Iterator[pa.Table]:
        yield pa.Table.from_pylist(list(results), SOUND)

    def write_table(self, tables: Tables, entries: dict[str, Path], provenance: Provenance) -> None:
        rows = []
        for clip, transcript in read_spoken_clips(tables.media, tables.transcripts):
            row: Row = {"clip_id": clip.clip_id, "seconds": clip.duration or None}
            row |= word_markers(transcript.text)
            stretches = transcript.chunks  # timed words stand in for sound that is missing
            if clip.clip_id in entries:
                (sound,) = read_rows(entries[clip.clip_id])
                stretches, row["level_db"] = sound["stretches"], sound["level_db"]
            rows.append(row | timing_markers(stretches, row["words"]))
        write_rows(tables.markers, MARKERS_TABLE, rows, **provenance.model_dump())
