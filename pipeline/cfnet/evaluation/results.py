"""Everything that `evaluate` measures."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..base.errors import UserError
from ..base.params import EvaluateParams
from ..base.sessions import Session, read_sessions
from ..base.tables import Row, Tables
from ..inference.participants import Scored
from ..inference.predictions import prediction_rows
from ..inference.scorer import Estimate, Scorer
from ..inference.timelines import Stretch
from ..model.dataset import Dataset, Example, Parts, open_dataset
from ..model.parts import cut_into_parts
from ..model.saved import SavedModel
from ..model.windows import piece_spans
from .agreement import model_beside_coders
from .baselines import baseline_answers
from .groups import SEALED, Group, headline, scored_groups
from .metrics import Answers, Bootstrap, counts, point, shown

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
    sessions: list[Session]
    scored: Scored
    resamples: int

    @property
    def sealed(self) -> list[str]:
        return sorted({row["split"] for row in self.rows if row["role"] == SEALED})

    def few_metrics(self) -> dict[str, Any]:
        """Give the figures that DVC shows."""
        found = {
            name: {key: self.metrics[name][key] for key in COMPARED if key in self.metrics[name]}
            for name in self.groups
        }
        return found | ({"synthetic_sample": 1} if "synthetic_sample" in self.metrics else {})

    def summary(self) -> str:
        note = " (synthetic sample: no evidence about real people)"
        lines = []
        for name in self.groups:
            scores = self.metrics[name]
            lines.append(
                f"{name}: macro F1 {shown(scores, 'macro_f1')} on {scores['clips']} clips, "
                f"{scores['left_out']} left out; {scores['ah_clips']} with A/H, "
                f"{scores['expected_ah_clips']:.1f} expected, {scores['flagged_ah_clips']} flagged"
                f"{note if 'synthetic_sample' in self.metrics else ''}"
            )
        lines += [f"{name}: sealed by evaluate.splits" for name in self.sealed]
        return "\n".join(lines) or "Every labelled clip was fitted, so nothing is scored."


def evaluate(model: SavedModel, tables: Tables, params: EvaluateParams) -> Results:
    """Predict every clip, and score each group that was not fitted, beside the baselines."""
    with open_dataset(tables, model.named_by_id) as data:
        labelled = {clip.identity for clip in data.examples if clip.label is not None}
        if not all(labelled.issuperset(fit.fitted) for fit in model.fits):
            raise UserError(
                "The model was trained on clips that this corpus lacks. Run `dvc repro` to train it again."
            )
        sessions = read_sessions(tables.sessions)
        in_sessions = [each.clip_ids for each in sessions if each.is_interview or len(each.codings) > 1]
        timed = _to_be_timed(model, data).union(*in_sessions)
        scorer = Scorer(model, data, cut_into_parts(model, data, timed))
        estimates, timelines = scorer.estimates(), scorer.timelines()
        apart = Scorer(model, data, _classes_apart(scorer)).estimates()
        fusion_weights = {clip.clip_id: scorer.fusion_weights(clip) for clip in scorer.clips}
    rows, sessions = _sealed(prediction_rows(scorer, estimates, timelines), sessions, params.splits)
    groups, baselines = scored_groups(rows), baseline_answers(model, data.examples)
    metrics: dict[str, Any] = {}
    compared: dict[str, dict[str, Any]] = {name: {} for name in baselines}
    for split, group in groups.items():
        bootstrap = group.bootstrap(params.resamples)
        metrics[split] = bootstrap.scores(group.answers) | _amounts(group, bootstrap)
        probabilities = np.array([apart[clip_id].probability for clip_id in group.ids])
        f1_apart = bootstrap.scores(Answers.at(probabilities, group.thresholds), ["macro_f1"])
        metrics[split] |= {key.replace("f1", "f1_classes_apart"): value for key, value in f1_apart.items()}
        metrics[split] |= _seed_spread(group, estimates) | _timeline_scores(group, timelines)
        # Turns that the coders are split on have no label, and leaving them out would flatter everybody.
        people = {row["speaker"] for row in group.rows}
        theirs = [row for row in rows if row["speaker"] in people and row["probability"] is not None]
        if agreement := model_beside_coders(sessions, theirs, timelines, params.resamples):
            metrics[split]["agreement"] = agreement
        for name, answers in baselines.items():
            compared[name][split] = _against_baseline(group, bootstrap, answers)
    metrics["threshold"] = round(model.threshold, 6)
    metrics["baselines"] = compared
    metrics["clips"] = {"all": len(rows), "left_out": sum(row["probability"] is None for row in rows)}
    if model.synthetic or any(clip.synthetic for clip in data.media.values()):
        metrics["synthetic_sample"] = 1
    metrics["plot"] = _beside_baselines(metrics, headline(groups))
    markers = {clip.clip_id: clip.markers for clip in data.examples}
    scored = Scored({row["clip_id"]: row for row in rows}, timelines, markers)
    quality = list(data.quality.values())
    return Results(model, rows, groups, quality, metrics, fusion_weights, sessions, scored, params.resamples)


def _sealed(
    rows: list[Row], sessions: list[Session], splits: Collection[str]
) -> tuple[list[Row], list[Session]]:
    """Take the labels and codes of the other splits away, before anything can be made of them."""
    hidden = {
        row["clip_id"] for row in rows if row["split"] not in (None, *splits) and row["role"] != "fitted"
    }
    blank = dict.fromkeys(("label", "certainty", "segments")) | {"role": SEALED}
    return (
        [row | blank if row["clip_id"] in hidden else row for row in rows],
        [replace(each, codings=[]) if hidden.intersection(each.clip_ids) else each for each in sessions],
    )


def _beside_baselines(metrics: dict[str, Any], split: str | None) -> list[Row]:
    """Give points to plot. DVC's run cache needs a file that git tracks to be a plot or a metric."""
    if not split:
        return []
    scores = {"the model": metrics[split]} | {
        name: each[split] for name, each in metrics["baselines"].items()
    }
    mark = {"corpus": "synthetic sample"} if "synthetic_sample" in metrics else {}
    return [
        {"by": name, "split": split, "macro_f1": each.get("macro_f1")} | mark for name, each in scores.items()
    ]


def _to_be_timed(model: SavedModel, data: Dataset) -> set[str]:
    """Choose the long recordings, and the clips on which a timeline can be scored."""
    long = [clip for clip in data.examples if len(piece_spans(clip.start, clip.end, model)) > 1]
    known = [clip for clip in data.examples if clip.has_known_times and _is_scored(clip, model)]
    return {clip.clip_id for clip in (long + known if any(clip.segments for clip in known) else long)}


def _is_scored(clip: Example, model: SavedModel) -> bool:
    return clip.label is not None and model.role_of(clip.identity) != "fitted"


def _classes_apart(scorer: Scorer) -> Parts:
    """Give each speaker's clips with A/H and those without as two people's, who always or never show it."""
    pieces = {
        replace(clip, alone_with=clip.label): [replace(piece, alone_with=clip.label) for piece in own]
        for clip, own in scorer.parts.pieces.items()
        if _is_scored(clip, scorer.model)
    }
    return Parts(pieces, {})


def _amounts(group: Group, bootstrap: Bootstrap) -> dict[str, float]:
    true = {"ah_clips": int(group.labels.sum()), "ah_share": round(float(group.labels.mean()), 6)}
    scored = {"clips": len(group.rows), "speakers": bootstrap.speakers, "left_out": group.left_out}
    return scored | true | counts(group.answers) | bootstrap.excess(group.answers, "ah_share_diff")


def _against_baseline(
    group: Group, bootstrap: Bootstrap, baseline: dict[str, tuple[float, bool]]
) -> dict[str, float]:
    theirs = Answers(*np.array([baseline[clip_id] for clip_id in group.ids]).T)
    scores = bootstrap.scores(theirs, COMPARED) | counts(theirs)
    for metric in COMPARED:
        scores |= bootstrap.difference(metric, group.answers, theirs, f"{metric}_diff")
    return scores


def _seed_spread(group: Group, estimates: dict[str, Estimate]) -> dict[str, float]:
    seeds = np.array([estimates[clip_id].by_seed for clip_id in group.ids]).T
    if len(seeds) == 1:
        return {}
    scores = [point("macro_f1", group.labels, Answers.at(each, group.thresholds)) for each in seeds]
    return {
        "seed_macro_f1_mean": round(float(np.mean(scores)), 6),
        "seed_macro_f1_sd": round(float(np.std(scores, ddof=1)), 6),
    }


def _timeline_scores(group: Group, timelines: dict[str, list[Stretch]]) -> dict[str, float]:
    """Give the AP over time, beside that of each clip's probability painted flat."""
    truth, timed, flat = [], [], []
    for row in [row for row in group.rows if row["segments"] or not row["label"]]:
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
        "timeline_ap": round(point("ap", labels, Answers.at(np.array(timed))), 6),
        "timeline_ap_flat": round(point("ap", labels, Answers.at(np.array(flat))), 6),
    }
