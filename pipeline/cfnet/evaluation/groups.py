"""The sets of clips that are scored. A fitted clip is in none."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..base.params import SPLITS
from ..base.tables import Row
from .metrics import Answers, Bootstrap

SEALED = "sealed"  # the role of a clip whose split is not in evaluate.splits


@dataclass(frozen=True)
class Group:
    rows: list[Row]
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

    @property
    def answers(self) -> Answers:
        return Answers(self.probabilities, np.array([row["prediction"] for row in self.rows], int))

    @property
    def thresholds(self) -> np.ndarray:
        return np.array([row["threshold"] for row in self.rows], float)

    def bootstrap(self, resamples: int) -> Bootstrap:
        return Bootstrap(self.labels, [row["speaker_group"] for row in self.rows], resamples)


def headline(groups: Collection[str]) -> str | None:
    """Name the group that stands for the model where only one is shown."""
    return next((name for name in ("test", "cv", "val", "train") if name in groups), None)


def scored_groups(rows: list[Row]) -> dict[str, Group]:
    """Make a group of each split that was not fitted, and `cv` of all out-of-fold predictions."""
    rows = [row for row in rows if row["label"] is not None and row["role"] != "fitted"]
    folded = {row["split"] for row in rows if row["fold"] is not None}
    members = {"cv": folded} | {split: {split} for split in SPLITS if not (split == "train" and folded)}
    groups = {}
    for name, splits in members.items():
        inside = [row for row in rows if row["split"] in splits]
        if scored := [row for row in inside if row["probability"] is not None]:
            groups[name] = Group(scored, len(inside) - len(scored))
    return groups
