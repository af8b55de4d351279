"""An exchange: an answer with what was said just before it. Either one alone may say nothing of A/H."""

from typing import Any

import numpy as np

from .dataset import Example

COMPONENTS = 16  # of each side, so that their products are few enough to learn from hundreds of clips
LEAST_EXCHANGES = 10
SIDES = ("context", "text")
Arrays = dict[str, np.ndarray]


def has_exchanges(fitted: list[Example]) -> bool:
    return sum(example.has_context for example in fitted) >= LEAST_EXCHANGES


def principal_axes(fitted: list[Example]) -> Arrays:
    """Give each side's mean, and axes along which it varies most, scaled to a variance near 1."""
    arrays: Arrays = {}
    for side in SIDES:
        rows = np.array([getattr(each, side) for each in fitted if each.has_context], float)
        centred = rows - rows.mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred / len(rows))
        variances, axes = variances[::-1][:COMPONENTS], axes[:, ::-1][:, :COMPONENTS]
        # Nearly whitened: a slight axis is heard, but one that is mere rounding is not.
        spreads = np.sqrt(variances.clip(0) + 0.1 * variances.mean() + 1e-9)
        scaled = np.pad(axes / spreads, ((0, 0), (0, COMPONENTS - len(spreads))))
        arrays |= {f"{side}_mean": rows.mean(axis=0), f"{side}_axes": scaled}
    return arrays


def components_and_products(arrays: dict[str, Any], context: Any, text: Any) -> tuple[Any, Any]:
    """Give each context's components, and their products with its answer's. It takes arrays or tensors."""
    asked = (context - arrays["context_mean"]) @ arrays["context_axes"]
    said = (text - arrays["text_mean"]) @ arrays["text_axes"]
    return asked, (asked[:, :, None] * said[:, None, :]).reshape(len(asked), -1)
