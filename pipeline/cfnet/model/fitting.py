"""Training a whole model: a fit for each fold, and in each fit a member for each seed."""

from collections import Counter
from functools import partial
from statistics import median

import numpy as np

from ..base.errors import UserError, say
from ..base.params import ModelParams, TrainParams
from ..base.provenance import read_extraction
from ..base.tables import Tables
from ..base.version import __version__
from ..corpus.checks import check_trainable
from ..runtime.device import described, network_device
from ..runtime.workers import local_workers, share_cores
from .architecture import Architecture
from .batches import Batcher
from .dataset import Dataset, Example, open_dataset
from .folds import Fold, make_folds
from .saved import Fit, Member, SavedModel, model_code_digest
from .training import AnchorLogits, Trainer


def train_model(tables: Tables, params: ModelParams, train: TrainParams) -> SavedModel:
    extraction, code_digest = read_extraction(tables), model_code_digest()
    with open_dataset(tables, labelled_only=True) as data:
        architecture = Architecture.of(params, _widths(data, params, train))
        say(f"Training {params.name} on {', '.join(architecture.widths)}")
        say(f"train: in fp32 on {described(network_device())}")
        examples = data.usable(architecture.widths)
        check_trainable([(example.split, example.label) for example in examples], train)
        folds = make_folds(examples, train)
        fits, trainers = zip(*(_start_fit(data, fold, architecture, train) for fold in folds), strict=True)
        members = _train_members(list(trainers), range(train.seed, train.seed + train.seeds))
    for number, member in enumerate(members):
        fits[number // train.seeds].members.append(member)
        kept = f"epoch {member.kept_epoch}" if member.kept_epoch else "the anchor alone"
        say(f"seed {member.seed}: kept {kept}, after {len(member.history)} epochs")
    fitted = {example for fold in folds for example in fold.fitted}
    seconds = [example.end - example.start for example in fitted if example.end] or [0.0]
    read = [data.transcripts[each.clip_id] for each in examples if each in fitted and each.words]
    return SavedModel(
        cfnet_version=__version__,
        code_digest=code_digest,
        plugins={part.key: part.digest for part in architecture.parts if part.digest},
        model=params,
        train=train,
        extraction=extraction,
        widths=architecture.widths,
        synthetic=any(data.media[example.clip_id].synthetic for example in fitted),
        speakers=len({example.speaker for example in fitted}),
        languages=[
            language for language, _ in Counter(each.language for each in read).most_common() if language
        ],
        supplied_share=sum(each.origin == "supplied" for each in read) / max(1, len(read)),
        typical_seconds=median(seconds),
        longest_seconds=max(seconds),
        fits=list(fits),
    )


def _widths(data: Dataset, params: ModelParams, train: TrainParams) -> dict[str, int]:
    """Give the width of each modality that is asked for, and that some training clip has."""
    fitted = [example for example in data.examples if example.split in train.fit_on]
    if not fitted:
        check_trainable([], train)
    had = {name for example in fitted for name in example.modalities}
    wanted = had.intersection(params.modalities)
    widths = {name: width for name, width in data.widths.items() if name in wanted}
    if not widths:
        raise UserError(
            f"model.modalities is {params.modalities}, but the training clips have only {sorted(had)}. "
            "Add one of those."
        )
    return widths


def _start_fit(
    data: Dataset, fold: Fold, architecture: Architecture, train: TrainParams
) -> tuple[Fit, Trainer]:
    """Work out what a fold's seeds share, which is its training means and its anchor."""
    fit = Fit(
        fitted=_identities(fold.fitted), stopping=_identities(fold.stopping), scored=_identities(fold.scored)
    )
    for name, stream in data.streams.items():
        if name in architecture.widths:
            means = [stream.means[example.clip_id] for example in fold.fitted if name in example.steps]
            mean = np.mean(means, axis=0, dtype=float) if means else np.zeros(stream.width)
            fit.means[name] = mean.astype(np.float32)
    anchor, out_of_fold = architecture.kind().fit_anchor(fold.fitted, architecture.widths)
    if anchor:
        fit.terms, fit.prompts, fit.anchor_arrays = anchor.terms, anchor.prompts, anchor.arrays
    batcher = Batcher(data.streams, data.speakers, fit.means, network_device())
    logits = AnchorLogits(out_of_fold, fit.anchor_logits(fold.stopping))
    return fit, Trainer(architecture, train, batcher, fold, logits)


def _train_members(trainers: list[Trainer], seeds: range) -> list[Member]:
    """Train each seed of each fold on a core of its own, which is much faster than splitting each."""
    tasks = [partial(trainer.train, seed) for trainer in trainers for seed in seeds]
    workers, threads = share_cores(len(tasks), accelerated=network_device().type != "cpu")
    if workers == 1:
        return [task() for task in tasks]
    with local_workers(workers, threads) as submit:
        futures = [submit(task) for task in tasks]
        return [future.result() for future in futures]


def _identities(examples: list[Example]) -> list[str]:
    return sorted({example.identity for example in examples})
