"""A clone is a study that holds the library too. Each test leaves this one up to date."""

import json
import re

import pytest

from cfnet.base.files import file_digest

from .corpora import written_answers
from .extraction import quick
from .studies import Study, copy_of_checkout

LIBRARY = "pipeline/cfnet"
PLUGIN = """
import torch

class Scaled(torch.nn.Module):
    def __init__(self, width, count):
        super().__init__()

    def forward(self, embeddings):
        return 2 * embeddings[0]
"""


@pytest.fixture(scope="module")
def clone(tmp_path_factory, tiny):
    clone = copy_of_checkout(tmp_path_factory.mktemp("clone") / "cfnet")
    clone.env["PYTHONPATH"] = str(clone / "pipeline")  # as its editable install would
    written_answers(clone / "corpus")
    (clone / "plugins/mine.py").write_text(PLUGIN)
    clone.set(data__root="corpus", train__epochs=2, model__fusion="plugins.mine:Scaled", **quick(tiny))
    clone.repro()
    clone.commit()
    return clone


def raise_version(clone, extractor):
    file = clone / LIBRARY / f"extractors/{extractor}.py"
    file.write_text(re.sub(r"(?m)^    version = (\d+)", r"    version = 1\1", file.read_text()))


def test_rewording_an_extractor_recomputes_nothing(clone):
    clone.edit(f"{LIBRARY}/extractors/faces.py", "does not decode", "cannot be decoded")
    clone.edit(f"{LIBRARY}/extractors/embedding.py", "gave the shape", "returned the shape")
    for file in (*(clone / LIBRARY).glob("extractors/**/*.py"), *(clone / LIBRARY).glob("media/*.py")):
        file.write_text(file.read_text() + "# A comment.\n")
    assert clone.repro() == {"turns"}  # which follows its code, and keeps what takes long in the cache
    assert "to compute" not in clone.log + clone.stage("embed_text")


def test_raising_a_version_recomputes_that_extractor_and_what_is_below(clone):
    raise_version(clone, "text")
    assert clone.repro() == {"embed_text", "quality", "train", "evaluate"}
    assert "embed_text: 32 to compute, 0 cached" in clone.log
    assert json.loads((clone / "models/cfnet/model.json").read_text())["extraction"]["versions"]["text"] > 10


def test_editing_the_models_code_retrains_and_predict_runs_no_other_code(clone):
    clone.edit(f"{LIBRARY}/model/network.py", "nn.ReLU()", "nn.Tanh()")
    assert "has changed since this model was trained" in clone.cfnet("predict", "corpus")
    assert "pip install -e ." in Study(clone.root).cfnet("predict", "corpus", fails=True)
    before = file_digest(clone / "models/cfnet/weights.safetensors")
    assert clone.repro() == {"train", "evaluate"}
    assert file_digest(clone / "models/cfnet/weights.safetensors") != before


def test_a_queued_experiment_runs_the_library_and_plugins_as_they_were(clone):
    clone.commit()
    expected = json.loads((clone / "reports/metrics.json").read_text())["test"]["brier"]
    raise_version(clone, "text")  # so that the snapshot's workers have work
    clone.run("dvc", "exp", "run", "--queue", "-n", "queued")
    clone.run("git", "checkout", "--", LIBRARY)
    broken = "raise SystemExit('the workspace ran')"
    clone.edit("plugins/mine.py", "return 2 * embeddings[0]", broken)
    clone.edit(f"{LIBRARY}/extractors/backbones/text.py", "return by_text", broken)
    clone.edit(f"{LIBRARY}/model/objective.py", "return torch.lerp(values[partner], values, share)", broken)
    try:
        status, log = clone.run_queue(), clone.run("dvc", "queue", "logs", "queued")
        assert "Success" in status, log
        assert "embed_text: 32 to compute" in log
        assert "Training cfnet" in log
        assert float(clone.experiments("--precision", 9)["queued"]["test.brier"]) == pytest.approx(expected)
    finally:
        clone.run("git", "checkout", "--", ".")


def test_a_clone_is_not_upgraded_and_its_experiments_do_not_reach_a_new_study(clone, tmp_path):
    assert "git pull" in clone.cfnet("upgrade", "--yes", fails=True)
    clone.cfnet("init", tmp_path / "study")
    assert "fusion: conflict" in (tmp_path / "study/params.yaml").read_text()
    assert not (tmp_path / "study/plugins/mine.py").exists()
    commit = clone.run("git", "rev-parse", "HEAD").strip()
    assert (
        f"cfnet @ git+file://localhost{clone.root.as_posix()}@{commit}\n"
        in (tmp_path / "study/requirements.txt").read_text()
    )
