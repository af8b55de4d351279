"""Training a whole model: every fold, its anchor, and every seed."""

from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

from ..base.errors import UserError, say
from ..base.params import MODALITIES, ModelParams, TrainParams
from ..base.tables import Tables, read_notes
from ..corpus.checks import check_trainable
from ..runtime.device import choose_device
from ..runtime.pool import local_pool, share_cores, with_threads
from .anchor import fit_anchor
from .dataset import Dataset, Example, open_dataset
from .folds import Plan, plan_fits
from .saved import Description, Extraction, Fit, FitRecord, Member, SavedModel
from .training import Run, Trained, train_network


def train_model(tables: Tables, model: ModelParams, train: TrainParams) -> SavedModel:
    with open_dataset(tables, labelled_only=True) as data:
        widths = _widths(data, model, train)
        examples = data.usable(widths)
        check_trainable([(example.split, example.label) for example in examples], train)
        plans = plan_fits(examples, train)
        fits, runs = zip(*(_prepare(data, plan, widths, model, train) for plan in plans), strict=True)
        trained = _train_all([replace(run, seed=train.seed + n) for run in runs for n in range(train.seeds)])
    by_fold = [trained[at : at + train.seeds] for at in range(0, len(trained), train.seeds)]
    for fit, members in zip(fits, by_fold, strict=True):
        fit.networks = [member.weights for member in members]
    fitted = {example for plan in plans for example in plan.fitted}
    seconds = [example.end - example.start for example in fitted if example.end] or [0.0]
    about = Description(
        model=model,
        train=train,
        extraction=_extraction(tables, data),
        widths=widths,
        synthetic=any(data.media[example.clip_id].synthetic for example in fitted),
        speakers=len({example.speaker for example in fitted}),
        typical_seconds=median(seconds),
        longest_seconds=max(seconds),
        fits=list(map(_record, fits, plans, by_fold)),
    )
    return SavedModel(about, list(fits))


def _widths(data: Dataset, model: ModelParams, train: TrainParams) -> dict[str, int]:
    """The modalities that are asked for, and that some training clip has."""
    fitted = [example for example in data.examples if example.split in train.fit_on]
    if not fitted:
        check_trainable([], train)
    had = {name for example in fitted for name in example.modalities}
    widths = {name: width for name, width in data.widths.items() if name in had & {*model.modalities}}
    if not widths:
        raise UserError(
            f"model.modalities is {model.modalities}, but the training clips have only {sorted(had)}. "
            "Add one of those."
        )
    say(f"Training {model.name} on {', '.join(widths)}")
    return widths


def _prepare(
    data: Dataset, plan: Plan, widths: dict[str, int], model: ModelParams, train: TrainParams
) -> tuple[Fit, Run]:
    """What a fold's seeds share: its training means and its anchor."""
    means = {}
    for name, stream in data.streams.items():
        if name in widths:
            clips = [stream.means[example.clip_id] for example in plan.fitted if name in example.steps]
            means[name] = np.mean(clips or [np.zeros(stream.width)], axis=0, dtype=float).astype(np.float32)
    anchor, logits = None, (np.zeros(len(plan.fitted)), np.zeros(len(plan.stopping)))
    if model.name == "anchored":
        anchor, out_of_fold = fit_anchor(plan.fitted, widths.get("text", 0))
        logits = out_of_fold, anchor.logits(plan.stopping)
    inputs = widths, data.streams, data.speakers, means, plan.fitted, plan.stopping
    return Fit(means, anchor, []), Run(model, train, train.seed, *inputs, *logits)


def _train_all(runs: list[Run]) -> list[Trained]:
    """Several runs take a core each, which is much faster than sharing each run between cores."""
    workers, threads = share_cores(len(runs), accelerated=choose_device().type != "cpu")
    if workers == 1:
        return list(map(train_network, runs))
    with local_pool(workers) as pool:
        return list(pool.map(partial(with_threads, threads), [partial(train_network, run) for run in runs]))


def _record(fit: Fit, plan: Plan, trained: list[Trained]) -> FitRecord:
    def identities(examples: list[Example]) -> list[str]:
        return sorted({example.identity for example in examples})

    members = [Member(seed=each.seed, kept_epoch=each.kept_epoch, history=each.history) for each in trained]
    for member in members:
        kept = f"epoch {member.kept_epoch}" if member.kept_epoch else "the anchor alone"
        say(f"seed {member.seed}: kept {kept}, after {len(member.history)} epochs")
    return FitRecord(
        fitted=identities(plan.fitted),
        stopping=identities(plan.stopping),
        scored=identities(plan.scored),
        members=members,
        terms=fit.anchor.terms if fit.anchor else [],
        prompts=fit.anchor.prompts if fit.anchor else [],
    )


def _extraction(tables: Tables, data: Dataset) -> Extraction:
    """Read from the tables themselves, so that it is what made the features."""
    notes: dict[str, dict[str, object]] = {name: read_notes(tables.features(name)) for name in MODALITIES}
    notes["transcribe"] = read_notes(tables.transcripts)
    return Extraction.model_validate(
        {
            "backbones": {kind: each["backbone"] for kind, each in notes.items()},
            "faces": notes["visual"]["settings"],
            "audio": notes["audio"]["settings"],
            "transcribe": notes["transcribe"]["settings"],
            "normalise": data.speakers.params,
        }
    )
