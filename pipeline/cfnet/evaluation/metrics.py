"""Scores, with intervals from a bootstrap over speakers.

Each metric takes labels, answers and a matrix of weights with a row for each resample.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from ..model import decision
from ..model.decision import ratio


class Answers(NamedTuple):
    probabilities: np.ndarray
    predictions: np.ndarray

    @classmethod
    def at(cls, probabilities: np.ndarray, threshold: float | np.ndarray = 0.5) -> Answers:
        return cls(probabilities, probabilities >= threshold)


Metric = Callable[[np.ndarray, Answers, np.ndarray], np.ndarray]
LEAST_SPEAKERS = 10
RESAMPLES_AT_ONCE = 250


def macro_f1(labels: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
    return decision.macro_f1(labels, answers.predictions, weights)


def class_f1(labels: np.ndarray, answers: Answers, weights: np.ndarray, label: int) -> np.ndarray:
    return decision.class_f1(labels, answers.predictions, weights, label)


def recall(labels: np.ndarray, answers: Answers, weights: np.ndarray, label: int) -> np.ndarray:
    actual = labels == label
    return ratio(weights @ (actual & (answers.predictions == label)), weights @ actual)


def precision(labels: np.ndarray, answers: Answers, weights: np.ndarray, label: int) -> np.ndarray:
    called = answers.predictions == label
    return ratio(weights @ (called & (labels == label)), weights @ called)


def precision_recall(
    labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Score `probability >= threshold` for each threshold. Precision is 0 where nothing is predicted."""
    order = np.argsort(-probabilities, kind="stable")
    taken = np.searchsorted(-probabilities[order], -thresholds, side="right")

    def above_each_threshold(counts: np.ndarray) -> np.ndarray:
        return np.pad(np.cumsum(counts[:, order], axis=1), ((0, 0), (1, 0)))[:, taken]

    hits, called = above_each_threshold(weights * labels), above_each_threshold(weights)
    return np.nan_to_num(ratio(hits, called)), ratio(hits, (weights @ labels)[:, None])


def average_precision(labels: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
    """Give AP as scikit-learn does: precision at each score, weighted by the recall that it adds."""
    thresholds = np.unique(answers.probabilities)[::-1]
    precise, found = precision_recall(labels, answers.probabilities, weights, thresholds)
    return np.asarray((precise * np.diff(found, prepend=0)).sum(axis=1))


def organisers_average_precision(labels: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
    """Give AP as the ABAW challenge does: trapezoids over 1,000 fixed thresholds, with no end point."""
    precise, found = precision_recall(labels, answers.probabilities, weights, np.arange(1000)[::-1] / 1000)
    return np.asarray(np.trapezoid(precise, found, axis=1))


def brier(labels: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
    return ratio(weights @ (answers.probabilities - labels) ** 2, weights.sum(axis=1))


METRICS: dict[str, Metric] = {
    "macro_f1": macro_f1,
    "ap": average_precision,
    "ap_organisers": organisers_average_precision,
    "brier": brier,
    "precision_ah": partial(precision, label=1),
    "precision_no_ah": partial(precision, label=0),
    "recall_ah": partial(recall, label=1),
    "recall_no_ah": partial(recall, label=0),
    "f1_ah": partial(class_f1, label=1),
    "f1_no_ah": partial(class_f1, label=0),
}


def point(metric: str, labels: np.ndarray, answers: Answers) -> float:
    return float(METRICS[metric](labels, answers, np.ones((1, len(labels))))[0])


def counts(answers: Answers) -> dict[str, float]:
    """Say how much A/H was found: as the sum of the probabilities, and as decisions."""
    return {
        "expected_ah_clips": round(float(answers.probabilities.sum()), 3),
        "flagged_ah_clips": int(answers.predictions.sum()),
    }


class Resamples:
    """Draws of whole speakers, whose clips are not independent. All scores share them."""

    def __init__(self, speakers: int, resamples: int) -> None:
        self.speakers, self.weights = speakers, np.ones((1, speakers))  # the first row is the data itself
        if speakers >= LEAST_SPEAKERS:
            draws = np.random.default_rng(0).multinomial(speakers, np.full(speakers, 1 / speakers), resamples)
            self.weights = np.vstack([self.weights, draws])

    def summary(self, name: str, values: np.ndarray) -> dict[str, float]:
        """Give the value and its 95% interval. What is undefined is left out: DVC takes numbers only."""
        found = {name: values[0]}
        if len(values) > 1 and not np.isnan(values[0]):
            # Plain percentiles are too narrow for few speakers, so they are widened as Student's t is.
            reach = np.sqrt(self.speakers / (self.speakers - 1)) * stdtrit(self.speakers - 1, 0.975)
            tail = NormalDist().cdf(-reach)
            found[f"{name}_low"], found[f"{name}_high"] = np.nanquantile(values[1:], [tail, 1 - tail])
        return {key: round(float(value), 6) for key, value in found.items() if not np.isnan(value)}

    def p_value(self, differences: np.ndarray) -> float | None:
        """Give the two-sided p-value of a difference: the level at which its interval would reach 0."""
        values = differences[1:][~np.isnan(differences[1:])]
        if not len(values):
            return None
        tail = (min(np.sum(values <= 0), np.sum(values >= 0)) + 0.5) / (len(values) + 1)
        reach = NormalDist().inv_cdf(min(tail, 0.5)) / np.sqrt(self.speakers / (self.speakers - 1))
        return round(2 * float(stdtr(self.speakers - 1, reach)), 6)


class Bootstrap(Resamples):
    """Scores answers for labelled clips."""

    def __init__(self, labels: np.ndarray, speakers: Sequence[str], resamples: int) -> None:
        self.labels = labels
        names, self._speaker = np.unique(speakers, return_inverse=True)
        super().__init__(len(names), resamples)

    def scores(self, answers: Answers, metrics: Iterable[str] = METRICS) -> dict[str, float]:
        found: dict[str, float] = {}
        for name in metrics:
            found |= self.summary(name, self.values(name, answers))
        return found

    def difference(self, metric: str, one: Answers, other: Answers, name: str) -> dict[str, float]:
        """Score `one` minus `other`, paired: both are scored on the same resamples."""
        return self.summary(name, self.values(metric, one) - self.values(metric, other))

    def excess(self, answers: Answers, name: str) -> dict[str, float]:
        """Score the mean probability less the share of clips that have A/H."""
        excess, clips = (
            np.bincount(self._speaker, answers.probabilities - self.labels),
            np.bincount(self._speaker),
        )
        return self.summary(name, (self.weights @ excess) / (self.weights @ clips))

    def values(self, metric: str, answers: Answers) -> np.ndarray:
        """Score the data itself, and then each resample."""
        parts = np.split(self.weights, range(RESAMPLES_AT_ONCE, len(self.weights), RESAMPLES_AT_ONCE))
        return np.concatenate(
            [METRICS[metric](self.labels, answers, part[:, self._speaker]) for part in parts]
        )


def shown(scores: dict[str, float], name: str, signed: bool = False) -> str:
    """Write a score for people, such as 0.716 [0.640, 0.790]."""
    if name not in scores:
        return "n/a"
    form = "+.3f" if signed else ".3f"
    ends = [format(scores[key], form) for key in (f"{name}_low", f"{name}_high") if key in scores]
    return f"{scores[name]:{form}}" + (f" [{', '.join(ends)}]" if ends else "")
