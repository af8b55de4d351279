"""The paper's ablation, run as DVC experiments."""

import io
from pathlib import Path

import pyarrow.parquet as pq

from ..base.errors import UserError, say
from ..base.files import digest_of
from ..base.params import MODALITIES, load_params
from ..base.paths import MODEL, PARAMS, PREDICTIONS, REPORTS
from ..base.plugins import PLUGINS
from ..base.tables import Row, read_rows
from ..evaluation.comparison import compare, write_tables
from ..evaluation.groups import scored_groups
from ..model.saved import SavedModel
from .study.tools import dvc, git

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


def ablate(study: Path, only: list[str]) -> str:
    """Compare each run with the workspace's model. Write the tables, and return the one in Markdown."""
    if unknown := set(only) - set(RUNS):
        raise UserError(f"There is no run named {unknown.pop()!r}. Choose from: {', '.join(RUNS)}.")
    dvc(study, "repro")
    results = {"full": read_rows(study / PREDICTIONS)}
    if not scored_groups(results["full"]):
        raise UserError(
            "Every labelled clip is fitted, so there is nothing to compare. Hold a split out of train.fit_on."
        )
    model = SavedModel.load(study / MODEL)
    # The lock file names the data, code and params, so a run of an earlier state is never reused.
    state = digest_of((study / "dvc.lock").read_text())[:8]
    for run in only or RUNS:
        if run.endswith("-only") and run.removesuffix("-only") not in model.widths:
            say(f"{run}: skipped, since the model lacks that modality")
        else:
            results[run] = _predictions(study, f"{run}-{state}", RUNS[run])
    rows = compare(results, "full", load_params(study / PARAMS).evaluate.resamples)
    return write_tables(study / REPORTS / "ablation", rows, model.synthetic)


def _predictions(study: Path, name: str, changes: list[str]) -> list[Row]:
    if (rows := _finished(study, name)) is not None:
        say(f"{name}: done already")
        return rows
    git(study, "add", PLUGINS)  # the experiment's snapshot has only what git tracks
    dvc(study, "exp", "run", "--temp", "--name", name, *(f"--set-param={each}" for each in changes))
    if (rows := _finished(study, name)) is None:
        raise UserError(f"The experiment {name} left no predictions. See `dvc exp show`, and run this again.")
    return rows


def _finished(study: Path, name: str) -> list[Row] | None:
    """Read the predictions of the experiment with this name, if there is one."""
    from dvc.api import DVCFileSystem

    for commit in git(study, "for-each-ref", "--format=%(objectname)", f"refs/exps/*/*/{name}").split():
        try:
            content = DVCFileSystem(str(study), rev=commit).read_bytes(f"/{PREDICTIONS.as_posix()}")
        except FileNotFoundError:  # `dvc gc` or `cfnet forget` has been here
            dvc(study, "exp", "remove", name)
            return None
        return list(pq.read_table(io.BytesIO(content)).to_pylist())
    return None
