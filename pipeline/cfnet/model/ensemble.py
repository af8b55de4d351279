"""A predictor's networks, applied to examples. Stopping, calibration and scoring all go through this."""

import numpy as np
from scipy.special import expit

from .batches import Batcher
from .dataset import ByClip, Example
from .network import CFNet, network_logits


def raw_scores(
    networks: list[CFNet], batcher: Batcher, examples: list[Example], anchor: np.ndarray
) -> np.ndarray:
    """Give uncalibrated probabilities, as [network, example]."""
    return np.array([expit(anchor + network_logits(each, batcher, examples)) for each in networks])


def readable(parts: ByClip) -> list[Example]:
    """List the parts that have something to read, such as a face or a word."""
    return [part for each in parts.values() for part in each if part.modalities]


def mean_of_pieces(pieces: ByClip, values: np.ndarray) -> np.ndarray:
    """Turn values of the `readable` pieces, in the last axis, into each clip's mean by duration."""
    means, at = np.full((*values.shape[:-1], len(pieces)), np.nan), 0
    for number, own in enumerate(pieces.values()):
        if seconds := [(piece.end - piece.start) or 1.0 for piece in own if piece.modalities]:
            means[..., number] = values[..., at : at + len(seconds)] @ seconds / sum(seconds)
            at += len(seconds)
    return means
