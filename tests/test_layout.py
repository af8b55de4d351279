import subprocess
import sys

import pytest
import yaml

from .imports import ROOT, all_imports_of, imports_of

GROUPS = ["base", "runtime", "corpus", "media", "backbones", "features", "model", "evaluation", "app"]
STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]


@pytest.mark.parametrize("stage", STAGES)
def test_a_stages_deps_are_just_what_it_imports(stage):
    code = [ROOT / dep for dep in STAGES[stage]["deps"] if dep.startswith(("pipeline", "stages"))]
    listed = {file for dep in code for file in (dep.glob("[!_]*.py") if dep.is_dir() else [dep])}
    assert listed == all_imports_of(ROOT / f"stages/{stage}.py")


def test_imports_point_one_way():
    for file in (ROOT / "pipeline").glob("*/*.py"):
        for imported in imports_of(file):
            assert GROUPS.index(imported.parent.name) <= GROUPS.index(file.parent.name), (file, imported)


def test_no_out_is_pushed():
    assert all(list(out.values()) == [{"push": False}] for stage in STAGES.values() for out in stage["outs"])


def test_only_training_and_evaluation_import_torch():
    light = [f"stages.{name}" for name in STAGES if name not in ("train", "evaluate")]
    script = f"import sys, pipeline.app.cli, {', '.join(light)}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).strip() == "False"


def test_the_params_page_names_every_param():
    page, params = (ROOT / "docs/params.md").read_text(), yaml.safe_load((ROOT / "params.yaml").read_text())
    assert [
        name
        for section in params
        for key in params[section]
        if f"`{(name := f'{section}.{key}')}`" not in page
    ] == []
