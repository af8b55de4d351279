"""Cutting clips into windows for a timeline, and long recordings into clip-sized pieces."""

import math
from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..base.words import Chunk, join_words, split_words, spread
from ..extractors.hesitancy import MARKERS, MarkerValues, timing_markers
from .dataset import Dataset, Example
from .saved import SavedModel

Span = tuple[float, float]
SHORTEST_WINDOW_SECONDS, LONGEST_WINDOW_SECONDS = 2.0, 4.0
HOP_SECONDS = 1.0
FAR_LONGER = 1.5  # times the longest training clip


def window_spans(start: float, end: float, seconds: float) -> list[Span]:
    """Cover a clip with overlapping windows. The last is moved back to end with the clip."""
    last = max(start, end - seconds)
    starts = [*np.arange(start, last - 1e-6, HOP_SECONDS).tolist(), last]
    return [(at, min(at + seconds, end)) for at in starts]


def piece_spans(start: float, end: float, model: SavedModel) -> list[Span]:
    """Leave a clip whole, unless it is far longer than any that the model was trained on."""
    if not model.longest_seconds or end - start <= FAR_LONGER * model.longest_seconds:
        return [(start, end)]
    unthinned = min(each.max_frames / each.fps for each in (model.extraction.faces, model.extraction.audio))
    count = math.ceil((end - start) / min(model.typical_seconds, unthinned))
    return list(pairwise(np.linspace(start, end, count + 1).tolist()))


def words_between(words: list[Chunk], start: float, end: float) -> str:
    """Give the words whose middle lies in a span."""
    low, high = (
        bisect_left(words, 2 * at, key=lambda word: word["start"] + word["end"]) for at in (start, end)
    )
    return join_words(word["text"] for word in words[low:high])


def pieces_of(data: Dataset, clip: Example, model: SavedModel) -> list[Example]:
    spans = piece_spans(clip.start, clip.end, model)
    return [clip] if len(spans) == 1 else _parts(data, clip, spans)


def windows_of(data: Dataset, clip: Example, model: SavedModel) -> list[Example]:
    """Cut a clip into windows. They have no length markers: some seconds of an answer are no short answer."""
    parts = _parts(data, clip, window_spans(clip.start, clip.end, model.window_seconds))
    return [replace(part, markers=part.markers | {"seconds": None, "words": None}) for part in parts]


def _parts(data: Dataset, clip: Example, spans: list[Span]) -> list[Example]:
    """Cut a clip. Words that could not be timed are spread evenly over it."""
    timed = data.transcripts[clip.clip_id].words if clip.words else []
    words = timed or spread(split_words(clip.words), clip.start, clip.end)
    return [_part(data, clip, words, *span) for span in spans]


def _part(data: Dataset, clip: Example, words: list[Chunk], start: float, end: float) -> Example:
    """Make an example of a span, which knows nothing of the rest of its clip. Its words are not embedded."""
    rows = {name: data.streams[name].between(clip.clip_id, start, end) for name in clip.steps}
    steps = {name: each for name, each in rows.items() if each}
    means = {name: data.streams[name].mean(each) for name, each in steps.items()}
    part = replace(clip, start=start, end=end, steps=steps, means=means)
    if (start, end) != (clip.start, clip.end):
        part = replace(part, words=words_between(words, start, end), text=None)
    markers: MarkerValues = dict.fromkeys(MARKERS) | {"seconds": end - start}
    markers |= data.hedges.markers(part.words, clip.language)
    speech = [
        {"start": max(start, each["start"]), "end": min(end, each["end"])}
        for each in data.speech[clip.clip_id]
        if each["start"] < end and start < each["end"]
    ]
    markers |= timing_markers(speech, markers["words"])
    # A marker that the clip lacks, or that belongs to a modality which the model does not read, stays out.
    return replace(
        part, markers={name: markers[name] for name in MARKERS if clip.markers.get(name) is not None}
    )
