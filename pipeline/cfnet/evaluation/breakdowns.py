"""A group's scores and weights taken apart, for the report."""

from collections import defaultdict

import numpy as np

from ..base.tables import Row
from ..inference.predictions import own_columns
from ..model.anchor import LEAST_SPEAKERS
from .groups import Group
from .metrics import point

MOST_VALUES = 12
LONGEST_VALUE = 30  # enough to tell a question by
EMPTY, POOLED = "(empty)", "(all others)"


def breakdowns(group: Group, corpus: list[Row]) -> dict[str, list[Row]]:
    """Score each value of the prompt, the certainty, the language and the user's own columns."""
    tables = {}
    languages = ["language"] if len({row["language"] for row in group.rows} - {None}) > 1 else []
    for column in ("prompt", "certainty", *languages, *own_columns(group.rows)):
        if parts := _by_value(group.rows, column, corpus):
            tables[column] = [_scores(value, Group(rows, 0)) for value, rows in parts.items()]
    return tables


def mean_fusion_weights(group: Group, by_clip: dict[str, dict[str, float]]) -> dict[str, list[float | None]]:
    """Average each of the fusion's named weights, over the clips without A/H and over those with it."""
    found: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for row in group.rows:
        for name, weight in by_clip[row["clip_id"]].items():
            found[name][row["label"]].append(weight)
    return {name: [float(np.mean(each)) if each else None for each in both] for name, both in found.items()}


def _by_value(rows: list[Row], column: str, corpus: list[Row]) -> dict[str, list[Row]]:
    """Part rows by a column. A value that few speakers have could name them, and is pooled."""
    by_value, speakers = defaultdict(list), defaultdict(set)
    for row in rows:
        by_value[_value(row, column)].append(row)
    for row in corpus:
        speakers[_value(row, column)].add(row["speaker_group"])
    shared = [value for value in by_value if len(speakers[value]) >= LEAST_SPEAKERS]
    if not shared or list(by_value) == [EMPTY]:
        return {}
    commonest = sorted(shared, key=lambda value: -len(by_value[value]))[:MOST_VALUES]
    parts = {value: by_value.pop(value) for value in sorted(commonest)}
    if by_value:
        parts[POOLED] = [row for its_rows in by_value.values() for row in its_rows]
    return parts


def _value(row: Row, column: str) -> str:
    if row[column] is None:
        return EMPTY
    return str(round(row[column]) if column == "certainty" else row[column])


def _scores(value: str, part: Group) -> Row:
    return {
        "value": value if len(value) <= LONGEST_VALUE else f"{value[:LONGEST_VALUE]}\u2026",
        "clips": len(part.rows),
        "positive": part.labels.mean(),
        "accuracy": sum(row["label"] == row["prediction"] for row in part.rows) / len(part.rows),
        "macro_f1": point("macro_f1", part.labels, part.answers) if len(set(part.labels)) > 1 else None,
    }
