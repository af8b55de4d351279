"""Whether `anchored` uses the signal wherever it lies: test macro F1, as the mean of five seeds."""

from pathlib import Path

import numpy as np

from cfnet.base.tables import Tables
from cfnet.evaluation.metrics import point
from cfnet.inference.parts import cut_into_parts
from cfnet.inference.scorer import Scorer
from cfnet.model.dataset import labels_of, open_dataset
from cfnet.model.decision import sigmoid
from cfnet.model.fitting import train_model
from tests.corpora import constructed, params_with
from tests.signals import answers

from .measure import header, row

SEEDS = 5


def scores(tables: Tables, **changes: object) -> tuple[str, str]:
    """Score the model, and its anchor if it has one."""
    params = params_with(train__seeds=SEEDS, **changes)
    model = train_model(tables, params.model, params.train)
    with open_dataset(tables) as data:
        scorer, fit = Scorer(model, data, cut_into_parts(model, data)), model.fits[0]
        test = [clip for clip in scorer.clips if clip.split == "test"]
        each = [point("macro_f1", labels_of(test), one) for one in scorer.by_seed(test)]
    alone = point("macro_f1", labels_of(test), sigmoid(fit.anchor_logits(test)))
    return f"{np.mean(each):.3f}", f"{alone:.3f}" if fit.anchor_arrays else ""


def compare(folder: Path, study: Path | None) -> None:
    header("Corpus", "anchored", "Its anchor", "cfnet")
    if study:
        tables = Tables(study / "data")
        row(study.name, *scores(tables, model__name="anchored"), scores(tables)[0])
    tables = constructed(folder, answers(1, in_text=True, in_audio=False))
    row("Constructed, signal in text and prompt", *scores(tables, model__name="anchored"), "")
    tables = constructed(folder, answers(1, in_text=True, in_audio=True))
    audio_alone = f"{scores(tables, model__modalities=['audio'])[0]} on audio alone"
    row("Constructed, signal in audio too", *scores(tables, model__name="anchored"), audio_alone)
