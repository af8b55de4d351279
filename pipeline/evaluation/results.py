"""Everything that `evaluate` measures."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.errors import UserError
from ..base.params import EvaluateParams
from ..base.tables import Tables
from ..model.dataset import open_dataset
from ..model.saved import Description, SavedModel
from .baselines import baseline_probabilities
from .groups import Group, scored_groups
from .metrics import point, shown
from .predictions import Row, prediction_rows
from .scorer import Scorer

COMPARED = ("macro_f1", "ap", "brier")
TIME_GRID_SECONDS = 0.1


@dataclass(frozen=True)
class Results:
    about: Description
    rows: list[Row]
    groups: dict[str, Group]
    quality: list[Row]
    metrics: dict[str, Any]

    def summary(self) -> str:
        note = (
            " (synthetic sample: no evidence about real people)" if "synthetic_sample" in self.metrics else ""
        )
        lines = [
            f"{name}: macro F1 {shown(self.metrics[name], 'macro_f1')} "
            f"on {len(group.rows)} clips, {group.left_out} left out{note}"
            for name, group in self.groups.items()
        ]
        return "\n".join(lines) or "Every labelled clip was fitted, so nothing is scored."


def evaluate(model: SavedModel, tables: Tables, params: EvaluateParams) -> Results:
    with open_dataset(tables) as data:
        labelled = {clip.identity for clip in data.examples if clip.label is not None}
        if not all(labelled.issuperset(fit.fitted) for fit in model.about.fits):
            raise UserError(
                "The model was trained on clips that this corpus lacks. Run `dvc repro` to train it again."
            )
        scorer = Scorer(model, data)
        by_seed = scorer.clip_probabilities()
        rows = prediction_rows(scorer, by_seed)
        groups, baselines = scored_groups(rows), baseline_probabilities(scorer)
        metrics: dict[str, Any] = {}
        compared: dict[str, dict[str, Any]] = {name: {} for name in baselines}
        for split, group in groups.items():
            bootstrap = group.bootstrap(params.resamples)
            counts = {"clips": len(group.rows), "speakers": bootstrap.speakers, "left_out": group.left_out}
            metrics[split] = bootstrap.scores(group.probabilities) | counts
            metrics[split] |= _seed_spread(group, by_seed) | _timeline_scores(scorer, group)
            for name, probabilities in baselines.items():
                theirs = np.array([probabilities[clip_id] for clip_id in group.ids])
                compared[name][split] = bootstrap.scores(theirs, COMPARED)
                for metric in COMPARED:
                    compared[name][split] |= bootstrap.difference(
                        metric, group.probabilities, theirs, f"{metric}_diff"
                    )
    metrics["baselines"] = compared
    metrics["clips"] = {"all": len(rows), "left_out": sum(row["probability"] is None for row in rows)}
    if model.about.synthetic or any(clip.synthetic for clip in data.media.values()):
        metrics["synthetic_sample"] = 1
    return Results(model.about, rows, groups, list(data.quality.values()), metrics)


def _seed_spread(group: Group, by_seed: dict[str, np.ndarray]) -> dict[str, float]:
    each = [
        point("macro_f1", group.labels, one)
        for one in np.array([by_seed[clip_id] for clip_id in group.ids]).T
    ]
    if len(each) == 1:
        return {}
    return {
        "seed_macro_f1_mean": round(float(np.mean(each)), 6),
        "seed_macro_f1_sd": round(float(np.std(each, ddof=1)), 6),
    }


def _timeline_scores(scorer: Scorer, group: Group) -> dict[str, float]:
    """AP over time, beside that of each clip's probability painted flat. A negative clip has no segments."""
    if not any(row["segments"] for row in group.rows):
        return {}
    known = {row["clip_id"]: row for row in group.rows if row["segments"] or row["label"] == 0}
    truth, timed, flat = [], [], []
    for clip_id, timeline in scorer.timelines(
        [clip for clip in scorer.clips if clip.clip_id in known]
    ).items():
        row = known[clip_id]
        for stretch in timeline:
            for time in np.arange(
                stretch["start"] + TIME_GRID_SECONDS / 2, stretch["end"], TIME_GRID_SECONDS
            ):
                truth.append(any(each["start"] <= time < each["end"] for each in row["segments"] or ()))
                timed.append(stretch["probability"])
                flat.append(row["probability"])
    if not any(truth):
        return {}
    scores = {"timeline_ap": timed, "timeline_ap_flat": flat}
    return {
        name: round(point("ap", np.array(truth, int), np.array(each)), 6) for name, each in scores.items()
    }
