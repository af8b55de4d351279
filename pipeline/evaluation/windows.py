"""Cutting clips into windows for a timeline, and long recordings into clip-sized pieces."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..backbones.hub import Backbone
from ..base.tables import Chunk
from ..features import text
from ..features.embeddings import read_steps
from ..features.jobs import run_jobs
from ..features.markers import Markers, hedge_counts, word_markers
from ..model.dataset import Dataset, Example
from ..model.saved import Description

Span = tuple[float, float]
WINDOW_SECONDS = 4.0
HOP_SECONDS = 1.0
FAR_LONGER = 1.5  # times the longest training clip


def window_spans(start: float, end: float) -> list[Span]:
    """The last window is moved back to end with the clip."""
    last = max(start, end - WINDOW_SECONDS)
    starts = [*np.arange(start, last - 1e-6, HOP_SECONDS).tolist(), last]
    return [(at, min(at + WINDOW_SECONDS, end)) for at in starts]


def by_second(windows: list[Span], scores: np.ndarray) -> tuple[list[Span], np.ndarray]:
    """Each second of the clip, and the mean score of the windows that cover it, or NaN."""
    starts, ends = np.array(windows).T
    seconds = list(pairwise([*np.arange(starts[0], ends[-1] - 1e-6, HOP_SECONDS).tolist(), windows[-1][1]]))
    means = np.full(len(seconds), np.nan)
    for index, middle in enumerate(map(np.mean, seconds)):
        if len(covering := scores[(starts <= middle) & (middle < ends) & ~np.isnan(scores)]):
            means[index] = covering.mean()
    return seconds, means


def piece_spans(start: float, end: float, about: Description) -> list[Span]:
    """The clip itself, unless it is far longer than any that the model was trained on."""
    if not about.longest_seconds or end - start <= FAR_LONGER * about.longest_seconds:
        return [(start, end)]
    unthinned = min(each.max_frames / each.fps for each in (about.extraction.faces, about.extraction.audio))
    count = math.ceil((end - start) / min(about.typical_seconds, unthinned))
    return list(pairwise(np.linspace(start, end, count + 1).tolist()))


def words_between(chunks: list[Chunk], start: float, end: float) -> str:
    """A chunk's words are taken to be evenly spread over it."""
    words = []
    for chunk in chunks:
        if chunk["start"] < end and chunk["end"] >= start:
            spoken = chunk["text"].split()
            each = (chunk["end"] - chunk["start"]) / max(1, len(spoken))
            words += [
                word for n, word in enumerate(spoken) if start <= chunk["start"] + (n + 0.5) * each < end
            ]
    return " ".join(words)


def cut(
    data: Dataset, spans: dict[Example, list[Span]], backbone: Backbone, pieces: bool
) -> dict[Example, list[Example]]:
    """An example for each span. It has its own words where they are timed, and else the whole clip's."""
    words = {
        clip: [words_between(chunks, *span) for span in parts]
        for clip, parts in spans.items()
        if len(parts) > 1 and clip.text is not None and (chunks := data.transcripts[clip.clip_id].chunks)
    }
    distinct = {clip: list(dict.fromkeys(filter(None, texts))) for clip, texts in words.items()}
    jobs = {
        clip.clip_id: text.text_job(clip.identity, texts, [clip.start] * len(texts), backbone)
        for clip, texts in distinct.items()
        if texts
    }
    run_jobs("words of each window", jobs, text.CODE)
    result = {}
    for clip, parts in spans.items():
        result[clip] = [_between(data, clip, *span, pieces) for span in parts] if len(parts) > 1 else [clip]
        if clip in words:
            vectors = read_steps(jobs[clip.clip_id].entry) if distinct[clip] else ()
            embedding = dict(zip(distinct[clip], vectors, strict=True))
            # A window keeps its clip's length markers: four seconds of a long answer is not a short answer.
            recount = word_markers if pieces else hedge_counts
            result[clip] = [
                replace(part, words=said, text=embedding.get(said), markers=part.markers | recount(said))
                for part, said in zip(result[clip], words[clip], strict=True)
            ]
    return result


def _between(data: Dataset, clip: Example, start: float, end: float, piece: bool) -> Example:
    steps = {
        name: rows for name in clip.steps if (rows := data.streams[name].between(clip.clip_id, start, end))
    }
    markers: Markers = clip.markers | {"seconds": end - start} if piece else clip.markers
    return replace(clip, start=start, end=end, steps=steps, markers=markers)
