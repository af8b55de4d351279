"""Finding, digesting and loading plug-ins, and each interface that they can have."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cfnet
from cfnet.base.errors import UserError
from cfnet.base.plugins import find_part
from cfnet.evaluation.results import evaluate
from cfnet.model.fitting import train_model
from cfnet.model.saved import SavedModel

from .corpora import constructed, params_with, talking_clip
from .extraction import extracted, features
from .signals import answers

BASE = """
from math import e, pi
from .helpers import double

SCALE = 2

def scaled(value):
    return double(value) * SCALE * pi

class Mine:
    def run(self):
        return scaled(1)
"""
HARMLESS = [
    "# a comment",
    "import os",
    "from json import dumps, loads",
    "class Other:\n    size = 3",
    'def unused():\n    """Words."""',
]


@pytest.fixture(autouse=True)
def _a_study(tmp_path):
    (tmp_path / "dvc.yaml").touch()
    (tmp_path / "plugins").mkdir()


def write(**modules):
    for name, code in modules.items():
        Path(f"plugins/{name}.py").write_text(code)


def digest(mine=BASE, helpers="def double(value):\n    return 2 * value"):
    write(mine=mine, helpers=helpers)
    return find_part("model.fusion", "plugins.mine:Mine").digest


@given(before=st.lists(st.sampled_from(HARMLESS)), after=st.lists(st.sampled_from(HARMLESS)))
def test_a_digest_ignores_what_the_class_does_not_use(before, after):
    reworded = BASE.replace("class Mine:", 'class Mine:\n    """Mine."""').replace("e, pi", "pi, tau")
    assert digest("\n".join([*before, reworded, *after])) == digest()


@pytest.mark.parametrize(
    "change",
    [
        {"mine": BASE.replace("scaled(1)", "scaled(1.0)")},
        {"mine": BASE.replace("scaled(1)", "scaled(True)")},
        {"mine": BASE.replace("SCALE = 2", "SCALE = 3")},
        {"mine": BASE.replace("* pi", "* e")},
        {"mine": BASE.replace("from math", "from cmath")},
        {"mine": BASE + "Mine.run = None"},
        {"helpers": "def double(value):\n    return 3 * value"},
    ],
)
def test_a_digest_covers_what_the_class_uses(change):
    assert digest(**change) != digest()


def test_a_long_lived_process_loads_a_plugin_as_it_is_now():
    for scale in (2, 3):
        digest(BASE.replace("SCALE = 2", f"SCALE = {scale}"))
        assert find_part("model.fusion", "plugins.mine:Mine").load()().run() == 2 * scale * np.pi


@pytest.mark.parametrize(
    ("code", "name", "cause"),
    [
        ("class Mine: ...", "plugins.absent:Mine", "is missing.*plugins/absent.py"),
        ("class Mine: ...", "plugins.mine:Absent", "defines no Absent"),
        ("class Mine(:", "plugins.mine:Mine", r"mine\.py line 1 is not valid Python"),
        ("import nowhere\nclass Mine: ...", "plugins.mine:Mine", "No module named 'nowhere'"),
        ("", "subprocess:Popen", "entry point"),
    ],
)
def test_a_plugin_that_cannot_be_had_names_the_cause(code, name, cause):
    write(mine=code)
    with pytest.raises(UserError, match=cause):
        find_part("model.fusion", name).load()


def test_an_installed_package_offers_only_its_entry_points(tmp_path, monkeypatch):
    for path, text in {
        "mylab/__init__.py": "",
        "mylab/fusions.py": "class Listed: ...\nclass Unlisted: ...",
        "mylab-1.dist-info/METADATA": "Name: mylab\nVersion: 1",
        "mylab-1.dist-info/entry_points.txt": "[cfnet.plugins]\nlisted = mylab.fusions:Listed",
    }.items():
        (tmp_path / "site" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / path).write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "site")
    part = find_part("model.fusion", "mylab.fusions:Listed")
    assert (part.load().__name__, len(part.digest)) == ("Listed", 32)
    with pytest.raises(UserError, match="is missing"):
        find_part("model.fusion", "mylab.fusions:Unlisted")


PARTS = """
import cfnet
import torch

class Linear(cfnet.ModelKind):
    def classifier(self, inputs):
        return torch.nn.Sequential(torch.nn.Linear(inputs, 1), torch.nn.Flatten(0))

class Normed(torch.nn.Module):
    def __init__(self, width, count):
        super().__init__()
        self.norm, self.scale = torch.nn.BatchNorm1d(width), torch.nn.Parameter(torch.tensor(1.0))

    def forward(self, embeddings):
        return self.scale * self.norm(sum(embeddings))

class Bare(torch.nn.Module): ...

class Flat(Normed):
    def forward(self, embeddings):
        return embeddings[0][0]
"""


def trained(folder, **changes):
    write(mine=PARTS)
    params = params_with(train__epochs=2, train__batch_size=10, model__width=8, **changes)
    tables = constructed(folder, answers(0, True, True, width=4, counts=(6, 2, 2)))
    return train_model(tables, params.model, params.train), tables


def test_a_kind_and_a_fusion_with_buffers_survive_saving(tmp_path):
    model, tables = trained(tmp_path, model__name="plugins.mine:Linear", model__fusion="plugins.mine:Normed")
    model.save(tmp_path / "model")
    loaded = SavedModel.load(tmp_path / "model")
    weights = loaded.fits[0].members[0].weights
    assert (weights["classifier.0.weight"].shape, weights["fusion.scale"].shape) == ((1, 8), ())
    assert weights["fusion.norm.num_batches_tracked"] == 3 * loaded.fits[0].members[0].kept_epoch
    one, other = (evaluate(each, tables, params_with().evaluate).rows for each in (model, loaded))
    assert one == other


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model__name": "plugins.mine:Normed"}, "not a subclass of cfnet.ModelKind"),
        ({"model__fusion": "plugins.mine:Linear"}, "not a subclass of torch.nn.Module"),
        ({"model__fusion": "plugins.mine:Bare"}, r"needs an `__init__\(self, width, count\)`"),
        ({"model__fusion": "plugins.mine:Flat"}, r"gave the shape \(8,\)"),
    ],
)
def test_a_class_that_does_not_fit_its_param_is_named(tmp_path, change, cause):
    with pytest.raises(UserError, match=cause):
        trained(tmp_path, **change)


def test_code_in_a_models_folder_is_never_run(tmp_path, monkeypatch):
    trained(tmp_path, model__fusion="plugins.mine:Normed")[0].save(tmp_path / "received")
    write(mine=f"{PARTS}\nopen({str(tmp_path / 'ran')!r}, 'w')")
    description = tmp_path / "received/model.json"
    plugins = {"model.fusion": find_part("model.fusion", "plugins.mine:Normed").digest}
    description.write_text(json.dumps(json.loads(description.read_text()) | {"plugins": plugins}))
    for name in ("plugins", "dvc.yaml"):
        shutil.move(name, tmp_path / "received")
    clip = talking_clip(tmp_path / "new.mp4", 0)
    for folder, cause in ((tmp_path, "is missing"), (tmp_path / "received", "is never run")):
        monkeypatch.chdir(folder)
        with pytest.raises(UserError, match=cause):
            cfnet.predict(clip, tmp_path / "received")
    assert not (tmp_path / "ran").exists()


ENCODERS = """
import numpy as np

class Base:
    def __init__(self, folder, params, device):
        self.scale = float((folder / "deep/scale.txt").read_text()) if folder else 1

class Size(Base):
    def embed(self, crops):
        return [crop.shape for crop in crops]

class Rate(Base):
    def embed(self, samples, rate):
        return [0.1, 0.11, 0.9], [[rate], [0], [5]]

class Length(Base):
    def embed(self, texts):
        return [[self.scale * len(text)] for text in texts]

class Short(Base):
    def embed(self, texts):
        return np.ones(3)

class Undefined(Base):
    def embed(self, texts):
        return [[np.nan] for _ in texts]
"""


def test_encoders_with_no_weights_or_with_files_of_their_own(tmp_path):
    write(mine=ENCODERS)
    (tmp_path / "own/deep").mkdir(parents=True)
    settings = {"visual__encoder": "plugins.mine:Size", "visual__model": None, "faces__size": 64}
    settings |= {"audio__encoder": "plugins.mine:Rate", "audio__model": "none"}
    settings |= {"text__encoder": "plugins.mine:Length", "text__model": "own"}
    rows = [{"path": talking_clip(tmp_path / "a.mp4", 0).name}]
    for scale in (2, 30):
        (tmp_path / "own/deep/scale.txt").write_text(str(scale))
        tables = extracted(rows, **settings)
        assert features(tables, "text")["a.mp4"][1].tolist() == [[scale * len("hello")]]
    assert features(tables, "visual")["a.mp4"][1].tolist() == [[64, 64, 3]] * 8
    assert features(tables, "audio")["a.mp4"][1].tolist() == [[8000], [5]]


@pytest.mark.parametrize(
    ("encoder", "cause"),
    [
        ("plugins.mine:Short", r"Short gave the shape \(3,\)"),
        ("plugins.mine:Base", "has no method `embed`"),
        ("plugins.mine:Undefined", "Undefined gave NaN"),
        ("transformers", "only an encoder plug-in can do without"),
    ],
)
def test_an_encoder_that_cannot_work_is_named(encoder, cause):
    write(mine=ENCODERS)
    with pytest.raises(UserError, match=cause):
        extracted([{}], text__encoder=encoder, text__model="none")
