"""Finding when each word of a known text is spoken, from the likelihood of each letter at each step."""

from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torchaudio.functional import forced_align, merge_tokens

from .matching import matching_runs

Spelling = tuple[int, ...]
MOST_CELLS = 2 * 10**7  # steps times letters in one alignment, which is about two minutes of speech
ANCHOR_WORDS = 3
LEAST_HALVED_WORDS = 500  # so many with none plainly heard are not of this sound, and may be cut anywhere
# Between words any speech may pass at this cost a step, so an interviewer or an "um" displaces nothing.
UNWRITTEN_COST = 0.5
BETWEEN_SENTENCES_GAIN = 0.1  # a step. It holds a sentence together where unclear speech would fit its words
UNHEARD_COST = 5.0  # a letter, in log likelihood below the likeliest reading of the same steps


class Cut(NamedTuple):
    word: int
    step: int


class Placed(NamedTuple):
    first_step: int
    last_step: int
    heard: float  # from 0 to 1


def place_words(
    words: list[Spelling], ends_sentence: list[bool], steps: np.ndarray, blank: int, space: int
) -> list[Placed | None]:
    """Place words, each of at least one letter. Those for which there is too little sound get None."""
    placed: list[Placed | None] = []
    for (word, step), (next_word, next_step) in pairwise(_cuts(words, steps, blank, space)):
        own = slice(word, next_word)
        for each in _aligned(words[own], ends_sentence[own], steps[step:next_step], blank, space):
            placed.append(each and Placed(step + each.first_step, step + each.last_step, each.heard))
    return placed


def _aligned(
    words: list[Spelling], ends_sentence: list[bool], steps: np.ndarray, blank: int, space: int
) -> list[Placed | None]:
    # Two new letters stand for a space or for anything unwritten.
    between_words, between_sentences = steps.shape[1], steps.shape[1] + 1
    letters = [between_sentences]
    for word, is_end in zip(words, ends_sentence, strict=True):
        letters += [*word, between_sentences if is_end else between_words]
    letters[-1] = between_sentences
    if not words or len(steps) + 2 < len(letters) + sum(a == b for a, b in pairwise(letters)):
        return [None] * len(words)
    scores = _scores(steps, blank, space)
    path, likelihoods = forced_align(torch.from_numpy(scores)[None], torch.tensor([letters]), blank=blank)
    placed: list[Placed | None] = []
    costs = scores[:, :between_words].max(axis=1) - likelihoods[0].numpy()
    spans = merge_tokens(path[0], likelihoods[0], blank)
    for is_between, run in groupby(spans, key=lambda span: span.token >= between_words):
        if not is_between:
            own = list(run)
            start, end = own[0].start, own[-1].end
            heard = max(0.0, 1 - float(costs[start:end].sum()) / len(own) / UNHEARD_COST)
            placed.append(Placed(start - 1, end - 2, heard))
    return placed


def _scores(steps: np.ndarray, blank: int, space: int) -> np.ndarray:
    """Add the two new letters, and a step at each end for speech that starts or stops with the sound."""
    anything = np.maximum(steps[:, [space, blank]].max(axis=1), steps.max(axis=1) - UNWRITTEN_COST)
    scores = np.column_stack([steps, anything, anything + BETWEEN_SENTENCES_GAIN])
    scores = np.pad(scores, ((1, 1), (0, 0)), constant_values=-10)
    # torchaudio takes the worst of three ways where the best two tie, so ties are broken beforehand.
    return scores + 1e-7 * np.random.default_rng(0).random(scores.shape)


def _cuts(words: list[Spelling], steps: np.ndarray, blank: int, space: int) -> list[Cut]:
    """Cut a long alignment, whose cost is quadratic, at words that are plainly heard."""
    letters = np.cumsum([0, *(len(word) + 1 for word in words)])
    anchors = cache(lambda: _anchors(words, steps, blank, space))

    def within(low: Cut, high: Cut) -> list[Cut]:
        if (letters[high.word] - letters[low.word]) * (high.step - low.step) <= MOST_CELLS:
            return []
        middle = Cut((low.word + high.word) // 2, (low.step + high.step) // 2)
        inside = [each for each in anchors() if low.word < each.word < high.word]
        if not inside and high.word - low.word < LEAST_HALVED_WORDS:
            return []
        cut = min(inside, key=lambda each: abs(each.word - middle.word), default=middle)
        return [*within(low, cut), cut, *within(cut, high)]

    first, last = Cut(0, 0), Cut(len(words), len(steps))
    return [first, *within(first, last), last]


def _anchors(words: list[Spelling], steps: np.ndarray, blank: int, space: int) -> list[Cut]:
    """Read off the likeliest letters, and find where runs of the words are among them."""
    likeliest = steps.argmax(axis=1)
    changes = np.flatnonzero((np.diff(likeliest, prepend=blank) != 0) & (likeliest != blank)).tolist()
    heard = [
        list(run) for is_space, run in groupby(changes, lambda at: likeliest[at] == space) if not is_space
    ]
    runs = matching_runs(words, [tuple(likeliest[word].tolist()) for word in heard])
    anchors = []
    for ours, theirs, length in runs:
        if length >= ANCHOR_WORDS:
            anchors += [Cut(ours + n, heard[theirs + n][0]) for n in range(1, length)]
    return anchors
