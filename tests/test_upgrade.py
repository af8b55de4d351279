"""Making a study, and bringing an older one up to date."""

import io
import json
import re
import subprocess
import tarfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

import cfnet
from cfnet.app.study.creation import create_study
from cfnet.app.study.merging import merge
from cfnet.app.study.params_upgrade import upgrade_params
from cfnet.app.study.record import blob_id, read_record
from cfnet.app.study.upgrade import plan_upgrade
from cfnet.base.params import read_yaml
from cfnet.base.tables import read_media, read_rows
from cfnet.model.saved import SavedModel

from .corpora import read_csv, talking_clip, write_table, written_answers
from .extraction import tiny_models
from .imports import FIXTURES, ROOT
from .studies import Study

FIRST_RELEASE = "77d58b0"
THIN = {".dvc", ".dvcignore", ".gitattributes", ".gitignore", "README.md", "cfnet.lock", "data", "dvc.yaml"}
THIN |= {"params.yaml", "plugins", "requirements.txt", "stages"}
OWN_STAGE = "  mine:\n    cmd: echo mine\n\nplots:\n"


def tracked(study):
    return {path.partition("/")[0] for path in study.run("git", "ls-files").split()}


def contents(study):
    files = [path for path in study.root.rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in files if not {".git", "__pycache__"} & set(path.parts)}


def test_init_makes_a_thin_study_that_names_its_cfnet(tmp_path, wheel):
    assert Study(tmp_path, wheel).cfnet("--version") == f"cfnet {cfnet.__version__}\n"
    Study(tmp_path, wheel).cfnet("init", "study")
    study = Study(tmp_path / "study", wheel)
    assert tracked(study) == THIN == {path.name for path in study.root.iterdir()} - {".git"}
    assert len(list((study / "data/sample").iterdir())) == 50
    assert re.search(
        r"(?m)^cfnet @ git\+file://localhost/\S+/source@[0-9a-f]{40}$",
        (study / "requirements.txt").read_text(),
    )
    assert read_record(study.root).version == cfnet.__version__
    assert "up to date" in study.cfnet("upgrade")


@pytest.mark.parametrize(("version", "mend"), [("0.1.5", "cfnet upgrade"), ("10.0", "pip install -r")])
def test_a_study_of_another_version_says_what_to_run(tmp_path, version, mend):
    create_study(tmp_path / "study")
    study = Study(tmp_path / "study")
    replace(read_record(study.root), version=version).write(study.root)
    expected = f"This study is of cfnet {version}, but cfnet {cfnet.__version__} is installed. Run `{mend}"
    assert expected in study.run("dvc", "repro", fails=True)
    assert expected in study.cfnet("clean", fails=True)
    assert (expected in study.cfnet("upgrade", "--yes", fails=version == "10.0")) == (version == "10.0")


def test_an_experiment_queued_before_an_upgrade_says_so(tmp_path):
    for name in ("study", "snapshot"):
        create_study(tmp_path / name)
    replace(read_record(tmp_path / "snapshot"), version="0.1.5").write(tmp_path / "snapshot")
    output = Study(tmp_path / "snapshot").stage(
        "manifest", env={"DVC_ROOT": str(tmp_path / "study")}, fails=True
    )
    assert "start the experiment again" in output


def test_an_older_thin_study_keeps_edits_and_deletions(tmp_path):
    create_study(tmp_path / "study")
    study, record = Study(tmp_path / "study"), read_record(tmp_path / "study")
    today = contents(study)
    for name in ("train", "faces", "quality"):
        study.edit(f"stages/{name}.py", "    run_stage(main)", "    older(main)")
        record.files[f"stages/{name}.py"] = blob_id((study / f"stages/{name}.py").read_bytes())
    record.extractors["embed_audio"] = 0
    record.defaults["faces"]["fps"] = record.defaults["train"]["lr"] = 5
    study.set(faces__fps=5, train__lr=0.5)
    replace(record, version="0.1.5").write(study.root)
    study.commit()
    study.edit("stages/faces.py", "Follow one face", "My words: follow one face")
    study.edit("stages/quality.py", "older(main)", "mine(main)")
    study.edit("stages/evaluate.py", "Predict every", "My words: predict every")
    (study / "data/sample/clips.csv").unlink()

    planned = plan_upgrade(study.root)
    assert planned.extracted_again == ["faces", "embed_audio"]
    assert set(planned.edited) == {"stages/faces.py", "stages/quality.py", "stages/evaluate.py"}
    planned.carry_out()
    changed = {path.name for path, content in today.items() if contents(study).get(path) != content}
    assert changed == {"faces.py", "evaluate.py", "clips.csv", "params.yaml"}
    assert re.search(r"(?s)My words.*run_stage\(main\)", (study / "stages/faces.py").read_text())
    assert "mine(main)" in (study / "before-upgrade/0.1.5/stages/quality.py").read_text()
    params = read_yaml(study / "params.yaml")
    assert (params["faces"]["fps"], params["train"]["lr"]) == (6, 0.5)
    assert not plan_upgrade(study.root).is_needed


def test_an_edit_to_a_stage_stays_in_it_though_a_stage_like_it_is_added():
    def stages(*names, edited=""):
        caches = {name: "false" if name == edited else "true" for name in names}
        blocks = [f"  {name}:\n    cmd: run\n    outs:\n      - cache: {caches[name]}\n\n" for name in names]
        return "".join(["# top\nstages:\n", *blocks, "plots: []\n"]).encode()

    own, first = stages("a", "mine", "b", "gone", edited="b"), stages("a", "b", "gone")
    expected = stages("added", "a", "mine", "b", "last", edited="b")
    assert merge("dvc.yaml", own, first, stages("added", "a", "b", "last")) == expected
    assert merge("dvc.yaml", own, first, stages("a")) is None


def test_params_keep_their_comments_and_layout(tmp_path):
    lines = "# top", "a:", "  x: 1  # mine", "  gone: 2", "  # on y", "  y: null  # end", "", "# on b", "b:"
    (tmp_path / "p.yaml").write_text("\n".join([*lines, "  z: 'no'", ""]))
    old = {"a": {"x": 1, "gone": 2, "y": 5}, "b": {"z": "no"}}
    new = {"a": {"x": 7, "y": 6, "w": "auto"}, "b": {"z": "no"}, "c": {"v": None}}
    assert upgrade_params(tmp_path / "p.yaml", old, new).content.decode().splitlines() == [
        *("# top", "a:", "  x: 7  # mine", "  # on y", "  y: null  # end", "  w: auto", "", "# on b", "b:"),
        *("  z: 'no'", "c:", "  v: null"),
    ]


VALUES = st.sampled_from([None, 0, 1e-5, "no", "a b", ["train"]])
SECTIONS = st.dictionaries(
    st.sampled_from("abc"), st.dictionaries(st.sampled_from("wxyz"), VALUES).filter(bool)
)


@given(old=SECTIONS.filter(bool), new=SECTIONS.filter(bool), chosen=SECTIONS)
def test_a_value_is_the_users_if_they_changed_it_and_else_the_new_default(tmp_path_factory, old, new, chosen):
    own = {
        name: {key: chosen.get(name, {}).get(key, value) for key, value in keys.items()}
        for name, keys in old.items()
    }
    expected = json.loads(json.dumps(new))
    for name, keys in own.items():
        for key, value in keys.items():
            if key in new.get(name, {}) and value != old[name][key]:
                expected[name][key] = value
    path = tmp_path_factory.mktemp("params") / "p.yaml"
    YAML().dump(json.loads(json.dumps(own)), path)
    assert YAML(typ="safe").load(upgrade_params(path, old, new).content) == expected


@pytest.fixture(scope="module")
def old(tmp_path_factory, tiny):
    """A study that 0.1.0 made and ran, with an experiment, and edited as its manual suggests."""
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history lacks {FIRST_RELEASE}")
    home = tmp_path_factory.mktemp("upgrade")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(home / "source", filter="data")
    Study(home / "source").run("python", "-m", "pipeline", "init", home / "study")
    study = Study(home / "study")
    rows = read_csv(written_answers(study / "docs/corpus") / "clips.csv")
    rows[0]["path"] = talking_clip(study / "docs/corpus/first.mp4", 0).name
    write_table(study / "docs/corpus", rows)
    study.set(data__root="docs/corpus", train__epochs=2, **tiny_models(tiny))
    study.edit("params.yaml", "epochs: 2", "epochs: 2  # enough for a pilot")
    study.edit("dvc.yaml", "\nplots:\n  - Conf", f"\n{OWN_STAGE}  - Conf")
    study.edit("dvc.yaml", "data/features/audio.parquet: {push: false}", "data/features/audio.parquet")
    study.edit("pipeline/model/fusion.py", "class MeanFusion", "class Mine: ...\n\n\nclass MeanFusion")
    (study / "notes.py").write_text("# mine")
    (study / ".gitignore").write_text((study / ".gitignore").read_text() + "!/notes.py\n")
    study.commit()
    Study(study.root, FIXTURES / "release_0.1.0/older_libraries").run("dvc", "exp", "run", "-n", "pilot")
    study.commit()
    study.probabilities = [row["probability"] for row in read_rows(study / "reports/predictions.parquet")]
    study.old_entries = study.entries()
    return study


def test_an_upgrade_of_0_1_0_first_says_what_it_will_do(old):
    assert "Run `cfnet upgrade`" in old.cfnet("ablate", fails=True)
    before = contents(old)
    said = old.cfnet("upgrade", answer="n\n", fails=True)
    assert contents(old) == before
    for words in ("from cfnet 0.1.0", "text.encoder is new", "extracts every clip again in transcribe"):
        assert words in said
    assert re.findall(r"  - (\S+): (?:your edits|no longer|is replaced|stays)", said) == [
        "dvc.yaml",
        ".gitignore",
        "pipeline/model/fusion.py",
    ]


def test_a_study_of_0_1_0_upgrades_and_trains_the_same_network(old):
    model = (old / "models/cfnet/model.json").read_bytes()
    old.cfnet("upgrade", answer="y\n")
    assert tracked(old) == THIN | {"dvc.lock", "notes.py", "reports"}
    assert not (old / "pipeline").exists()
    assert "class Mine" in (old / "before-upgrade/0.1.0/pipeline/model/fusion.py").read_text()
    assert (old / "models/cfnet-0.1.0/model.json").read_bytes() == model
    assert "epochs: 2  # enough for a pilot" in (old / "params.yaml").read_text()
    assert OWN_STAGE in (old / "dvc.yaml").read_text()
    assert "- data/features/audio.parquet\n\n" in (old / "dvc.yaml").read_text()
    old.set(train__stop_by="macro_f1")
    assert "embed_visual" in old.repro()
    calibrated = SavedModel.load(old / "models/cfnet").calibration()(np.array(old.probabilities))
    probabilities = [row["probability"] for row in read_rows(old / "reports/predictions.parquet")]
    assert probabilities == pytest.approx(calibrated.tolist(), abs=1e-4)
    for path in ("models/cfnet/model.json", "models/cfnet/README.md", "reports/report.html"):
        assert re.search(rf'cfnet(_version": "| ){cfnet.__version__}', (old / path).read_text())
    old.commit()
    assert old.experiments("-A")["pilot"]["reports/metrics.json:test.brier"]
    assert "up to date" in old.cfnet("upgrade")


def test_an_experiment_of_0_1_0_can_be_applied_and_upgraded(old):
    old.run("dvc", "exp", "apply", "pilot")
    assert json.loads((old / "models/cfnet/model.json").read_text())["format_version"] == 1
    assert "from cfnet 0.1.0" in old.cfnet("upgrade", "--yes")
    old.repro()
    assert "to compute" not in old.log


def test_forget_finds_entries_of_0_1_0_and_clean_frees_the_rest(old):
    folder = old / "data/cache/clips" / read_media(old / "data/manifest/media.parquet")[0].digest
    assert len(old.old_entries & set(folder.iterdir())) == 5
    assert "models/cfnet-0.1.0" in old.cfnet("forget", "s0", "--yes")
    assert not folder.exists()
    before = old.entries()
    old.cfnet("clean", "--yes")
    assert before - old.entries() == before & old.old_entries != set()
