"""Whether `anchored` uses the signal wherever it lies: test macro F1, as the mean of five seeds."""

from pathlib import Path

from cfnet.base.tables import Tables
from cfnet.evaluation.results import evaluate
from cfnet.model.fitting import train_model
from tests.corpora import anchor_alone, constructed, params_with
from tests.signals import answers

from .measure import header, row

SEEDS = 5


def scores(tables: Tables, **changes: object) -> tuple[str, str]:
    """Score the model, and its anchor if it has one."""
    params = params_with(train__seeds=SEEDS, **changes)
    model = train_model(tables, params.model, params.train)
    metrics = evaluate(model, tables, params.evaluate).metrics["test"]
    whole = f"{metrics['seed_macro_f1_mean']:.3f}"
    if not model.fits[0].anchor_arrays:
        return whole, ""
    alone = evaluate(anchor_alone(model), tables, params.evaluate).metrics["test"]["macro_f1"]
    return whole, f"{alone:.3f}"


def compare(folder: Path) -> None:
    header("Corpus", "anchored", "Its anchor", "cfnet")
    tables = constructed(folder, answers(1, in_text=True, in_audio=False))
    row("Constructed, signal in text and prompt", *scores(tables, model__name="anchored"), "")
    tables = constructed(folder, answers(1, in_text=True, in_audio=True))
    audio_alone = f"{scores(tables, model__modalities=['audio'])[0]} on audio alone"
    row("Constructed, signal in audio too", *scores(tables, model__name="anchored"), audio_alone)
