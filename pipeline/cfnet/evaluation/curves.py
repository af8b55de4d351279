"""The numbers behind each plot. DVC commits these to git, so they hold no clip's id or score."""

from pathlib import Path
from typing import Any

import numpy as np

from ..base.files import write_json
from ..model.saved import SavedModel
from .groups import Group, headline
from .metrics import precision_recall
from .results import Results

Points = list[dict[str, Any]]
CLASSES = ("no A/H", "A/H")
CALIBRATION_BINS = 5


def confusion(group: Group) -> np.ndarray:
    """Count the clips as [actual, predicted]."""
    counts = np.zeros((2, 2), int)
    for row in group.rows:
        counts[row["label"], row["prediction"]] += 1
    return counts


def precision_recall_points(group: Group) -> Points:
    thresholds = np.arange(100)[::-1] / 100
    precision, recall = precision_recall(
        group.labels, group.probabilities, np.ones((1, len(group.rows))), thresholds
    )
    pairs = dict.fromkeys(zip(precision[0].round(4).tolist(), recall[0].round(4).tolist(), strict=True))
    return [{"precision": each, "recall": found} for each, found in pairs if found > 0]


def calibration_points(group: Group) -> Points:
    bins = np.minimum((group.probabilities * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return [
        {
            "predicted": group.probabilities[bins == n].mean(),
            "observed": group.labels[bins == n].mean(),
            "clips": (bins == n).sum(),
        }
        for n in np.unique(bins)
    ]


def training_points(model: SavedModel) -> Points:
    """Give the first network's history. The report draws them all."""
    history = model.fits[0].members[0].history
    return [{key: round(value, 6) for key, value in epoch.items()} for epoch in history]


def confusion_points(group: Group) -> Points:
    """Give a point for each clip, as DVC's template needs, in an order that tells nothing of the clips."""
    points = []
    for (actual, called), count in np.ndenumerate(confusion(group)):
        points += [{"actual": CLASSES[actual], "predicted": CLASSES[called]}] * count
    return points


def write_plots(folder: Path, results: Results) -> None:
    name = headline(results.groups)
    group = results.groups[name] if name else None
    mark = {"corpus": "synthetic sample"} if "synthetic_sample" in results.metrics else {}
    plots = {
        "confusion": confusion_points(group) if group else [],
        "precision_recall": precision_recall_points(group) if group else [],
        "training": training_points(results.model),
    }
    for plot, points in plots.items():
        write_json(folder / f"{plot}.json", [each | mark for each in points])
