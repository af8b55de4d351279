"""The training objective (section 3.5 of the paper)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from .dataset import Example


class Targets(NamedTuple):
    label: Tensor
    weight: Tensor
    certainty: Tensor  # NaN where unknown

    def take(self, index: Tensor) -> Targets:
        return Targets(*(column[index] for column in self))


def certainty_weight(certainty: np.ndarray) -> np.ndarray:
    """Equation 5. An unknown certainty gets the mean weight, since any constant would weight a class."""
    weight = 0.3 + 0.7 * (certainty - 1) / 2
    known = ~np.isnan(weight)
    return np.where(known, weight, weight[known].mean() if known.any() else 1.0)


def balanced_weight(labels: np.ndarray) -> np.ndarray:
    counts = np.bincount(labels)
    return np.asarray(len(labels) / (np.count_nonzero(counts) * counts[labels]))


def focal_loss(logits: Tensor, labels: Tensor, gamma: float) -> Tensor:
    """Give -(1 - p)^gamma log p, where p is the probability of the true class."""
    log_miss = logsigmoid(logits * (1 - 2 * labels))
    return (gamma * log_miss).exp() * binary_cross_entropy_with_logits(logits, labels, reduction="none")


def total_loss(
    logits: Tensor, certainty: Tensor, targets: Targets, gamma: float, certainty_loss: float
) -> Tensor:
    """Equation 4, averaged over the batch. A clip of unknown certainty has no second term."""
    squared_error = (certainty - targets.certainty.nan_to_num()).square() * ~targets.certainty.isnan()
    return (targets.weight * focal_loss(logits, targets.label, gamma) + certainty_loss * squared_error).mean()


def mix(values: Tensor, share: float, partner: Tensor) -> Tensor:
    """Manifold mixup: lambda f + (1 - lambda) f[pi]."""
    return torch.lerp(values[partner], values, share)


def drop_modalities(example: Example, rate: float, rng: np.random.Generator) -> Example:
    """Modality dropout. A dropped modality is a missing one, and a clip never loses all that it has."""
    if example.has_context and rng.random() < rate:
        example = replace(example, context=None)
    had = example.modalities
    kept = [name for name in had if rng.random() >= rate]
    return example if len(kept) == len(had) else example.only(kept or [had[rng.integers(len(had))]])
