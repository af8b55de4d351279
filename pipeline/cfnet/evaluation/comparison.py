"""Runs compared with a reference run on the same clips, as tables for a paper."""

from pathlib import Path

from ..base.files import write_text
from ..base.tables import Row
from ..formats.csv_export import write_csv
from .groups import Group, scored_groups
from .metrics import LEAST_SPEAKERS, shown

METRICS = ("macro_f1", "ap")
COUNTS = ["run", "split", "clips", "left_out"]
SCORES = [
    name + end for name in ("macro_f1", "macro_f1_diff", "ap", "ap_diff") for end in ("", "_low", "_high")
]
HEADER = ["Run", "Split", "Clips", "Left out", "Macro F1", "Minus full model", "AP"]


def compare(runs: dict[str, list[Row]], reference: str, resamples: int) -> list[Row]:
    """Score each run's predictions, and their difference from the reference's, on the clips of both."""
    rows = []
    for split, full in scored_groups(runs[reference]).items():
        for run, predictions in runs.items():
            theirs = {row["clip_id"]: row for row in predictions if row["probability"] is not None}
            paired = Group([row for row in full.rows if row["clip_id"] in theirs], 0)
            left_out = full.left_out + len(full.rows) - len(paired.rows)
            row: Row = {"run": run, "split": split, "clips": len(paired.rows), "left_out": left_out}
            if paired.rows:
                bootstrap = paired.bootstrap(resamples)
                own = Group([theirs[clip_id] for clip_id in paired.ids], 0).answers
                row |= bootstrap.scores(own, METRICS)
                for metric in METRICS if run != reference else ():
                    row |= bootstrap.difference(metric, own, paired.answers, f"{metric}_diff")
            rows.append(row)
    return rows


def write_tables(stem: Path, rows: list[Row], synthetic: bool) -> str:
    """Write a comparison as .md, .tex and .csv, and return the Markdown."""
    caption = (
        "Brackets hold 95% intervals over speakers, paired for differences. "
        f"Under {LEAST_SPEAKERS} speakers there are none."
    )
    if synthetic:
        caption += " These scores are on the synthetic sample."
    body = []
    for row in rows:
        scores = [shown(row, "macro_f1"), shown(row, "macro_f1_diff", signed=True), shown(row, "ap")]
        body.append([str(row[key]) for key in COUNTS] + scores)
    markdown = _markdown(body, caption)
    write_text(stem.with_suffix(".md"), markdown)
    write_text(stem.with_suffix(".tex"), _latex(body, caption))
    marked = [row | {"synthetic_sample": int(synthetic)} for row in rows]
    write_csv(stem.with_suffix(".csv"), [*COUNTS, *SCORES, "synthetic_sample"], marked)
    return markdown


def _markdown(body: list[list[str]], caption: str) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (HEADER, ["---"] * len(HEADER), *body)]
    return "\n".join([*lines, "", caption, ""])


def _latex(body: list[list[str]], caption: str) -> str:
    head, *rows = (" & ".join(cells) + r" \\" for cells in (HEADER, *body))
    opening = [
        r"\begin{table}",
        r"\caption{" + caption.replace("%", r"\%") + "}",
        r"\begin{tabular}{llrrlll}",
    ]
    closing = [r"\end{tabular}", r"\end{table}", ""]
    return "\n".join([*opening, r"\hline", head, r"\hline", *rows, r"\hline", *closing])
