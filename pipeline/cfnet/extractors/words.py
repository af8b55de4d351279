"""Each clip's words, supplied or Whisper's, with their language and the time of each."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..base.provenance import Provenance
from ..base.tables import (
    TRANSCRIPTS,
    Media,
    Row,
    Tables,
    Transcript,
    read_rows,
    read_spoken_clips,
    write_rows,
)
from ..base.words import Chunk, join_words, phrases, split_words, words_of
from ..runtime.extractor import AnyMaker, Extractor, Job
from ..runtime.runner import run_jobs
from .aligning import Aligning
from .backbones.checks import whisper_languages
from .hearing import Asked, Hearing
from .languages import settle_languages
from .matching import misfit, timed_by


class Words(Hearing, Extractor[str | None, Asked]):
    """Works in rounds, since a clip's language hangs on other clips, and its aligner on its language.

    1. Whisper hears the clips that have no text, and guesses their language as it goes.
    2. The languages are settled. Whisper hears again where it guessed another, and hears the supplied
       texts whose language has no aligner.
    3. The aligners time the rest.
    """

    stage = "transcribe"

    def jobs(self, tables: Tables) -> list[Job[str | None]]:
        given = self.params.transcribe.language
        clips = read_spoken_clips(tables.media, tables.supplied_transcripts)
        return [
            self.job(clip, words.language or given)
            for clip, words in clips
            if clip.has_audio and not words.text
        ]

    def write_table(self, tables: Tables, entries: dict[str, Path], provenance: Provenance) -> None:
        clips = read_spoken_clips(tables.media, tables.supplied_transcripts)
        heard = {clip_id: read_rows(entry)[0] for clip_id, entry in entries.items()}
        evidence = {clip_id: dict(row["evidence"]) for clip_id, row in heard.items()}
        languages = settle_languages(tables, self.params.transcribe.language, evidence)
        clips = [(clip, replace(words, language=languages[clip.clip_id])) for clip, words in clips]
        heard |= self._hear_again(clips, heard, provenance)
        clips = [(clip, _or_whispers(words, heard.get(clip.clip_id))) for clip, words in clips]
        aligned = self._align(clips, provenance)
        rows = []
        for clip, transcript in clips:
            words, warning = _timed(transcript, heard.get(clip.clip_id), aligned.get(clip.clip_id))
            if warning:
                provenance.warnings[clip.clip_id] = warning
            if words:
                transcript = replace(transcript, words=words, chunks=phrases(words))
            else:
                transcript = replace(transcript, words=words_of(transcript.chunks))
            rows.append(asdict(transcript) | {"language": transcript.language if transcript.text else None})
        write_rows(tables.transcripts, TRANSCRIPTS, rows, **provenance.model_dump())

    def _hear_again(
        self, clips: list[tuple[Media, Transcript]], heard: dict[str, Row], provenance: Provenance
    ) -> dict[str, Row]:
        if not (self.backbone and self.backbone.commit):
            return {}
        known, jobs = whisper_languages(self.loader.folder), []
        for clip, words in clips:
            guessed_otherwise = clip.clip_id in heard and set(heard[clip.clip_id]["languages"]) - {
                words.language
            }
            no_aligner = words.language not in self.params.transcribe.aligners
            if words.language in known and (
                guessed_otherwise or (self._is_to_be_timed(clip, words) and no_aligner)
            ):
                jobs.append(self.job(clip, words.language))
        return _rows_of(self, jobs, "transcribe (in the settled languages)", provenance)

    def _align(self, clips: list[tuple[Media, Transcript]], provenance: Provenance) -> dict[str, Row]:
        aligned: dict[str, Row] = {}
        for language, backbone in self.backbone.aligners.items() if self.backbone else ():
            own = [each for each in clips if each[1].language == language and self._is_to_be_timed(*each)]
            if own and backbone.commit:
                aligning = Aligning(self.params, backbone)
                jobs = [aligning.job(clip, words.text) for clip, words in own]
                aligned |= _rows_of(aligning, jobs, f"transcribe (word times, {language})", provenance)
        return aligned

    def _is_to_be_timed(self, clip: Media, words: Transcript) -> bool:
        wanted = words.origin == "whisper" or self.params.transcribe.time_supplied
        return clip.has_audio and bool(words.text) and wanted


def _rows_of(maker: AnyMaker, jobs: list[Job[Any]], title: str, provenance: Provenance) -> dict[str, Row]:
    failures = run_jobs(maker, jobs, title)
    provenance.failures.update(failures)
    return {job.clip.clip_id: read_rows(job.entry)[0] for job in jobs if job.clip.clip_id not in failures}


def _or_whispers(supplied: Transcript, heard: Row | None) -> Transcript:
    if supplied.text or heard is None:
        return supplied
    return replace(supplied, text=join_words(word["text"] for word in heard["words"]), origin="whisper")


def _timed(transcript: Transcript, heard: Row | None, aligned: Row | None) -> tuple[list[Chunk], str | None]:
    """Give a transcript's words with the best times that there are, and what is wrong with it."""
    if transcript.origin == "whisper" and heard:
        return (aligned if aligned and aligned["fits"] else heard)["words"], heard["warning"]
    if aligned:
        return aligned["words"], misfit(transcript.text, aligned["fits"], aligned["speech_seconds"])
    if heard:
        words, fits = (
            timed_by(split_words(transcript.text), heard["words"]) if heard["words"] else ([], False)
        )
        return words, misfit(transcript.text, fits, heard["speech_seconds"])
    return [], None
