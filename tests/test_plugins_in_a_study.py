"""The manual's plug-ins, word for word, in a study made from the wheel. The tests run in order."""

import json
import re
import shlex
import shutil

import numpy as np
import pytest
import torch
import transformers as tf

from cfnet.base.features import read_clips
from cfnet.base.tables import read_rows

from .corpora import read_csv, talking_clip, write_table, written_answers
from .extraction import quick
from .imports import ROOT
from .studies import Study

PAGE = (ROOT / "docs/plugins.md").read_text()
CODE, COMMANDS = (re.search(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL)[1] for kind in ("python", "sh"))


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny, wheel):
    home = tmp_path_factory.mktemp("plugins")
    Study(home, wheel).cfnet("init", "study")
    study = Study(home / "study", wheel)
    rows = read_csv(written_answers(study / "corpus") / "clips.csv")
    for number in (0, 1, 31):
        rows[number]["path"] = talking_clip(study / f"corpus/{number}.mp4", number).name
    write_table(study / "corpus", rows)
    study.set(data__root="corpus", data__use_video=False, train__epochs=2, **quick(tiny))
    study.commit()
    (study / "plugins/mine.py").write_text(CODE)
    return study


def test_a_snapshot_without_the_plugin_says_git_add(study):
    output = study.run("dvc", "exp", "run", "--temp", "-S", "model.fusion=plugins.mine:Gated", fails=True)
    assert "Run `git add plugins/mine.py`" in output


def test_the_manuals_commands_train_with_both_plugins(study, tiny):
    for command in COMMANDS.splitlines():
        study.run(*shlex.split(command))
    words = read_rows(study / "data/transcripts.parquet")[0]["text"]
    ids = torch.tensor([tf.AutoTokenizer.from_pretrained(tiny / "distilbert")(words).input_ids])
    expected = tf.AutoModel.from_pretrained(tiny / "distilbert")(ids).last_hidden_state.amax(dim=1)
    embedding = next(read_clips(study / "data/features/text.parquet")).embeddings
    np.testing.assert_allclose(embedding, expected.detach(), atol=1e-5)
    assert b"fusion.gate.weight" in (study / "models/cfnet/weights.safetensors").read_bytes()
    assert "The fusion's weights, test" in (study / "reports/report.html").read_text()
    assert "through a plug-in" in (study / "models/cfnet/README.md").read_text()


def test_predict_equals_evaluate(study):
    printed = Study(study / "corpus", study.site).start("cfnet", "predict", ".", "--json", stderr=-1)
    rows = json.loads(printed.communicate()[0])
    expected = [row["probability"] for row in read_rows(study / "reports/predictions.parquet")]
    assert [row["probability"] for row in rows] == pytest.approx(expected, abs=1e-6)
    assert np.std(expected) > 1e-4
    assert list(rows[0]["fusion_weights"]) == ["audio", "text"]
    assert sum(rows[0]["fusion_weights"].values()) == pytest.approx(1)


def test_a_queued_experiment_and_an_ablation_use_them(study):
    study.run("dvc", "exp", "run", "--queue", "-n", "queued", "-S", "train.seeds=2")
    study.env["CFNET_WORKERS"] = "2"  # the seeds then train in workers
    study.edit("plugins/mine.py", "def gates(", "def broken(")
    status = study.run_queue()
    study.edit("plugins/mine.py", "def broken(", "def gates(")
    assert "Success" in status, study.run("dvc", "queue", "logs", "queued")
    assert study.experiments()["queued"]["model.fusion"] == "plugins.mine:Gated"
    assert "| no-mixup | test | 8 |" in study.cfnet("ablate", "--only", "no-mixup")


def test_a_model_says_that_its_plugin_is_missing_or_has_changed(study, tmp_path):
    model = shutil.copytree(study / "models/cfnet", tmp_path / "model")
    output = Study(tmp_path, study.site).cfnet("predict", study / "corpus", "--model", model, fails=True)
    assert "the plug-in plugins.mine:Gated is missing" in output
    for old, new, name in ((".softmax(dim=-1)", ".sigmoid()", "Gated"), (".amax(", ".amin(", "MaxPooled")):
        study.edit("plugins/mine.py", old, new)
        assert f"plugins.mine:{name} has changed" in study.cfnet("predict", "corpus", fails=True)
        study.edit("plugins/mine.py", new, old)


def test_an_edit_reruns_only_what_that_plugin_made(study):
    (study / "plugins/mine.py").write_text(
        f"import math\n{CODE}\n\nclass Another:  # a third\n    pi = math.pi\n"
    )
    assert study.repro() == set()
    study.edit("plugins/mine.py", ".softmax(dim=-1)", ".sigmoid()")
    assert study.repro() == {"train", "evaluate"}
    assert "code: " in study.cfnet("compare", "queued", "workspace")
    study.edit("plugins/mine.py", ".amax(", ".amax(keepdim=False, ")
    assert "embed_text: 32 to compute" in study.run("dvc", "repro", "embed_text")
