"""The table of markers: each clip's hedging words, pauses, speech rate and audio level."""

from collections.abc import Iterator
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
from ..runtime.extractor import Extractor, Findings, Job
from .hesitancy import MARKERS, Hedges, timing_markers

SOUND = pa.schema({"level_db": NUMBER, "stretches": SPANS})
MARKERS_TABLE = pa.schema(
    {"clip_id": TEXT} | dict.fromkeys((*MARKERS, "level_db"), NUMBER) | {"speech": SPANS}
)


class Markers(Extractor[None, Row, Row]):
    """Caches when somebody speaks in each clip, and counts the markers from that and its words."""

    name = stage = "markers"
    version = 3  # it also stands for the files in word_lists/
    schema = SOUND
    reads = ("transcribe",)

    def jobs(self, tables: Tables) -> list[Job[None]]:
        return [self.job(clip, None) for clip in read_media(tables.media) if clip.has_audio]

    def prepare(self, job: Job[None], findings: Findings) -> Iterator[Row]:
        from ..media.decode import Decoder
        from ..media.loudness import decibels, mixed_envelope, other_voices
        from ..media.speech import find_speech

        clip, decoder = job.clip, Decoder.of_voice(job.clip)
        if not clip.channel:
            findings.warning = other_voices(clip.sound_file, clip.track, clip.start, clip.end)
        power = mixed_envelope(decoder, clip.start, clip.end)
        yield {
            "level_db": round(float(decibels(power.sum() / max(1, len(power)))), 1),
            "stretches": [
                {"start": start, "end": end} for start, end in find_speech(decoder, clip.start, clip.end)
            ],
        }

    def finish(self, job: Job[None], results: Iterator[Row]) -> Iterator[pa.Table]:
        yield pa.Table.from_pylist(list(results), SOUND)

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
