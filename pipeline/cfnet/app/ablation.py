"""The paper's ablation, and the alternatives that it names, run as DVC experiments."""

from pathlib import Path

from ..base.errors import UserError, say
from ..base.files import digest_of
from ..base.params import MODALITIES, load_params
from ..base.paths import MODEL, PARAMS, REPORTS
from ..base.plugins import PLUGINS, is_plugin
from ..evaluation.comparison import Run, compare
from ..evaluation.comparison_tables import write_tables
from ..model.saved import SavedModel
from .runs import WORKSPACE, Gone, read_run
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
    "attention-fusion": ["model.fusion=attention"],
    "lowrank-fusion": ["model.fusion=lowrank"],
    "speaker-adversary": ["train.speaker_adversary=1"],
    "tuned-text": ["text.tune_layers=1"],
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
    runs, params = [read_run(study, "full", WORKSPACE)], load_params(study / PARAMS)
    compare(runs, params.evaluate.resamples)  # which refuses, before any long work, if nothing is scored
    model = SavedModel.load(study / MODEL)
    # The lock file names the data, code and params, so a run of an earlier state is never reused.
    state = digest_of((study / "dvc.lock").read_text())[:8]
    for name, changes in RUNS.items():
        experiment = f"{name}-{state}"
        if run := _finished(study, name, experiment):
            say(f"{experiment}: done already")
            runs.append(run)
        elif name in (only or RUNS) and (reason := _why_not(name, model)):
            say(f"{name}: skipped, since {reason}")
        elif name in (only or RUNS):
            git(study, "add", PLUGINS)  # the experiment's snapshot has only what git tracks
            options = (f"--set-param={each}" for each in changes)
            dvc(study, "exp", "run", "--temp", "--name", experiment, *options)
            if not (run := _finished(study, name, experiment)):
                raise UserError(f"{experiment} left no predictions. See `dvc exp show`, and run this again.")
            runs.append(run)
    return write_tables(study / REPORTS / "ablation", runs, compare(runs, params.evaluate.resamples))


def _why_not(name: str, model: SavedModel) -> str | None:
    if name.endswith("-only") and name.removesuffix("-only") not in model.widths:
        return "the model lacks that modality"
    if name == "tuned-text" and ("text" not in model.widths or is_plugin(model.extraction.text.encoder)):
        return "the model has no text encoder to tune"
    return None


def _finished(study: Path, name: str, experiment: str) -> Run | None:
    for commit in git(study, "for-each-ref", "--format=%(objectname)", f"refs/exps/*/*/{experiment}").split():
        try:
            return read_run(study, name, commit)
        except Gone:
            dvc(study, "exp", "remove", experiment)
    return None
