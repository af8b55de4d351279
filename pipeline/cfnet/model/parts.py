"""The parts of clips that a model reads, with their words embedded before any training or scoring."""

from collections.abc import Collection
from dataclasses import replace

from ..base.features import embeddings_of
from ..base.tables import identity, read_table
from ..extractors.text import Text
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
    return Parts(_with_text(model, data, pieces), _with_text(model, data, windows))


def _with_text(model: SavedModel, data: Dataset, parts: ByClip) -> ByClip:
    """Give each part that has words of its own their embedding, through the text extractor's cache."""
    texts = {}
    for clip, examples in parts.items():
        own = [part.words for part in examples if part.words and part.text is None]
        if own and clip.text is not None:
            texts[clip] = list(dict.fromkeys(own))
    backbone = model.extraction.backbones["text"]
    if not (texts and backbone.commit):
        return parts
    extractor, jobs = Text(model.extraction, backbone), {}
    for clip, own in texts.items():
        media = data.media[clip.clip_id]
        jobs[clip] = extractor.job(media, own, identity(media, data.transcripts[clip.clip_id]))
    run_jobs(extractor, list(jobs.values()), "words of each window")
    embedded = {}
    for clip, job in jobs.items():
        embeddings = dict(zip(job.given, embeddings_of(read_table(job.entry)), strict=True))
        embedded[clip] = [replace(part, text=embeddings.get(part.words)) for part in parts[clip]]
    return parts | embedded
