"""Statistics of agreement between raters. Each takes weights, with a row for each resample."""

import numpy as np

from ..base.spans import Span
from ..model.decision import ratio

LINKED_SHARE = 0.6  # of the longer of two marks, as in ELAN


def cohens_kappa(tables: np.ndarray) -> np.ndarray:
    """Give kappa for counts of [..., one rater's category, the other's]."""
    total = tables.sum(axis=(-2, -1))
    observed = ratio(np.trace(tables, axis1=-2, axis2=-1), total)
    chance = ratio((tables.sum(axis=-1) * tables.sum(axis=-2)).sum(axis=-1), total**2)
    return ratio(observed - chance, 1 - chance)


def krippendorffs_alpha(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give nominal alpha for [unit, rater] votes of 0, 1 or NaN."""
    noes, yeses = (votes == 0).sum(axis=1), (votes == 1).sum(axis=1)
    paired = noes + yeses > 1
    mismatches = weights @ (paired * noes * yeses / np.maximum(noes + yeses - 1, 1))
    all_noes, all_yeses = weights @ (paired * noes), weights @ (paired * yeses)
    return 1 - ratio((all_noes + all_yeses - 1) * mismatches, all_noes * all_yeses)


def icc(ratings: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give ICC(A,1) for [subject, rater] ratings: two-way, absolute agreement, of a single rater."""
    subjects, raters = weights.sum(axis=1), ratings.shape[1]
    by_rater = ratio(weights @ ratings, subjects[:, None])
    grand = by_rater.mean(axis=1)
    total = weights @ (ratings**2).sum(axis=1) - subjects * raters * grand**2
    of_subjects = raters * (weights @ ratings.mean(axis=1) ** 2 - subjects * grand**2)
    of_raters = subjects * ((by_rater - grand[:, None]) ** 2).sum(axis=1)
    between = ratio(of_subjects, subjects - 1)
    error = ratio(total - of_subjects - of_raters, (subjects - 1) * (raters - 1))
    spread = between + (raters - 1) * error + ratio(raters * (of_raters / (raters - 1) - error), subjects)
    return ratio(between - error, np.round(spread, 9))


def linked_events(one: list[Span], other: list[Span]) -> int:
    """Count the marks that both made. Neither's overlap each other, so none can be linked twice."""
    if not (one and other):
        return 0
    (starts, ends), (their_starts, their_ends) = np.array(one).T[:, :, None], np.array(other).T
    shared = np.minimum(ends, their_ends) - np.maximum(starts, their_starts)
    return int((shared >= LINKED_SHARE * np.maximum(ends - starts, their_ends - their_starts) - 1e-9).sum())
