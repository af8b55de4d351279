"""The parts of clips that a model reads, with their words embedded before any training or scoring."""

from collections.abc import Collection
from dataclasses import replace

from ..base.features import embeddings_of
from ..base.tables import identity, read_table
from ..extractors.text import Text
from ..extractors.text_states import TextStates, read_states
from ..runtime.extractor import Job
from ..runtime.runner import run_jobs
from .dataset import ByClip, Dataset, Example, Parts
from .saved import SavedModel
from .windows import pieces_of, windows_of


def cut_into_parts(
    model: SavedModel, data: Dataset, timed: Collection[str] = (), clips: list[Example] | None = None
) -> Parts:
    """Cut clips, by default all, into pieces, and into windows too if their ids are in `timed`."""
    clips = data.usable(model.widths) if clips is None else clips
    pieces = {clip: pieces_of(data, clip, model) for clip in clips}
    windows = {clip: windows_of(data, clip, model) for clip in clips if clip.clip_id in timed and clip.end}
    parts = Parts(_with_text(model, data, pieces), _with_text(model, data, windows))
    for each in (parts.pieces, parts.windows):
        load_tokens(model, data, each)
    return parts


def load_tokens(model: SavedModel, data: Dataset, parts: ByClip) -> None:
    """For a model that tunes its text encoder, add the states of these parts' words to the dataset."""
    if not model.extraction.text.tune_layers:
        return
    texts = {clip: [part.words for part in own if part.text is not None] for clip, own in parts.items()}
    for job in _encoded(TextStates, model, data, texts, "states below the tuned layers").values():
        for text, windows in zip(job.given, read_states(job.entry), strict=True):
            if text not in data.tokens:
                data.tokens.add(text, windows)


def _with_text(model: SavedModel, data: Dataset, parts: ByClip) -> ByClip:
    """Give each part that has words of its own their embedding."""
    texts = {
        clip: [part.words for part in own if part.words and part.text is None]
        for clip, own in parts.items()
        if clip.text is not None
    }
    embedded = {}
    for clip, job in _encoded(Text, model, data, texts, "words of each window").items():
        embeddings = dict(zip(job.given, embeddings_of(read_table(job.entry)), strict=True))
        embedded[clip] = [replace(part, text=embeddings.get(part.words)) for part in parts[clip]]
    return parts | embedded


def _encoded(
    kind: type[Text], model: SavedModel, data: Dataset, texts: dict[Example, list[str]], title: str
) -> dict[Example, Job[list[str]]]:
    """Put each clip's texts through the text encoder and its cache."""
    backbone = model.extraction.backbones["text"]
    if not (any(texts.values()) and backbone.commit):
        return {}
    extractor, jobs = kind(model.extraction, backbone), {}
    for clip, own in texts.items():
        if own:
            media = data.media[clip.clip_id]
            name = identity(media, data.transcripts[clip.clip_id])
            jobs[clip] = extractor.job(media, list(dict.fromkeys(own)), name)
    run_jobs(extractor, list(jobs.values()), title)
    return jobs
