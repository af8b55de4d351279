"""The table of markers: each clip's hedging words, pauses, speech rate and audio level."""

from pathlib import Path

import pyarrow as pa

from ..base.provenance import Provenance, read_added_words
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
from ..runtime.extractor import Extractor, Job
from .hesitancy import MARKERS, Hedges, timing_markers
from .speech import Speech

MARKERS_TABLE = pa.schema(
    {"clip_id": TEXT} | dict.fromkeys((*MARKERS, "level_db"), NUMBER) | {"speech": SPANS}
)


class Markers(Speech, Extractor[None, Row]):
    """Counts the markers from when somebody speaks in each clip, and from its words."""

    stage = "markers"
    reads = ("transcribe",)

    def jobs(self, tables: Tables) -> list[Job[None]]:
        return [self.job(clip, None) for clip in read_media(tables.media) if clip.has_audio]

    def write_table(self, tables: Tables, entries: dict[str, Path], provenance: Provenance) -> None:
        provenance.added_words = read_added_words(tables.added_words)
        hedges, rows = Hedges(provenance.added_words), []
        for clip, transcript in read_spoken_clips(tables.media, tables.transcripts):
            row: Row = {"clip_id": clip.clip_id, "seconds": clip.duration or None}
            row |= hedges.markers(transcript.text, transcript.language)
            stretches = transcript.chunks  # timed words stand in for sound that is missing
            if clip.clip_id in entries:
                (sound,) = read_rows(entries[clip.clip_id])
                stretches, row["level_db"] = sound["stretches"], sound["level_db"]
            row["speech"] = stretches
            rows.append(row | timing_markers(stretches, row["words"]))
        write_rows(tables.markers, MARKERS_TABLE, rows, **provenance.model_dump())
