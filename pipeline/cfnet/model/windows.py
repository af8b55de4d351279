"""Cutting clips into windows for a timeline, and long recordings into clip-sized pieces."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..base.words import Chunk, join_words
from .dataset import Dataset, Example
from .saved import SavedModel

Span = tuple[float, float]
ByClip = dict[Example, list[Example]]
WINDOW_SECONDS = 4.0
HOP_SECONDS = 1.0
FAR_LONGER = 1.5  # times the longest training clip


@dataclass(frozen=True)
class Parts:
    """What a model scores of each clip."""

    pieces: ByClip  # of every clip that has something the model reads; most are their own one piece
    windows: ByClip  # of the clips that get a timeline


def window_spans(start: float, end: float) -> list[Span]:
    """Cover a clip with overlapping windows. The last is moved back to end with the clip."""
    last = max(start, end - WINDOW_SECONDS)
    starts = [*np.arange(start, last - 1e-6, HOP_SECONDS).tolist(), last]
    return [(at, min(at + WINDOW_SECONDS, end)) for at in starts]


def piece_spans(start: float, end: float, model: SavedModel) -> list[Span]:
    """Leave a clip whole, unless it is far longer than any that the model was trained on."""
    if not model.longest_seconds or end - start <= FAR_LONGER * model.longest_seconds:
        return [(start, end)]
    unthinned = min(each.max_frames / each.fps for each in (model.extraction.faces, model.extraction.audio))
    count = math.ceil((end - start) / min(model.typical_seconds, unthinned))
    return list(pairwise(np.linspace(start, end, count + 1).tolist()))


def words_between(words: list[Chunk], start: float, end: float) -> str:
    """Give the words whose middle lies in a span."""
    return join_words(word["text"] for word in words if start <= (word["start"] + word["end"]) / 2 < end)


def cut(data: Dataset, clip: Example, spans: list[Span], as_clips: bool) -> list[Example]:
    """Make an example of each span of a clip.

    Where words are timed, each has its own, and no text embedding yet. Otherwise it has the clip's.
    Unless it counts as a clip, it keeps the clip's length markers: four seconds of a long answer is not
    a short answer.
    """
    if len(spans) == 1:
        return [clip]
    timed = data.transcripts[clip.clip_id].words if clip.text is not None else []
    parts = []
    for start, end in spans:
        rows = {name: data.streams[name].between(clip.clip_id, start, end) for name in clip.steps}
        part = replace(clip, start=start, end=end, steps={name: each for name, each in rows.items() if each})
        if as_clips:
            part = replace(part, markers=part.markers | {"seconds": end - start})
        if timed:
            words = words_between(timed, start, end)
            recounted = (data.hedges.markers if as_clips else data.hedges.counts)(words, clip.language)
            part = replace(part, words=words, text=None, markers=part.markers | recounted)
        parts.append(part)
    return parts
