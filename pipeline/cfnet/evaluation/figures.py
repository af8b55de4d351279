"""The report's figures, as SVG images."""

import base64
import io

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..model.saved import Member
from .curves import CLASSES, calibration_points, confusion, precision_recall_points
from .groups import Group, headline
from .results import Results

STYLE = {
    "svg.hashsalt": "cfnet",  # the same results give the same bytes
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
}
BLUE, GREY = "#2a62a8", "#8a8f98"
UNIT = (-0.02, 1.02)
HISTORIES = {"train_loss": "Training loss", "val_macro_f1": "Macro F1 on the stopping clips"}


def draw_figures(results: Results) -> dict[str, str]:
    """Give each figure's data URL, by its title."""
    figures = {}
    drawings = {
        "Confusion matrix": _confusion,
        "Precision and recall": _precision_recall,
        "Calibration": _calibration,
    }
    members = [member for fit in results.model.fits for member in fit.members]
    with rc_context(STYLE):  # type: ignore[arg-type]
        if name := headline(results.groups):
            for title, draw in drawings.items():
                axes = _axes()
                draw(axes, results.groups[name])
                figures[f"{title}, {name}"] = _url(axes)
        for key, title in HISTORIES.items():
            if key in members[0].history[0]:
                axes = _axes()
                _history(axes, members, key)
                figures[title] = _url(axes)
    return figures


def _axes() -> Axes:
    return Figure(figsize=(3.8, 3.0)).add_axes((0.19, 0.17, 0.77, 0.78))


def _url(axes: Axes) -> str:
    svg = io.BytesIO()
    axes.figure.savefig(svg, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _history(axes: Axes, members: list[Member], key: str) -> None:
    for member in members:
        values = [epoch[key] for epoch in member.history]
        kept = [member.kept_epoch - 1] if member.kept_epoch else []
        axes.plot(range(1, len(values) + 1), values, "-o", color=BLUE, alpha=0.7, markevery=kept)
    axes.set(xlabel="epoch (a dot marks the one kept)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _confusion(axes: Axes, group: Group) -> None:
    counts = confusion(group)
    axes.pcolormesh([-0.5, 0.5, 1.5], [-0.5, 0.5, 1.5], counts, cmap="Blues", vmin=0, vmax=2 * counts.max())
    for actual in (0, 1):
        for called in (0, 1):
            axes.text(called, actual, counts[actual, called], ha="center", va="center", size=14)
    axes.set_xticks([0, 1], CLASSES)
    axes.set_yticks([0, 1], CLASSES, rotation=90, va="center")
    axes.set(xlabel="predicted", ylabel="actual", ylim=(1.5, -0.5))


def _precision_recall(axes: Axes, group: Group) -> None:
    points = precision_recall_points(group)
    axes.plot([each["recall"] for each in points], [each["precision"] for each in points], ".-", color=BLUE)
    axes.axhline(group.labels.mean(), color=GREY, linestyle=":")
    axes.set(xlabel="recall (dotted: chance)", ylabel="precision", xlim=UNIT, ylim=UNIT)


def _calibration(axes: Axes, group: Group) -> None:
    points = calibration_points(group)
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.plot([each["predicted"] for each in points], [each["observed"] for each in points], "o-", color=BLUE)
    for each in points:
        axes.annotate(
            each["clips"], (each["predicted"], each["observed"]), (7, -3), textcoords="offset points", size=8
        )
    axes.set(xlabel="probability (numbers: clips)", ylabel="share with A/H", xlim=UNIT, ylim=UNIT)
