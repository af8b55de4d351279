"""Whether `anchored` uses the signal wherever it lies: test macro F1, as the mean of five seeds."""

from pathlib import Path

import numpy as np

from pipeline.base.tables import Tables
from pipeline.evaluation.metrics import point
from pipeline.evaluation.scorer import Scorer
from pipeline.model.dataset import labels_of, open_dataset
from pipeline.model.decision import sigmoid
from pipeline.model.fitting import train_model
from tests.corpora import constructed, params_with
from tests.signals import answers

from .measure import header, row

SEEDS = 5


def scores(tables: Tables, **changes: object) -> tuple[str, str]:
    """Of the model, and of its anchor if it has one."""
    params = params_with(train__seeds=SEEDS, **changes)
    model = train_model(tables, params.model, params.train)
    with open_dataset(tables) as data:
        scorer, anchor = Scorer(model, data), model.fits[0].anchor
        test = [clip for clip in scorer.clips if clip.split == "test"]
        each = [point("macro_f1", labels_of(test), one) for one in scorer.by_seed(test)]
    alone = f"{point('macro_f1', labels_of(test), sigmoid(anchor.logits(test))):.3f}" if anchor else ""
    return f"{np.mean(each):.3f}", alone


def compare(folder: Path, study: Path | None) -> None:
    corpora = {
        "Constructed, signal in text and prompt": constructed(
            folder / "text", answers(1, True, False, width=128)
        ),
        "Constructed, signal in audio too": constructed(folder / "both", answers(1, True, True, width=128)),
    } | ({study.name: Tables(study / "data")} if study else {})
    header("Corpus", "anchored", "Its anchor", "cfnet", "cfnet on audio alone")
    for title, tables in corpora.items():
        row(
            title,
            *scores(tables, model__name="anchored"),
            scores(tables)[0],
            scores(tables, model__modalities=["audio"])[0],
        )
