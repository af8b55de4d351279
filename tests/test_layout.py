"""The shape of the tree: imports, dvc.yaml, and what git admits."""

import ast
import subprocess
import sys

import pytest
import yaml

from cfnet.app.stage_versions import stage_versions
from cfnet.app.study.creation import create_study
from cfnet.base.params import DEFAULTS
from cfnet.extractors.order import EXTRACTORS

from .corpora import params_with
from .imports import PACKAGE, ROOT, all_imports_of, imports_of

GROUPS = "base runtime media formats corpus extractors model inference evaluation app".split()
STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
SOURCES = [file for group in GROUPS for file in (PACKAGE / group).rglob("*.py")]


def group_of(file):
    return file.relative_to(PACKAGE).parts[0]


def test_imports_point_one_way():
    assert {path.name for path in PACKAGE.iterdir() if path.is_dir()} - {"__pycache__"} == set(GROUPS)
    for file in SOURCES:
        for imported in imports_of(file):
            assert GROUPS.index(group_of(imported)) <= GROUPS.index(group_of(file)), (file, imported)


@pytest.mark.parametrize("module", ["inference/scorer.py", "model/fold_fitting.py"])
def test_training_and_scoring_cannot_reach_extraction(module):
    reached = all_imports_of(PACKAGE / module)
    assert PACKAGE / "model/dataset.py" in reached
    assert PACKAGE / "runtime/runner.py" not in reached


def test_every_file_says_what_it_is_for():
    files = [*SOURCES, *(ROOT / "stages").glob("*.py")]
    assert [file for file in files if not ast.get_docstring(ast.parse(file.read_bytes()))] == []


def test_a_stage_depends_on_its_script_and_its_version_and_on_no_library_file():
    versioned = stage_versions(params_with())
    for name, stage in STAGES.items():
        assert [dep for dep in stage["deps"] if dep.endswith(".py")] == [f"stages/{name}.py"]
        assert not any(dep.startswith("pipeline") for dep in stage["deps"])
        assert stage.get("always_changed", False) == (name not in versioned)
        assert (f"data/versions/{name}.json" in stage["deps"]) == (name in versioned)


def test_dvc_runs_the_extractors_that_predict_does_in_the_same_order():
    assert list(STAGES)[4:-3] == [*(kind.stage for kind in EXTRACTORS), "quality"]
    for kind in EXTRACTORS:
        stage = STAGES[kind.stage]
        assert f"extract({kind.__name__}, " in (ROOT / f"stages/{kind.stage}.py").read_text()
        assert (f"data/backbones/{kind.name}.json" in stage["deps"]) == kind.has_backbone
        assert stage.get("params", []) == [kind.name] * hasattr(params_with(), kind.name)


def test_no_out_is_pushed():
    assert all(list(out.values()) == [{"push": False}] for stage in STAGES.values() for out in stage["outs"])


def test_only_training_and_evaluation_import_torch():
    light = [f"stages.{name}" for name in STAGES if name not in ("train", "evaluate")]
    script = f"import sys, cfnet.app.cli, {', '.join(light)}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).strip() == "False"


def test_the_params_page_names_every_param():
    page, defaults = (ROOT / "docs/params.md").read_text(), yaml.safe_load(DEFAULTS.read_text())
    names = [f"{section}.{key}" for section in defaults for key in defaults[section]]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_clone_starts_with_a_new_studys_params():
    committed = subprocess.run(["git", "show", "HEAD:params.yaml"], cwd=ROOT, capture_output=True).stdout
    assert DEFAULTS.read_bytes() in ((ROOT / "params.yaml").read_bytes(), committed)


def ignored(repository, paths):
    command = ["git", "check-ignore", "--no-index", *paths]
    return subprocess.run(command, cwd=repository, capture_output=True, text=True).stdout.split()


def test_git_admits_what_a_contributor_would_add():
    paths = [
        ".github/workflows/ci.yml",
        "CONTRIBUTING.md",
        "docs/new.png",
        "pipeline/cfnet/extractors/word_lists/de.txt",
        "pipeline/cfnet/formats/new/reader.py",
        "plugins/deep/mine.py",
        "tests/fixtures/new/turns.vtt",
        "tests/formats/test_new.py",
    ]
    assert ignored(ROOT, paths) == []


def test_git_ignores_recordings_wherever_they_lie(tmp_path):
    create_study(tmp_path / "study")
    folders = ["", "docs/", "data/sample/", "pipeline/cfnet/model/", "plugins/", "plugins/deep/", "tests/"]
    paths = [folder + name for folder in folders for name in ("p1.mp4", "p1.eaf", "corpus/clips.csv")]
    assert ignored(ROOT, paths) == ignored(tmp_path / "study", paths) == paths
