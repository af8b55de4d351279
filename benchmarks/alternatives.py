"""The paper's alternatives on RAVDESS. One is chosen with the test set sealed, which is then opened once."""

import os
import time
from pathlib import Path
from typing import Any

from cfnet.base.tables import Tables
from cfnet.evaluation.comparison import Run, compare
from cfnet.evaluation.metrics import shown
from cfnet.evaluation.results import Results, evaluate
from cfnet.model.fitting import train_model
from tests.corpora import params_with, read_csv

from .measure import header, row
from .reliability import study

SEEDS, FOLDS = 5, 3
VARIANTS: dict[str, dict[str, Any]] = {
    "Defaults": {},
    "`model.fusion=attention`": {"model__fusion": "attention"},
    "`model.fusion=lowrank`": {"model__fusion": "lowrank"},
    "`train.speaker_adversary=1`": {"train__speaker_adversary": 1},
    "`audio.layer=6`": {"audio__layer": 6},
    "`model.name=anchored`": {"model__name": "anchored"},
}


def measure(folder: Path, ravdess: Path) -> None:
    folder.mkdir(exist_ok=True)
    os.environ.setdefault("CFNET_CACHE", str(folder / "cache"))
    clips = [each | {"path": ravdess / each["path"]} for each in read_csv(ravdess / "clips.csv")]
    tables, runs = {}, []
    for number, (name, changes) in enumerate(VARIANTS.items()):
        tables[name] = study(folder / str(number), clips, **changes)
        sealed, _ = _run(tables[name], train__folds=FOLDS, evaluate__splits=["train", "val"], **changes)
        runs.append(Run(name, sealed.rows, {"train.seeds": SEEDS}, sealed.metrics))
    compared = [each for each in compare(runs, 2000) if each["split"] == "cv"]
    print(
        f"\nChosen before the test set is opened: {max(compared, key=lambda each: each['macro_f1'])['run']}"
    )
    header("Change", "Out of fold", "Difference", "Seed SD", "Verdict", "Test", "Seed SD", "Training")
    for each in compared:
        opened, seconds = _run(tables[each["run"]], **VARIANTS[each["run"]])
        test = opened.metrics["test"]
        sealed_cells = (
            shown(each, "macro_f1"),
            shown(each, "macro_f1_diff", signed=True),
            f"{each['seed_macro_f1_sd']:.3f}",
        )
        opened_cells = shown(test, "macro_f1"), shown(test, "seed_macro_f1_sd"), f"{seconds:.0f} s"
        row(each["run"], *sealed_cells, each.get("verdict", ""), *opened_cells)


def _run(tables: Tables, **changes: Any) -> tuple[Results, float]:
    params, started = params_with(train__seeds=SEEDS, **changes), time.perf_counter()
    model = train_model(tables, params.model, params.train)
    seconds = time.perf_counter() - started
    return evaluate(model, tables, params.evaluate), seconds
