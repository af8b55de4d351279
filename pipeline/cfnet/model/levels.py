"""Telling how much of a speaker's mean is their A/H, and how much is their face or voice.

A linear probe scores each clip. That score is taken for the sum of the speaker's offset, a step if the
clip shows A/H, and noise. A speaker whose scores fall in two groups has both classes. Where they fall in
one, it is probably the class that needs the smaller offset.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, logsumexp, softmax

from .dataset import Example, labels_of
from .folds import speaker_folds

RIDGE = 0.15
PRIOR_CLIPS = 1.5  # of the beta distribution of speakers' shares of A/H. So few let them differ widely
FOLDS = 5
OFFSETS = np.linspace(-3, 3, 121)  # in standard deviations between speakers
SHARE_QUANTILES = (np.arange(12) + 0.5) / 12


@dataclass(frozen=True)
class Probe:
    """Of one stream. A score is 0 without A/H and 1 with it, on average."""

    weights: np.ndarray
    bias: np.ndarray
    speaker_sd: np.ndarray
    clip_sd: np.ndarray
    share: np.ndarray  # of the fitted clips that show A/H
    direction: np.ndarray  # the mean of those, less the mean of the others

    def scores(self, means: np.ndarray) -> np.ndarray:
        return np.asarray(means @ self.weights + self.bias)

    def level(self, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Give the part of a speaker's mean that is due to their having more or less A/H than most."""
        shares = betaincinv(PRIOR_CLIPS * self.share, PRIOR_CLIPS * (1 - self.share), SHARE_QUANTILES).clip(
            1e-6, 1 - 1e-6
        )[:, None]
        rest = (scores - OFFSETS[:, None, None] * self.speaker_sd) / self.clip_sd  # [offset, share, clip]
        shown = np.log(shares) - (rest - 1 / self.clip_sd) ** 2 / 2
        either = logsumexp([shown, np.log(1 - shares) - rest**2 / 2], axis=0)
        posterior = softmax(either @ counts - OFFSETS[:, None] ** 2 / 2)
        expected = np.sum(posterior * (np.exp(shown - either) @ counts)) / counts.sum()
        return np.asarray((expected - self.share) * self.direction)


def fit_probe(clips: list[Example], stream: str) -> tuple[Probe, np.ndarray] | None:
    """Fit a probe, and give its out-of-fold scores. Give None if the stream says nothing of A/H."""
    means, labels = np.array([clip.means[stream] for clip in clips], float), labels_of(clips)
    folds = np.array(speaker_folds(clips, FOLDS, "probe"))
    if len(set(labels)) < 2 or len(set(folds)) < 2:
        return None
    scores = np.zeros(len(clips))
    for fold in set(folds):
        weights, bias = _ridge(means[folds != fold], labels[folds != fold])
        scores[folds == fold] = means[folds == fold] @ weights + bias
    low, high = scores[labels == 0].mean(), scores[labels == 1].mean()
    if high - low < 1e-6:
        return None
    scores = (scores - low) / (high - low)
    weights, bias = _ridge(means, labels)
    arrays = (
        weights / (high - low),
        (bias - low) / (high - low),
        *_spreads(scores - labels, [clip.speaker for clip in clips]),
        labels.mean(),
        means[labels == 1].mean(axis=0) - means[labels == 0].mean(axis=0),
    )
    return Probe(*map(np.atleast_1d, arrays)), scores


def _ridge(means: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    centre, scale = means.mean(axis=0), np.maximum(means.std(axis=0), 1e-6) * np.sqrt(means.shape[1])
    rows = (means - centre) / scale
    weights = np.linalg.solve(rows.T @ rows + RIDGE * np.eye(len(centre)), rows.T @ labels) / scale
    return weights, -float(centre @ weights)


def _spreads(errors: np.ndarray, speakers: list[str]) -> tuple[float, float]:
    """Part errors into standard deviations between speakers and within one."""
    _, speaker, clips = np.unique(speakers, return_inverse=True, return_counts=True)
    own = errors - (np.bincount(speaker, errors) / clips)[speaker]
    freedom = len(errors) - len(clips)
    within = own @ own / freedom if freedom else errors.var() / 2
    return np.sqrt(max(errors.var() - within, 0)), max(np.sqrt(within), 0.05)
