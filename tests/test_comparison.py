"""Whether runs differ, and a sealed test set."""

import json
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from cfnet.base.errors import UserError
from cfnet.evaluation.comparison import Run, compare, holm
from cfnet.evaluation.comparison_tables import as_json, write_tables
from cfnet.evaluation.curves import write_plots
from cfnet.evaluation.report import write_model_card, write_report
from cfnet.inference.participants import write_participants
from cfnet.inference.predictions import write_predictions

from .corpora import params_with, read_csv, run_on
from .signals import answers, simulated_runs


def verdicts(runs):
    return [row["verdict"] for row in compare(runs, 2000) if "verdict" in row]


def test_equal_models_are_seldom_told_apart_and_a_real_difference_mostly_is():
    """`python -m benchmarks --parts comparisons` runs many more trials."""
    rng = np.random.default_rng(0)
    false = [verdicts(simulated_runs(rng, [0, 0])) != ["no clear difference"] for _ in range(40)]
    found = [verdicts(simulated_runs(rng, [0, 0.05])) == ["better"] for _ in range(20)]
    assert sum(false) <= 6  # a rate of 5% gives more in one set of 300
    assert sum(found) > 10


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_a_verdict_allows_for_the_other_comparisons_and_for_the_seeds():
    rng = np.random.default_rng(1)
    first, better, worse = simulated_runs(rng, [0, 0.1, -0.1])
    assert verdicts([first, better, worse]) == ["better", "worse"]
    alone, among = (compare([first, better, *[first] * n], 2000)[1] for n in (0, 9))
    assert among["p_adjusted"] == pytest.approx(10 * alone["p_adjusted"], abs=1e-5)
    unsteady = Run("b", better.predictions, {"train.seeds": 4}, {"test": {"seed_macro_f1_sd": 0.15}})
    assert verdicts([first, unsteady]) == ["within the spread between seeds"]
    assert verdicts([Run("a", first.predictions[:45]), better]) == ["cannot tell with under 10 speakers"]


def test_only_clips_that_both_held_out_with_the_same_label_are_compared():
    first, second = simulated_runs(np.random.default_rng(0), [0, 0])
    rows = second.predictions
    rows[0]["role"], rows[1]["probability"], rows[2]["label"] = "fitted", None, 1 - rows[2]["label"]
    row = compare([first, second], 100)[1]
    right = [
        np.mean([(each["probability"] - each["label"]) ** 2 for each in run.predictions[3:]])
        for run in (first, second)
    ]
    assert (row["clips"], row["left_out"], row["brier_diff"]) == (
        522,
        3,
        pytest.approx(right[1] - right[0], abs=1e-5),
    )
    with pytest.raises(UserError, match="No split was scored in all"):
        compare([first, Run("b", [each | {"split": "val"} for each in rows])], 100)


def test_tables_keep_names_as_text():
    first, second = simulated_runs(np.random.default_rng(0), [0, 0.1])
    runs = [
        Run("a", first.predictions, {"train.lr": 0.1, "x": 1}),
        Run("=b_1|50%", second.predictions, {"train.lr": 0.2, "x": 1}),
    ]
    rows = compare(runs, 100)
    assert write_tables(Path("v1.2"), runs, rows).startswith(
        r"- =b_1\|50% (train.lr: 0.1 to 0.2) against a: better."
    )
    assert r"=b\_1\textbar{}50\% & test & 525" in Path("v1.2.tex").read_text()
    assert read_csv(Path("v1.2.csv"))[1]["run"] == "'=b_1|50%"
    test = as_json(runs, rows)["test"]
    assert 0 < test["macro_f1_diff_low"] < test["macro_f1_diff"] < test["macro_f1_diff_high"]


@pytest.mark.parametrize("folds", [1, 2])
def test_nothing_that_is_written_depends_on_the_labels_of_a_sealed_set(folds, capsys):
    clips, written = answers(0, in_text=True, in_audio=False, counts=(10, 10, 10)), []
    flipped = [clip | {"label": 1 - clip["label"]} if clip["split"] == "test" else clip for clip in clips]
    for folder, each in ((Path("one"), clips), (Path("other"), flipped)):
        sealed = {"evaluate__splits": ["train", "val"], "train__epochs": 2, "train__folds": folds}
        results = run_on(folder / "tables", each, **sealed)[1]
        write_plots(folder, results)
        write_predictions(folder / "predictions.parquet", results.rows)
        write_participants(folder, results.sessions, results.scored)
        write_report(folder / "report.html", results)
        write_model_card(folder / "card.md", results)
        files = {file.name: file.read_bytes() for file in folder.glob("*.*")}
        written.append(
            [
                files,
                json.dumps([results.metrics, results.few_metrics()]),
                results.summary(),
                capsys.readouterr(),
            ]
        )
    assert written[0] == written[1]
    assert list(results.few_metrics()) == ["cv", "val"][2 - folds :]
    with pytest.raises(ValidationError, match="seals test"):
        params_with(evaluate__splits="val", train__stop_on="test")
