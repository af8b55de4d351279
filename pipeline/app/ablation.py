"""The paper's ablation as DVC experiments, and one table of their paired differences."""

import io
import json
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from ..base.errors import UserError, say
from ..base.files import digest_of, write_text
from ..base.params import MODALITIES, load_params
from ..base.tables import read_rows
from ..corpus.sheets import write_csv
from ..evaluation.groups import Group, scored_groups
from ..evaluation.metrics import LEAST_SPEAKERS, shown
from ..model.saved import DESCRIPTION
from .api import STUDY_MODEL
from .study import dvc, git
from .submission import PREDICTIONS

Rows = list[dict[str, Any]]
REGULARISERS = {
    "no-certainty-head": ["train.certainty_loss=0"],
    "no-focal-loss": ["train.focal_gamma=0"],
    "no-mixup": ["train.mixup_alpha=0"],
    "no-modality-dropout": ["train.modality_dropout=0"],
}
RUNS = {
    "mean-fusion": ["model.fusion=mean"],
    "concat-fusion": ["model.fusion=concat"],
    **REGULARISERS,
    "none-of-those-four": [change for changes in REGULARISERS.values() for change in changes],
    "no-speaker-normalisation": ["normalise.method=none"],
    "no-bigru": ["model.temporal=none"],
    "no-certainty-weight": ["train.certainty_weight=false"],
    **{f"{name}-only": [f"model.modalities=[{name}]"] for name in MODALITIES},
}
COLUMNS = ["run", "split", "clips", "left_out"] + [
    name + end for name in ("macro_f1", "macro_f1_diff", "ap", "ap_diff") for end in ("", "_low", "_high")
]


def ablate(study: Path, only: list[str]) -> str:
    if unknown := set(only) - set(RUNS):
        raise UserError(f"There is no run named {unknown.pop()!r}. Choose from: {', '.join(RUNS)}.")
    dvc(study, "repro")
    results = {"full": read_rows(study / PREDICTIONS)}
    if not scored_groups(results["full"]):
        raise UserError(
            "Every labelled clip is fitted, so there is nothing to compare. Hold a split out of train.fit_on."
        )
    had = json.loads((study / STUDY_MODEL / DESCRIPTION).read_bytes())["widths"]
    # The lock file names the data, code and params, so a run of an earlier state is never reused.
    state = digest_of((study / "dvc.lock").read_text())[:8]
    for run in only or RUNS:
        if run.endswith("-only") and run.removesuffix("-only") not in had:
            say(f"{run}: skipped, since the model lacks that modality")
        else:
            results[run] = _predictions(study, f"{run}-{state}", RUNS[run])
    rows = compare(results, load_params(study / "params.yaml").evaluate.resamples)
    return write_tables(study / "reports", rows, synthetic=results["full"][0]["synthetic_model"])


def _predictions(study: Path, name: str, changes: list[str]) -> Rows:
    if (rows := _finished(study, name)) is not None:
        say(f"{name}: done already")
        return rows
    dvc(study, "exp", "run", "--temp", "--name", name, *(f"--set-param={each}" for each in changes))
    if (rows := _finished(study, name)) is None:
        raise UserError(f"The experiment {name} left no predictions. See `dvc exp show`, and run this again.")
    return rows


def _finished(study: Path, name: str) -> Rows | None:
    from dvc.api import DVCFileSystem

    for commit in git(study, "for-each-ref", "--format=%(objectname)", f"refs/exps/*/*/{name}").split():
        try:
            content = DVCFileSystem(str(study), rev=commit).read_bytes(f"/{PREDICTIONS}")
        except FileNotFoundError:  # `dvc gc` or `cfnet forget` has been here
            dvc(study, "exp", "remove", name)
            return None
        return list(pq.read_table(io.BytesIO(content)).to_pylist())
    return None


def compare(results: dict[str, Rows], resamples: int) -> Rows:
    """Each run against the full model, on the clips that both predicted."""
    rows = []
    for split, full in scored_groups(results["full"]).items():
        for run, predictions in results.items():
            theirs = {row["clip_id"]: row for row in predictions if row["probability"] is not None}
            paired = Group([row for row in full.rows if row["clip_id"] in theirs], 0)
            row = {"run": run, "split": split, "clips": len(paired.rows)}
            row["left_out"] = full.left_out + len(full.rows) - len(paired.rows)
            if paired.rows:
                bootstrap, own = (
                    paired.bootstrap(resamples),
                    Group([theirs[clip_id] for clip_id in paired.ids], 0),
                )
                row |= bootstrap.scores(own.probabilities, ("macro_f1", "ap"))
                for metric in ("macro_f1", "ap") if run != "full" else ():
                    row |= bootstrap.difference(
                        metric, own.probabilities, paired.probabilities, f"{metric}_diff"
                    )
            rows.append(row)
    return rows


def write_tables(folder: Path, rows: Rows, synthetic: bool) -> str:
    """Write ablation.md, .csv and .tex, and return the Markdown."""
    caption = "Brackets hold 95% intervals over speakers, paired for differences. "
    caption += f"Under {LEAST_SPEAKERS} speakers there are none."
    caption += " These scores are on the synthetic sample." if synthetic else ""
    header = ["Run", "Split", "Clips", "Left out", "Macro F1", "Minus full model", "AP"]
    body = [
        [
            *(str(row[key]) for key in COLUMNS[:4]),
            shown(row, "macro_f1"),
            shown(row, "macro_f1_diff", True),
            shown(row, "ap"),
        ]
        for row in rows
    ]
    markdown = "\n".join(
        [*(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *body)), "", caption, ""]
    )
    head, *lines = (" & ".join(cells) + r" \\" for cells in (header, *body))
    latex = [
        r"\begin{table}",
        r"\caption{" + caption.replace("%", r"\%") + "}",
        r"\begin{tabular}{llrrlll}",
        r"\hline",
    ]
    latex += [head, r"\hline", *lines, r"\hline", r"\end{tabular}", r"\end{table}", ""]
    write_text(folder / "ablation.md", markdown)
    write_text(folder / "ablation.tex", "\n".join(latex))
    write_csv(
        folder / "ablation.csv",
        [*COLUMNS, "synthetic_sample"],
        [row | {"synthetic_sample": int(synthetic)} for row in rows],
    )
    return markdown
