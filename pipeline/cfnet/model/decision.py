"""From a model's raw scores to decisions and probabilities, and the F1 of those decisions."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.optimize import brentq
from scipy.special import expit, logit, softmax

RARE_SHARE = 1 / 3  # with fewer clips than this in a class, the classes are not balanced
UNMARKED_SHARE = 0.95  # of the windows of clips without A/H
# Slopes are in log odds for each standard deviation of the logits. Few clips leave a modest one.
SLOPES, USUAL_SLOPE = np.geomspace(0.01, 20, 150), 0.25


class Calibration(BaseModel):
    """Platt scaling, written around the logit that decides, so that it cannot move a decision."""

    cut: float = 0.0
    slope: float = 1.0
    intercept: float = 0.0

    @property
    def threshold(self) -> float:
        return float(expit(self.intercept))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(expit(self.slope * (logits_of(scores) - self.cut) + self.intercept))

    @classmethod
    def mean_of(cls, several: Sequence[Calibration]) -> Calibration:
        return cls(**{name: np.mean([getattr(each, name) for each in several]) for name in cls.model_fields})

    def sparing(self, negatives: np.ndarray) -> Calibration:
        """Raise the cut until nearly all these scores, of stretches without A/H, lie below it."""
        if not len(negatives):
            return self
        cut = float(np.quantile(logits_of(negatives), UNMARKED_SHARE)) + 1e-6
        return self.model_copy(update={"cut": max(self.cut, cut)})


def is_rare(share: float) -> bool:
    return min(share, 1 - share) < RARE_SHARE


def calibrate(scores: np.ndarray, labels: np.ndarray, share: float, by_count: bool) -> Calibration:
    """Calibrate on clips that were not fitted, for a corpus in which `share` of the clips show A/H.

    The cut is at 0.5, or else `by_count`: it flags that share. The probabilities average to it too.
    """
    if not len(scores):  # then the classes' weights are all there is to undo
        return Calibration(intercept=logit(share) if by_count else 0.0)
    logits, weights = logits_of(scores), _as_if_share_were(share, labels)
    spread = float(logits.std()) if logits.std() > 1e-6 else np.inf
    standard = (logits - logits.mean()) / spread

    def intercept_for(slope: float) -> float:
        reach = 30 + slope * np.abs(standard).max()
        return float(brentq(lambda at: weights @ expit(slope * standard + at) - share, -reach, reach))

    losses = np.array(
        [weights @ log_losses(labels, each * standard + intercept_for(each)) for each in SLOPES]
    )
    # The posterior mean, under an exponential prior. The grid is denser at small slopes, which is undone.
    slope = float(softmax(np.log(SLOPES) - SLOPES / USUAL_SLOPE - len(labels) * losses) @ SLOPES)
    cut = cut_for_share(logits, labels, share) if by_count else 0.0
    at_cut = intercept_for(slope) + slope * (cut - logits.mean()) / spread
    # Scores that are all alike have no slope to find, but still need one to be told from the cut.
    return Calibration(cut=cut, slope=slope / spread or 1e-6, intercept=np.clip(at_cut, -20, 20))


def cut_for_share(logits: np.ndarray, labels: np.ndarray, share: float) -> float:
    """Find the cut, between two logits, that comes nearest to flagging this share of a corpus."""
    weights = _as_if_share_were(share, labels)
    distinct, place = np.unique(logits.round(6), return_inverse=True)
    flagged = np.append(np.cumsum(np.bincount(place, weights)[::-1])[::-1], 0)
    cuts = [distinct[0] - 1e-3, *(distinct[:-1] + distinct[1:]) / 2, distinct[-1] + 1e-3]
    return float(cuts[np.abs(flagged - share).argmin()])


def _as_if_share_were(share: float, labels: np.ndarray) -> np.ndarray:
    """Weight a few clips, whose own share of A/H is chance, to a sum of 1 with the corpus's."""
    weights = np.where(labels, share, 1 - share) / np.bincount(labels)[labels]
    return np.asarray(weights / weights.sum())


def logits_of(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(logit(np.clip(probabilities, 1e-12, 1 - 1e-12)))


def log_losses(labels: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return np.asarray(np.logaddexp(0, logits * (1 - 2 * labels)))


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Divide, with NaN where that is undefined."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


def class_f1(labels: np.ndarray, predictions: np.ndarray, weights: np.ndarray, label: int) -> np.ndarray:
    """Give one F1 for each row of `weights`, which counts how often each clip is drawn."""
    actual, called = labels == label, predictions == label
    return ratio(2 * (weights @ (actual & called)), weights @ actual + weights @ called)


def macro_f1(labels: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.asarray(np.nanmean([class_f1(labels, predictions, weights, label) for label in (0, 1)], axis=0))
