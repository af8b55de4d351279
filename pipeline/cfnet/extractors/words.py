"""Each clip's words: supplied ones as they are, and Whisper's for the clips that have none."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..base.params import ExtractionParams
from ..base.plugins import Part
from ..base.provenance import Backbone, Provenance
from ..base.tables import (
    TRANSCRIPTS,
    Chunk,
    Tables,
    read_rows,
    read_spoken_clips,
    read_transcripts,
    write_rows,
)
from ..runtime.extractor import Extractor, Findings, Job
from .backbones.hub import files_of
from .backbones.loading import Loader

WHISPER = Part("transcribe.model", "cfnet.extractors.backbones.whisper:Whisper")
WHISPER_SECONDS = 30
LEAST_SOUND_SECONDS = 0.1  # Whisper invents words for silence


@dataclass
class Hearing:
    """What the windows of one clip share."""

    start: float
    sounding: np.ndarray  # for each hop
    hop_seconds: float
    language: str | None  # the first window with words settles it for the rest

    def has_sound(self, start: float, end: float) -> bool:
        low, high = (round((time - self.start) / self.hop_seconds) for time in (start, end))
        return bool(self.sounding[low:high].sum() * self.hop_seconds >= LEAST_SOUND_SECONDS)


class Window(NamedTuple):
    hearing: Hearing
    first_sample: float  # its time
    end: float
    samples: np.ndarray


class Heard(NamedTuple):
    language: str | None
    chunks: list[Chunk]


class Words(Extractor[None, Window, Heard]):
    """Transcribes a clip, in windows that are cut at pauses."""

    name = stage = "transcribe"
    version = 1
    schema = TRANSCRIPTS
    has_backbone = True

    def __init__(self, params: ExtractionParams, backbone: Backbone | None) -> None:
        super().__init__(params, backbone)
        if backbone and backbone.commit:
            self.loader = Loader(WHISPER, files_of(backbone), backbone.commit, params.transcribe)

    @property
    def precision(self) -> str:
        return self.loader.load().precision

    def jobs(self, tables: Tables) -> list[Job[None]]:
        clips = read_spoken_clips(tables.media, tables.supplied_transcripts)
        return [self.job(clip, None) for clip, supplied in clips if clip.has_audio and not supplied.text]

    def needs(self, job: Job[None]) -> list[Path]:
        return [*super().needs(job), *self.loader.paths]

    def prepare(self, job: Job[None], findings: Findings) -> Iterator[Window]:
        from ..media.decode import Decoder
        from ..media.loudness import HOP_SECONDS, cut_at_pauses, envelope, sounding

        clip, decoder = job.clip, Decoder(job.clip.file)
        power = envelope(decoder, clip.start, clip.end)
        hearing = Hearing(clip.start, sounding(power), HOP_SECONDS, self.params.transcribe.language)
        for low, high in cut_at_pauses(power, WHISPER_SECONDS):
            start, end = clip.start + low * HOP_SECONDS, min(clip.start + high * HOP_SECONDS, clip.end)
            if hearing.has_sound(start, end):
                first_sample, samples = decoder.samples(start, end)
                yield Window(hearing, first_sample, end, samples)

    def encode(self, pieces: list[Window]) -> list[Heard]:
        from ..media.decode import SAMPLE_RATE

        results = []
        for hearing, first_sample, end, samples in pieces:
            language, chunks = self.loader.load().transcribe(samples, SAMPLE_RATE, hearing.language)
            for chunk in chunks:
                chunk["start"] = min(first_sample + chunk["start"], end)
                chunk["end"] = min(first_sample + chunk["end"], end)
            chunks = [chunk for chunk in chunks if hearing.has_sound(chunk["start"], chunk["end"])]
            if chunks:
                hearing.language = language
            results.append(Heard(hearing.language, chunks))
        return results

    def finish(self, job: Job[None], results: Iterator[Heard]) -> Iterator[pa.Table]:
        language, chunks = self.params.transcribe.language, []
        for heard in results:
            language = heard.language
            chunks += heard.chunks
        text = " ".join(chunk["text"] for chunk in chunks)
        row = {"text": text, "origin": "whisper", "language": language, "chunks": chunks}
        yield pa.Table.from_pylist([row], TRANSCRIPTS)

    def write_table(self, tables: Tables, entries: dict[str, Path], provenance: Provenance) -> None:
        rows = {each.clip_id: asdict(each) for each in read_transcripts(tables.supplied_transcripts)}
        for clip_id, entry in entries.items():
            rows[clip_id] = read_rows(entry)[0] | {"clip_id": clip_id}
        write_rows(tables.transcripts, TRANSCRIPTS, rows.values(), **provenance.model_dump())
