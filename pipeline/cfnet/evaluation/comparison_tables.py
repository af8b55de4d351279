"""A comparison of runs, as Markdown, LaTeX, CSV and JSON."""

import json
import re
from pathlib import Path
from typing import Any

from ..base.files import write_text
from ..base.tables import Row
from ..formats.csv_export import write_csv
from .comparison import LEVEL, METRICS, Run
from .metrics import LEAST_SPEAKERS, shown

Table = list[list[str]]  # the header first
COUNTS = ["run", "split", "clips", "left_out"]
SCORES = [
    metric + kind + end for metric in METRICS for kind in ("", "_diff") for end in ("", "_low", "_high")
]
JUDGED = ["seed_macro_f1_sd", "p", "p_adjusted", "verdict"]
TITLES = {"macro_f1": "Macro F1", "ap": "AP", "brier": "Brier"}
LATEX_COMMANDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}


def write_tables(stem: Path, runs: list[Run], rows: list[Row]) -> str:
    """Write a comparison as .md, .tex and .csv, and return the Markdown."""
    is_synthetic = any("synthetic_sample" in run.metrics for run in runs)
    caption = (
        f"Differences are from {runs[0].name}, on the clips that both predicted. Brackets hold 95% intervals "
        f"over speakers, paired for differences; under {LEAST_SPEAKERS} speakers there are none. "
        "Seed SD is that of macro F1 between single networks. p is of its difference, with Holm's correction."
    ) + " These scores are on the synthetic sample." * is_synthetic
    main, others = _scores(rows, METRICS[:1], with_verdict=True), _scores(rows, METRICS[1:])
    parts = ["\n".join(f"- {_escaped(each)}" for each in sentences(runs, rows))]
    parts += [_markdown(main), _markdown(others), _escaped(caption)]
    markdown = "\n\n".join(filter(None, parts)) + "\n"
    write_text(Path(f"{stem}.md"), markdown)
    write_text(Path(f"{stem}.tex"), _latex(main, caption) + _latex(others, "Other scores of the same runs."))
    changes = {run.name: _changed(run, runs[0]) for run in runs}
    marked = [row | {"params": changes[row["run"]], "synthetic_sample": int(is_synthetic)} for row in rows]
    write_csv(Path(f"{stem}.csv"), [*COUNTS, *SCORES, *JUDGED, "params", "synthetic_sample"], marked)
    return markdown


def as_json(runs: list[Run], rows: list[Row]) -> dict[str, Any]:
    """Give each run's figures by split. Of two runs, the second's also stand at the top."""
    found = [
        {"name": run.name, "params": differing(run, runs[0])}
        | {row["split"]: _figures(row) for row in rows if row["run"] == run.name}
        for run in runs
    ]
    return (found[1] if len(runs) == 2 else {}) | {"reference": runs[0].name, "runs": found}


def differing(run: Run, reference: Run) -> dict[str, list[Any]]:
    """Give the reference's value and the run's, of each param in which they differ."""
    pairs = {key: [reference.params.get(key), run.params.get(key)] for key in reference.params | run.params}
    return {key: pair for key, pair in sorted(pairs.items()) if pair[0] != pair[1]}


def sentences(runs: list[Run], rows: list[Row]) -> list[str]:
    by_name, said = {run.name: run for run in runs}, []
    judged = [row for row in rows if "verdict" in row]
    for row in judged:
        changed = _changed(by_name[row["run"]], runs[0]) or "the same params"
        figures = f"Its {row['split']} macro F1 differs by {shown(row, 'macro_f1_diff', signed=True)}."
        verdict = f"{row['run']} ({changed}) against {runs[0].name}: {row['verdict']}."
        said.append(f"{verdict} {figures}" if row["clips"] else verdict)
    if len(judged) > 1:
        said.append(
            f"Verdicts allow for all {len(judged)} comparisons: the chance of any false one is {LEVEL:.0%}."
        )
    if judged and any(run.seed_sd(judged[0]["split"]) is None for run in runs):
        said.append(
            "A run of one seed may have been lucky or unlucky. Set train.seeds to 5 to allow for that."
        )
    return said


def _changed(run: Run, reference: Run) -> str:
    def typed(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value).replace('"', "")

    return "; ".join(
        f"{key}: {typed(old)} to {typed(new)}" for key, (old, new) in differing(run, reference).items()
    )


def _figures(row: Row) -> Row:
    return {key: value for key, value in row.items() if key not in ("run", "split") and value is not None}


def _scores(rows: list[Row], metrics: tuple[str, ...], with_verdict: bool = False) -> Table:
    header = ["Run", "Split", "Clips", "Left out"] + [
        title for name in metrics for title in (TITLES[name], "Difference")
    ]
    table = [header + ["Seed SD", "p", "Verdict"] * with_verdict]
    for row in rows:
        cells = [str(row[key]) for key in COUNTS]
        for name in metrics:
            cells += [
                shown(row, name),
                shown(row, f"{name}_diff", signed=True) if f"{name}_diff" in row else "",
            ]
        if with_verdict:
            cells += [
                "" if row.get(key) is None else f"{row[key]:.3f}"
                for key in ("seed_macro_f1_sd", "p_adjusted")
            ]
            cells.append(row.get("verdict", ""))
        table.append(cells)
    return table


def _escaped(text: str) -> str:
    return re.sub(r"([\\|<*`]|\](?=\())", r"\\\1", text)


def _markdown(table: Table) -> str:
    header, *body = table
    return "\n".join(
        f"| {' | '.join(map(_escaped, cells))} |" for cells in (header, ["---"] * len(header), *body)
    )


def _in_latex(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return rf"\{LATEX_COMMANDS[found[0]]}{{}}" if found[0] in LATEX_COMMANDS else rf"\{found[0]}"

    return re.sub(r"[\\~^<>|&%$#_{}]", escape, text)


def _latex(table: Table, caption: str) -> str:
    head, *rows = (" & ".join(map(_in_latex, cells)) + r" \\" for cells in table)
    columns = "llrr".ljust(len(table[0]), "l")
    opening = [
        r"\begin{table}",
        rf"\caption{{{_in_latex(caption)}}}",
        r"\scriptsize",
        rf"\begin{{tabular}}{{{columns}}}",
    ]
    return "\n".join(
        [*opening, r"\hline", head, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}", ""]
    )
