"""The sets of clips that are scored. A fitted clip is in none."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.params import SPLITS
from .metrics import Bootstrap


@dataclass(frozen=True)
class Group:
    rows: list[dict[str, Any]]
    left_out: int

    @property
    def ids(self) -> list[str]:
        return [row["clip_id"] for row in self.rows]

    @property
    def labels(self) -> np.ndarray:
        return np.array([row["label"] for row in self.rows], int)

    @property
    def probabilities(self) -> np.ndarray:
        return np.array([row["probability"] for row in self.rows], float)

    def bootstrap(self, resamples: int) -> Bootstrap:
        return Bootstrap(self.labels, [row["speaker"] for row in self.rows], resamples)


def scored_groups(rows: list[dict[str, Any]]) -> dict[str, Group]:
    """Each split that was not fitted, and `cv` for all out-of-fold predictions together."""
    rows = [row for row in rows if row["label"] is not None and row["role"] != "fitted"]
    folded = {row["split"] for row in rows if row["fold"] is not None}
    members = {"cv": folded} | {split: {split} for split in SPLITS if not (split == "train" and folded)}
    groups = {}
    for name, splits in members.items():
        inside = [row for row in rows if row["split"] in splits]
        if scored := [row for row in inside if row["probability"] is not None]:
            groups[name] = Group(scored, len(inside) - len(scored))
    return groups
