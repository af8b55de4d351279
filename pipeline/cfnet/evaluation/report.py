"""report.html and the model card. Neither holds a face, a transcript or an id."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

from ..base.files import write_text
from ..base.version import __version__
from ..extractors.quality import problem_counts
from .breakdowns import breakdowns, mean_fusion_weights
from .conclusions import BASELINES, conclusions
from .figures import draw_figures
from .groups import headline
from .methods import backbones_used, methods, settings
from .metrics import LEAST_SPEAKERS, shown
from .results import Results

TEMPLATES = Path(__file__).with_name("templates")
METRIC_TITLES = {
    "macro_f1": "Macro F1",
    "macro_f1_classes_apart": "Macro F1, with each speaker's classes as two people",
    "ap": "AP (scikit-learn)",
    "ap_organisers": "AP (challenge organisers)",
    "brier": "Brier score (lower is better)",
    "precision_ah": "Precision, A/H",
    "precision_no_ah": "Precision, no A/H",
    "recall_ah": "Recall, A/H",
    "recall_no_ah": "Recall, no A/H",
    "f1_ah": "F1, A/H",
    "f1_no_ah": "F1, no A/H",
    "seed_macro_f1_mean": "Macro F1 of one seed, mean",
    "seed_macro_f1_sd": "Macro F1 of one seed, SD",
    "timeline_ap": "AP over time, timeline",
    "timeline_ap_flat": "AP over time, clip painted flat",
}
AMOUNT_TITLES = {
    "ah_clips": "Clips with A/H",
    "expected_ah_clips": "Expected: the sum of the probabilities",
    "flagged_ah_clips": "Flagged: at or above the threshold",
}
AGREEMENT_TITLES = {
    "kappa": "By turn, kappa",
    "time_kappa": "By second, kappa",
    "event_f1": "By event, F1",
    "icc": "By participant, ICC(A,1)",
}


def render(folder: Path, template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader([folder, TEMPLATES]),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(values)


def write_report(path: Path, results: Results) -> None:
    name = headline(results.groups)
    extra = {
        "conclusions": conclusions(results),
        "methods": methods(results),
        "baselines": BASELINES,
        "figures": draw_figures(results),
        "headline": name,
        "breakdowns": breakdowns(results.groups[name], results.rows) if name else {},
        "fusion_weights": mean_fusion_weights(results.groups[name], results.fusion_weights) if name else {},
        "problems": problem_counts(results.quality),
    }
    write_text(path, render(TEMPLATES, "report.html", **_facts(results), **extra))


def write_model_card(path: Path, results: Results) -> None:
    write_text(path, render(TEMPLATES, "model_card.md", **_facts(results)))


def _facts(results: Results) -> dict[str, Any]:
    """Gather what the report and the card both show."""
    scores = {name: results.metrics[name] for name in results.groups}
    model = results.model
    return {
        "model": model,
        "cfnet_version": __version__,
        "metrics": results.metrics,
        "scores": scores,
        "titles": {
            key: title for key, title in METRIC_TITLES.items() if any(key in each for each in scores.values())
        },
        "few": [name for name, each in scores.items() if each["speakers"] < LEAST_SPEAKERS],
        "amounts": AMOUNT_TITLES,
        "agreements": {name: each["agreement"] for name, each in scores.items() if "agreement" in each},
        "agreement_titles": AGREEMENT_TITLES,
        "least_speakers": LEAST_SPEAKERS,
        "stopped_on": [name for name, group in results.groups.items() if group.rows[0]["role"] == "stopping"],
        "fitted": len({identity for fit in model.fits for identity in fit.fitted}),
        "backbones": backbones_used(model),
        "settings": settings(model),
        "shown": shown,
    }
