"""From probabilities to labels, and the F1 of those labels."""

import numpy as np

THRESHOLD = 0.5


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def log_losses(labels: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return np.asarray(np.logaddexp(0, logits * (1 - 2 * labels)))


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Divide, with NaN where that is undefined."""
    return np.asarray(above / np.where(below > 0, below, np.nan))


def class_f1(labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray, label: int) -> np.ndarray:
    """Give one F1 for each row of `weights`, which counts how often each clip is drawn."""
    actual, called = labels == label, (probabilities >= THRESHOLD) == label
    return ratio(2 * (weights @ (actual & called)), weights @ actual + weights @ called)


def macro_f1(labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.asarray(
        np.nanmean([class_f1(labels, probabilities, weights, label) for label in (0, 1)], axis=0)
    )
