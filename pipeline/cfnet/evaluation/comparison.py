"""Runs compared with the first of them, on the clips that both predicted."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..base.errors import UserError
from ..base.tables import Row
from .groups import Group, headline, scored_groups
from .metrics import LEAST_SPEAKERS

METRICS = ("macro_f1", "ap", "brier")
JUDGED = "macro_f1"
LEVEL = 0.05
LEAST_RESAMPLES = 2000  # for the small p-values that many comparisons need
SEED_ERRORS = 2.0  # within this many standard errors, a difference may be the luck of training


@dataclass(frozen=True)
class Run:
    name: str
    predictions: list[Row]
    params: dict[str, Any] = field(default_factory=dict)  # by dotted key
    metrics: dict[str, Any] = field(default_factory=dict)

    def seed_sd(self, split: str) -> float | None:
        return self.metrics.get(split, {}).get("seed_macro_f1_sd")

    def seed_variance(self, split: str) -> float:
        """Give that of the mean of its seeds' scores."""
        return (self.seed_sd(split) or 0.0) ** 2 / self.params.get("train.seeds", 1)


def compare(runs: list[Run], resamples: int) -> list[Row]:
    """Give a row for each split and run. Only one score on one split is judged, or chance would have more."""
    groups = [scored_groups(run.predictions) for run in runs]
    splits = [split for split in groups[0] if all(split in each for each in groups)]
    if not splits:
        scored = "; ".join(
            f"{run.name}: {', '.join(each) or 'none'}" for run, each in zip(runs, groups, strict=True)
        )
        raise UserError(
            f"No split was scored in all these runs ({scored}). Hold one out of train.fit_on, "
            "and list it in evaluate.splits."
        )
    rows = []
    for split in splits:
        own = [
            {"run": run.name, "split": split, "seed_macro_f1_sd": run.seed_sd(split)}
            | _paired(each[split], groups[0][split], max(resamples, LEAST_RESAMPLES))
            for run, each in zip(runs, groups, strict=True)
        ]
        if split == headline(splits):
            _judge(own[1:], runs[1:], runs[0])
        rows += own
    return rows


def holm(p_values: list[float]) -> list[float]:
    """Adjust p-values, so that the chance of any false finding among them all is what one had alone."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)].tolist()


def _paired(group: Group, reference: Group, resamples: int) -> Row:
    theirs = {row["clip_id"]: row for row in group.rows}
    paired = Group([row for row in reference.rows if _is_same_clip(row, theirs.get(row["clip_id"]))], 0)
    left_out = reference.left_out + len(reference.rows) - len(paired.rows)
    row: Row = {"clips": len(paired.rows), "left_out": left_out}
    if not paired.rows:
        return row
    bootstrap, own = paired.bootstrap(resamples), Group([theirs[key] for key in paired.ids], 0).answers
    for metric in METRICS:
        values = bootstrap.values(metric, own)
        row |= bootstrap.summary(metric, values)
        if group is not reference:
            differences = values - bootstrap.values(metric, paired.answers)
            row |= bootstrap.summary(f"{metric}_diff", differences)
            if metric == JUDGED:
                row["p"] = bootstrap.p_value(differences)
    return row


def _is_same_clip(one: Row, other: Row | None) -> bool:
    """An id is not enough: a label may have been corrected, and a transcript's id is its row's number."""
    if other is None or any(one[name] != other[name] for name in ("speaker", "label")):
        return False
    digests = {one.get("digest"), other.get("digest")}
    return bool(one.get("path")) or None in digests or len(digests) == 1


def _judge(rows: list[Row], runs: list[Run], reference: Run) -> None:
    tested = [row for row in rows if row.get("p") is not None]
    for row, adjusted in zip(tested, holm([row["p"] for row in tested]), strict=True):
        row["p_adjusted"] = round(adjusted, 6)
    for row, run in zip(rows, runs, strict=True):
        luck = SEED_ERRORS * (run.seed_variance(row["split"]) + reference.seed_variance(row["split"])) ** 0.5
        row["verdict"] = _verdict(row, luck)


def _verdict(row: Row, luck: float) -> str:
    if not row["clips"]:
        return "no clips in common"
    if "p_adjusted" not in row:
        return f"cannot tell with under {LEAST_SPEAKERS} speakers"
    if row["p_adjusted"] >= LEVEL:
        return "no clear difference"
    if abs(row["macro_f1_diff"]) <= luck:
        return "within the spread between seeds"
    return "better" if row["macro_f1_diff"] > 0 else "worse"
