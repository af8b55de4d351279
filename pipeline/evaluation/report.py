"""report.html and the model card. Neither holds a face, a transcript or an id."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from ..base.files import write_text
from ..features.quality import problem_counts
from .curves import headline
from .figures import draw_figures
from .groups import Group
from .metrics import LEAST_SPEAKERS, point, shown
from .predictions import own_columns
from .results import Results

TEMPLATES = Path(__file__).with_name("templates")
METRIC_TITLES = {
    "macro_f1": "Macro F1",
    "ap": "AP (scikit-learn)",
    "ap_organisers": "AP (challenge organisers)",
    "brier": "Brier score (lower is better)",
    "recall_ah": "Recall, A/H",
    "recall_no_ah": "Recall, no A/H",
    "f1_ah": "F1, A/H",
    "f1_no_ah": "F1, no A/H",
    "seed_macro_f1_mean": "Macro F1 of one seed, mean",
    "seed_macro_f1_sd": "Macro F1 of one seed, SD",
    "timeline_ap": "AP over time, timeline",
    "timeline_ap_flat": "AP over time, clip painted flat",
}
MOST_VALUES = 12
LONGEST_VALUE = 200


def render(folder: Path, template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader([folder, TEMPLATES]),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(values)


def write_report(path: Path, results: Results) -> None:
    name = headline(results.groups)
    extra = {
        "figures": draw_figures(results),
        "headline": name,
        "breakdowns": breakdowns(results.groups[name]) if name else {},
        "problems": problem_counts(results.quality),
    }
    write_text(path, render(TEMPLATES, "report.html", **_facts(results), **extra))


def write_model_card(path: Path, results: Results) -> None:
    write_text(path, render(TEMPLATES, "model_card.md", **_facts(results)))


def _facts(results: Results) -> dict[str, Any]:
    scores = {name: results.metrics[name] for name in results.groups}
    about = results.about
    return {
        "about": about,
        "metrics": results.metrics,
        "scores": scores,
        "titles": {
            key: title for key, title in METRIC_TITLES.items() if any(key in each for each in scores.values())
        },
        "few": [name for name, each in scores.items() if each["speakers"] < LEAST_SPEAKERS],
        "least_speakers": LEAST_SPEAKERS,
        "stopped_on": [name for name, group in results.groups.items() if group.rows[0]["role"] == "stopping"],
        "fitted": len({identity for fit in about.fits for identity in fit.fitted}),
        "backbones": [each for each in about.extraction.backbones.values() if each.commit],
        "settings": {"model": about.model, "train": about.train}
        | {name: getattr(about.extraction, name) for name in ("faces", "audio", "normalise")},
        "shown": shown,
    }


def breakdowns(group: Group) -> dict[str, list[dict[str, Any]]]:
    """Scores for each value of a column. A value that only one speaker has could name them, and is pooled."""
    tables = {}
    for column in ("prompt", "certainty", *own_columns(group.rows)):
        by_value = defaultdict(list)
        for row in group.rows:
            value = row[column]
            by_value[
                "(empty)" if value is None else str(round(value) if column == "certainty" else value)
            ].append(row)
        if list(by_value) == ["(empty)"]:
            continue
        shared = [value for value, rows in by_value.items() if len({row["speaker"] for row in rows}) > 1]
        named = sorted(sorted(shared, key=lambda value: -len(by_value[value]))[:MOST_VALUES])
        parts = {value: by_value.pop(value) for value in named}
        if not parts:
            continue
        if by_value:
            parts["(all others)"] = [row for rows in by_value.values() for row in rows]
        tables[column] = [_breakdown_row(value, Group(rows, 0)) for value, rows in parts.items()]
    return tables


def _breakdown_row(value: str, part: Group) -> dict[str, Any]:
    return {
        "value": value[:LONGEST_VALUE],
        "clips": len(part.rows),
        "positive": part.labels.mean(),
        "accuracy": sum(row["label"] == row["prediction"] for row in part.rows) / len(part.rows),
        "macro_f1": point("macro_f1", part.labels, part.probabilities) if len(set(part.labels)) > 1 else None,
    }
