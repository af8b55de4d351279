"""Supplied words as they are, and Whisper's for the clips that have none."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from ..backbones.hub import files_of, read_backbone
from ..base.params import TranscribeParams
from ..base.tables import (
    TRANSCRIPTS,
    Chunk,
    Media,
    Tables,
    read_media,
    read_rows,
    read_transcripts,
    write_rows,
)
from .cache import DECODING, entry_path
from .jobs import Job, loaded, run_jobs

CODE = (*DECODING, "media/loudness", "backbones/frozen", "backbones/speech", "features/transcripts")
WHISPER_SECONDS = 30
LEAST_SOUND_SECONDS = 0.1  # Whisper invents words for silence


def transcribe(tables: Tables, params: TranscribeParams) -> None:
    backbone = read_backbone(tables.backbone("transcribe"))
    rows = {each.clip_id: asdict(each) for each in read_transcripts(tables.supplied_transcripts)}
    jobs = {}
    for clip in read_media(tables.media):
        if clip.has_audio and not rows[clip.clip_id]["text"] and backbone.commit:
            folder = files_of(backbone)
            entry = entry_path(str(clip.digest), "words", CODE, backbone.commit, params.language)
            compute = partial(_transcribe, clip.file, clip, params.language, folder, backbone.commit)
            jobs[clip.clip_id] = Job(entry, compute, (clip.file, folder), clip.duration)
    failures = run_jobs("transcribe", jobs, CODE)
    for clip_id in jobs.keys() - failures:
        rows[clip_id] = read_rows(jobs[clip_id].entry)[0] | {"clip_id": clip_id}
    notes = {"backbone": asdict(backbone), "settings": params.model_dump(), "failures": failures}
    write_rows(tables.transcripts, TRANSCRIPTS, rows.values(), **notes)


def _transcribe(
    file: Path, clip: Media, language: str | None, folder: Path, commit: str | None, entry: Path
) -> None:
    from ..backbones.speech import SpeechBackbone
    from ..media.decode import SAMPLE_RATE, Decoder
    from ..media.loudness import HOP_SECONDS, cut_at_pauses, envelope, sounding

    def heard(start: float, end: float) -> bool:
        hops = sound[round((start - clip.start) / HOP_SECONDS) : round((end - clip.start) / HOP_SECONDS)]
        return bool(hops.sum() * HOP_SECONDS >= LEAST_SOUND_SECONDS)

    decoder = Decoder(file)
    power = envelope(decoder, clip.start, clip.end)
    sound = sounding(power)
    chunks: list[Chunk] = []
    for low, high in cut_at_pauses(power, WHISPER_SECONDS):
        start, end = clip.start + low * HOP_SECONDS, min(clip.start + high * HOP_SECONDS, clip.end)
        if not heard(start, end):
            continue
        first, samples = decoder.samples(start, end)
        spoken, found = loaded(SpeechBackbone, commit, folder).transcribe(samples, SAMPLE_RATE, language)
        for chunk in found:
            chunk["start"], chunk["end"] = min(first + chunk["start"], end), min(first + chunk["end"], end)
            if heard(chunk["start"], chunk["end"]):
                chunks.append(chunk)
                language = spoken
    text = " ".join(chunk["text"] for chunk in chunks)
    write_rows(
        entry, TRANSCRIPTS, [{"text": text, "origin": "whisper", "language": language, "chunks": chunks}]
    )
