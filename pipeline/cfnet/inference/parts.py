"""The parts of clips that a model is to score, made ready before any scoring begins."""

from collections.abc import Iterable
from dataclasses import replace

from ..base.features import embeddings_of, read_steps
from ..extractors.text import Text
from ..model.dataset import Dataset
from ..model.saved import SavedModel
from ..model.windows import ByClip, Parts, cut, piece_spans, window_spans
from ..runtime.runner import run_jobs


def cut_into_parts(model: SavedModel, data: Dataset, timed: Iterable[str] = ()) -> Parts:
    """Cut each clip into pieces, and into windows if its id is in `timed`, and embed the parts' words."""
    pieces, windows, wanted = {}, {}, set(timed)
    for clip in data.usable(model.widths):
        pieces[clip] = cut(data, clip, piece_spans(clip.start, clip.end, model), as_clips=True)
        if clip.clip_id in wanted and clip.end:
            windows[clip] = cut(data, clip, window_spans(clip.start, clip.end), as_clips=False)
    return Parts(_with_text(model, data, pieces), _with_text(model, data, windows))


def _with_text(model: SavedModel, data: Dataset, parts: ByClip) -> ByClip:
    """Give each part that has words of its own their embedding, through the text extractor's cache."""
    texts = {}
    for clip, examples in parts.items():
        own = [part.words for part in examples if part.words and part.text is None]
        if own and clip.text is not None:
            texts[clip] = list(dict.fromkeys(own))
    if not texts:
        return parts
    extractor = Text(model.extraction, model.extraction.backbones["text"])
    jobs = {clip: extractor.job(data.media[clip.clip_id], texts[clip], clip.identity) for clip in texts}
    run_jobs(extractor, list(jobs.values()), "words of each window")
    embedded = {}
    for clip, job in jobs.items():
        embeddings = dict(zip(job.given, embeddings_of(read_steps(job.entry)), strict=True))
        embedded[clip] = [replace(part, text=embeddings.get(part.words)) for part in parts[clip]]
    return parts | embedded
