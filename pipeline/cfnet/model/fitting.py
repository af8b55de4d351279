"""Training a whole model: a fit for each fold, and in each fit a member for each seed."""

from collections import Counter
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

from ..base.errors import UserError, say
from ..base.params import ModelParams, TrainParams
from ..base.provenance import Extraction, read_extraction
from ..base.tables import Tables
from ..base.version import __version__
from ..corpus.checks import check_trainable
from ..runtime.device import described, network_device
from ..runtime.workers import WORTH_WORKERS_SECONDS, local_workers, share_cores
from .architecture import Architecture
from .dataset import Dataset, Example, Parts, open_dataset
from .exchange import has_exchanges
from .fold_fitting import FoldFitting
from .folds import Fold, make_folds, rehearsal_of
from .parts import cut_into_parts, load_tokens
from .saved import Member, SavedModel, model_code_digest
from .tuning import Tuning
from .windows import LONGEST_WINDOW_SECONDS, SHORTEST_WINDOW_SECONDS

LEAST_SEGMENTED_CLIPS = 5


def train_model(tables: Tables, params: ModelParams, train: TrainParams) -> SavedModel:
    with open_dataset(tables) as data:
        extraction, widths = read_extraction(tables).without_paths(), _widths(data, params, train)
        architecture = Architecture.of(params, widths, tuning=Tuning.of(extraction, widths))
        say(f"Training {params.name} on {', '.join(architecture.widths)}")
        say(f"train: in fp32 on {described(network_device())}")
        clips = [clip for clip in data.usable(architecture.widths) if not clip.apart]
        labelled = [clip for clip in clips if clip.label is not None]
        check_trainable([(clip.split, clip.label) for clip in labelled], train)
        folds = make_folds(labelled, train)
        rehearsals = {n: rehearsal for n, fold in enumerate(folds) if (rehearsal := rehearsal_of(fold))}
        fitted = list(dict.fromkeys(clip for fold in folds for clip in fold.fitted))
        architecture = replace(architecture, reads_context=has_exchanges(fitted))
        model = _untrained(extraction, data, architecture, train, fitted)
        parts = _parts(model, data, clips, [*folds, *rehearsals.values()])
        start = partial(FoldFitting, data, model, architecture, parts)
        fittings, trials = list(map(start, folds)), {n: start(fold) for n, fold in rehearsals.items()}
        seeds = range(train.seed, train.seed + train.seeds)
        _train_members(dict.fromkeys(fittings, seeds) | dict.fromkeys(trials.values(), seeds[:1]))
        model.fits = [fitting.finish() for fitting in fittings]
        for number, trial in trials.items():
            model.fits[number].calibrate_as(trial.finish())
    for fit in model.fits:
        for member in fit.members:
            say(_outcome(member))
        for member in fit.timeline.members if fit.timeline else ():
            say(f"timeline, {_outcome(member)}")
    model.threshold = model.calibration().threshold
    return model


def _untrained(
    extraction: Extraction,
    data: Dataset,
    architecture: Architecture,
    train: TrainParams,
    fitted: list[Example],
) -> SavedModel:
    """Describe a model that has no fits yet."""
    seconds = [clip.end - clip.start for clip in fitted if clip.end] or [0.0]
    read = [data.transcripts[clip.clip_id] for clip in fitted if clip.words]
    languages = Counter(each.language for each in read if each.language)
    segmented = [clip for clip in fitted if clip.segments and clip.end]
    has_timeline = train.timeline and len(segmented) >= LEAST_SEGMENTED_CLIPS
    # A predictor of clips is given windows that are as much like its clips as they can be.
    window = np.clip(0 if has_timeline else median(seconds), SHORTEST_WINDOW_SECONDS, LONGEST_WINDOW_SECONDS)
    return SavedModel(
        cfnet_version=__version__,
        code_digest=model_code_digest(),
        plugins={part.key: part.digest for part in architecture.parts if part.digest},
        model=architecture.params,
        train=train,
        extraction=extraction,
        widths=architecture.widths,
        reads_context=architecture.reads_context,
        synthetic=any(data.media[clip.clip_id].synthetic for clip in fitted),
        speakers=len({clip.speaker for clip in fitted}),
        languages=[language for language, _ in languages.most_common()],
        supplied_share=sum(each.origin == "supplied" for each in read) / max(1, len(read)),
        typical_seconds=median(seconds),
        longest_seconds=max(seconds),
        window_seconds=round(window),
        has_timeline=has_timeline,
        fits=[],
    )


def _parts(model: SavedModel, data: Dataset, clips: list[Example], folds: list[Fold]) -> Parts:
    """Cut what the folds need: the held-out speakers' clips, and those that teach the timeline."""
    held_out = {clip for fold in folds for clip in fold.calibrating}
    timed = {clip for clip in held_out if clip.label == 0}
    if model.has_timeline:
        timed |= {clip for fold in folds for clip in fold.fitted + fold.calibrating if clip.has_known_times}
    people = {clip.person for clip in held_out}
    needed = [clip for clip in clips if clip.person in people or clip in timed]
    parts = cut_into_parts(model, data, {clip.clip_id for clip in timed}, needed)
    load_tokens(model, data, {clip: [clip] for fold in folds for clip in fold.fitted})
    return parts


def _widths(data: Dataset, params: ModelParams, train: TrainParams) -> dict[str, int]:
    """Give the width of each modality that is asked for, and that some training clip has."""
    fitted = [
        example for example in data.examples if example.split in train.fit_on and example.label is not None
    ]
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


def _train_members(seeds: dict[FoldFitting, range]) -> None:
    """Train each network on a core of its own, which is much faster than splitting each."""
    predictors, tasks, seconds = [], [], 0.0
    for fitting, own in seeds.items():
        for predictor, trainer in fitting.trainers:
            predictors += [predictor] * len(own)
            tasks += [partial(trainer.train, seed) for seed in own]
            seconds += trainer.rough_seconds * len(own)
    workers, threads = share_cores(len(tasks), accelerated=network_device().type != "cpu")
    if workers == 1 or seconds < WORTH_WORKERS_SECONDS:
        members = [task() for task in tasks]
    else:
        with local_workers(workers, threads) as submit:
            members = [future.result() for future in list(map(submit, tasks))]
    for predictor, member in zip(predictors, members, strict=True):
        predictor.members.append(member)


def _outcome(member: Member) -> str:
    kept = f"epoch {member.kept_epoch}" if member.kept_epoch else "the anchor alone"
    return f"seed {member.seed}: kept {kept}, after {len(member.history)} epochs"
