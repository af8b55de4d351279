"""Everything that `evaluate` measures."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.errors import UserError
from ..base.params import EvaluateParams
from ..base.tables import Row, Tables
from ..inference.parts import cut_into_parts
from ..inference.predictions import prediction_rows
from ..inference.scorer import Scorer
from ..inference.timelines import Stretch
from ..model.dataset import Dataset, open_dataset
from ..model.saved import SavedModel
from .baselines import baseline_probabilities
from .groups import Group, scored_groups
from .metrics import Bootstrap, point, shown

COMPARED = ("macro_f1", "ap", "brier")
TIME_GRID_SECONDS = 0.1


@dataclass(frozen=True)
class Results:
    model: SavedModel
    rows: list[Row]
    groups: dict[str, Group]
    quality: list[Row]
    metrics: dict[str, Any]
    fusion_weights: dict[str, dict[str, float]]  # by clip id; empty unless the fusion names some

    def summary(self) -> str:
        note = " (synthetic sample: no evidence about real people)"
        lines = [
            f"{name}: macro F1 {shown(self.metrics[name], 'macro_f1')} on {len(group.rows)} clips, "
            f"{group.left_out} left out{note if 'synthetic_sample' in self.metrics else ''}"
            for name, group in self.groups.items()
        ]
        return "\n".join(lines) or "Every labelled clip was fitted, so nothing is scored."


def evaluate(model: SavedModel, tables: Tables, params: EvaluateParams) -> Results:
    """Predict every clip, and score each group that was not fitted, beside the baselines."""
    with open_dataset(tables) as data:
        labelled = {clip.identity for clip in data.examples if clip.label is not None}
        if not all(labelled.issuperset(fit.fitted) for fit in model.fits):
            raise UserError(
                "The model was trained on clips that this corpus lacks. Run `dvc repro` to train it again."
            )
        scorer = Scorer(model, data, cut_into_parts(model, data, timed=_with_known_times(model, data)))
        by_seed, timelines = scorer.clip_probabilities(), scorer.timelines()
        fusion_weights = {clip.clip_id: scorer.fusion_weights(clip) for clip in scorer.clips}
    rows = prediction_rows(scorer, by_seed)
    groups, baselines = scored_groups(rows), baseline_probabilities(model, data.examples)
    metrics: dict[str, Any] = {}
    compared: dict[str, dict[str, Any]] = {name: {} for name in baselines}
    for split, group in groups.items():
        bootstrap = group.bootstrap(params.resamples)
        counts = {"clips": len(group.rows), "speakers": bootstrap.speakers, "left_out": group.left_out}
        metrics[split] = bootstrap.scores(group.probabilities) | counts
        metrics[split] |= _seed_spread(group, by_seed) | _timeline_scores(group, timelines)
        for name, probabilities in baselines.items():
            compared[name][split] = _against_baseline(group, bootstrap, probabilities)
    metrics["baselines"] = compared
    metrics["clips"] = {"all": len(rows), "left_out": sum(row["probability"] is None for row in rows)}
    if model.synthetic or any(clip.synthetic for clip in data.media.values()):
        metrics["synthetic_sample"] = 1
    return Results(model, rows, groups, list(data.quality.values()), metrics, fusion_weights)


def _with_known_times(model: SavedModel, data: Dataset) -> list[str]:
    """List the scored clips in which it is known when A/H shows. In a negative one, that is never."""
    scored = [
        clip for clip in data.examples if clip.label is not None and model.role_of(clip.identity) != "fitted"
    ]
    segments = {clip.clip_id: data.labels[clip.clip_id]["segments"] for clip in scored}
    if not any(segments.values()):
        return []
    return [clip.clip_id for clip in scored if segments[clip.clip_id] or clip.label == 0]


def _against_baseline(group: Group, bootstrap: Bootstrap, baseline: dict[str, float]) -> dict[str, float]:
    theirs = np.array([baseline[clip_id] for clip_id in group.ids])
    scores = bootstrap.scores(theirs, COMPARED)
    for metric in COMPARED:
        scores |= bootstrap.difference(metric, group.probabilities, theirs, f"{metric}_diff")
    return scores


def _seed_spread(group: Group, by_seed: dict[str, np.ndarray]) -> dict[str, float]:
    seeds = np.array([by_seed[clip_id] for clip_id in group.ids]).T
    if len(seeds) == 1:
        return {}
    scores = [point("macro_f1", group.labels, probabilities) for probabilities in seeds]
    return {
        "seed_macro_f1_mean": round(float(np.mean(scores)), 6),
        "seed_macro_f1_sd": round(float(np.std(scores, ddof=1)), 6),
    }


def _timeline_scores(group: Group, timelines: dict[str, list[Stretch]]) -> dict[str, float]:
    """Give the AP over time, beside that of each clip's probability painted flat."""
    truth, timed, flat = [], [], []
    for row in group.rows:
        for stretch in timelines.get(row["clip_id"], ()):
            first = stretch["start"] + TIME_GRID_SECONDS / 2
            for time in np.arange(first, stretch["end"], TIME_GRID_SECONDS):
                truth.append(any(each["start"] <= time < each["end"] for each in row["segments"] or ()))
                timed.append(stretch["probability"])
                flat.append(row["probability"])
    if not any(truth):
        return {}
    labels = np.array(truth, int)
    return {
        "timeline_ap": round(point("ap", labels, np.array(timed)), 6),
        "timeline_ap_flat": round(point("ap", labels, np.array(flat)), 6),
    }
