"""Each turn's markers of hesitancy, counted with no trained model."""

from dataclasses import replace
from pathlib import Path

from ..base.params import Params
from ..base.provenance import WordLists
from ..base.tables import Row, Transcript, read_rows
from ..corpus.manifest import Manifest
from ..extractors.hesitancy import MARKERS, WORD_MARKERS, Hedges, timing_markers
from ..extractors.languages import languages_of
from ..formats.csv_export import write_csv
lazy from ..extractors.speech import Speech
lazy from ..runtime.runner import run_jobs


def transcripts_with_languages(manifest: Manifest, params: Params) -> list[Transcript]:
    transcripts = manifest.transcripts()
    clips = list(zip(manifest.media, transcripts, strict=True))
    languages = languages_of(clips, params.transcribe.language, heard={}, usual=None)
    return [replace(each, language=languages[each.clip_id]) for each in transcripts]


def write_markers(
    path: Path,
    manifest: Manifest,
    transcripts: list[Transcript],
    added: WordLists,
    params: Params,
    with_pauses: bool,
    coders: dict[str, list[str]],
) -> None:
    hedges, speech, rows = Hedges(added), _speech_in(manifest, params) if with_pauses else {}, []
    for clip, media, words in zip(manifest.clips, manifest.media, transcripts, strict=True):
        row: Row = {"clip_id": clip.clip_id, "speaker": clip.speaker, "path": clip.path}
        if media.duration:
            row |= {"start": media.start, "end": media.end, "seconds": media.duration}
        row |= {"transcript": words.text, "context": words.context, "language": words.text and words.language}
        row |= hedges.markers(words.text, words.language)
        if with_pauses:
            row |= timing_markers(speech.get(clip.clip_id, words.chunks), row["words"])
        row["to_code"] = "; ".join(coders[clip.clip_id] or ["anybody"]) if clip.clip_id in coders else None
        rows.append(row)
    about = ("clip_id", "speaker", "path", "start", "end", "to_code", "context", "transcript", "language")
    write_csv(path, [*about, *(MARKERS if with_pauses else (*WORD_MARKERS, "seconds"))], rows)


def _speech_in(manifest: Manifest, params: Params) -> dict[str, list[Row]]:
    """Find when each clip has speech, through the cache that `dvc repro` will find it in."""
    manifest.record()
    speech = Speech(params, None)
    jobs = [speech.job(clip, None) for clip in manifest.media if clip.has_audio]
    failures = run_jobs(speech, jobs, "pauses")
    done = [job for job in jobs if job.clip.clip_id not in failures]
    return {job.clip.clip_id: read_rows(job.entry)[0]["stretches"] for job in done}
