"""One study on the real dvc, with its corpus inside the repository. Each test leaves it up to date."""

import json
import re
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from cfnet.base.tables import read_media

from .corpora import read_csv, talking_clip, write_table
from .recordings import SAMPLE
from .studies import Study

SECRET = "zebrafish"
SPLITS = ["train", "train", "train", "val", "test"]
AFTER_EXTRACTION = {"normalise", "train", "evaluate"}
CORPUS = "docs/interviews"


def row(number):
    speaker = number // 2 % 5
    return {"path": f"{SECRET}{number}.mp4", "speaker": f"{SECRET}-person{speaker}", "label": number % 2} | {
        "split": SPLITS[speaker],
        "transcript": f"the {SECRET} answer{number}",
    }


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny):
    study = Study.create(tmp_path_factory.mktemp("dvc") / "study", tiny, data__root=CORPUS, train__epochs=2)
    for number in range(10):
        talking_clip(study / CORPUS / row(number)["path"], number)
    write_table(study / CORPUS, [row(number) for number in range(10)])
    study.run("git", "add", "-A")
    assert len(study.repro()) == 12
    study.run("git", "add", "-A")
    study.run("git", "commit", "-qm", "First run")
    return study


def test_a_second_run_reruns_nothing(study):
    assert study.repro() == set()


def test_features_open_in_pandas_and_duckdb(study):
    path = study / "data/features/audio.parquet"
    assert len(pd.read_parquet(path).embedding[0]) == 24
    assert duckdb.sql(f"select count(distinct clip_id) from '{path}'").fetchall() == [(10,)]


def test_the_learning_rate_reruns_only_training_and_evaluation(study):
    study.set(train__lr=1e-5)
    assert study.repro() == {"train", "evaluate"}


def test_the_frame_rate_reruns_no_audio_or_text(study):
    study.set(faces__fps=3)
    assert study.repro() == {"faces", "embed_visual", "quality", *AFTER_EXTRACTION}


def test_a_corrected_label_reruns_no_extraction(study):
    rows = read_csv(study / CORPUS / "clips.csv")
    write_table(study / CORPUS, [rows[0] | {"label": 1}, *rows[1:]])
    assert study.repro() == {"manifest", *AFTER_EXTRACTION}


def test_an_added_clip_is_the_only_one_extracted_and_a_broken_one_is_counted(study):
    talking_clip(study / CORPUS / row(10)["path"], 10)
    (study / CORPUS / row(18)["path"]).write_text("not a video")
    write_table(study / CORPUS, [*read_csv(study / CORPUS / "clips.csv"), row(10), row(18)])
    assert "past data.max_failed" in study.run("dvc", "repro", fails=True)
    study.set(data__max_failed=0.1)
    study.repro()
    for stage in ("faces", "embed_visual", "embed_audio"):
        assert f"{stage}: 1 to compute, 10 cached" in study.log
    assert f"left out: {row(18)['path']} cannot be read" in study.log
    assert read_csv(study / "reports/quality.csv")[-1]["left_out"] == "True"
    assert read_csv(study / "reports/predictions.csv")[-1]["probability"] == ""
    test = json.loads((study / "reports/metrics.json").read_text())["test"]
    assert (test["clips"], test["left_out"]) == (2, 1)


def test_experiments_work_as_the_readme_shows(study):
    study.run("git", "commit", "-qam", "Baseline")
    entries = study.entries()
    study.run("dvc", "exp", "run", "--queue", "-n", "queued", "-S", "model.fusion=concat")
    study.run("dvc", "queue", "start")
    study.run("dvc", "exp", "run", "-n", "mean", "-S", "model.fusion=mean")
    study.wait_for_queue()
    shown = study.experiments()
    assert (shown["queued"]["model.fusion"], shown["mean"]["model.fusion"]) == ("concat", "mean")
    assert shown["queued"]["test.brier"] != shown["mean"]["test.brier"]
    assert "concat" in study.run(
        "dvc", "exp", "show", "--drop", ".*", "--keep", "Experiment|.*model.fusion|test.macro_f1$"
    )
    changed = study.run("dvc", "metrics", "diff")
    assert "test.brier" in changed
    assert "baselines" not in changed
    compared = json.loads(
        study.start("cfnet", "compare", "HEAD", "queued", "--json", stderr=-1).communicate()[0]
    )
    assert compared["params"] == {"model.fusion": ["conflict", "concat"]}
    briers = [run["test"]["brier"] for run in compared["runs"]]
    assert briers[1] == pytest.approx(float(shown["queued"]["test.brier"]), abs=1e-4)
    assert compared["test"]["brier_diff"] == pytest.approx(briers[1] - briers[0], abs=1e-5)
    assert "(the same params) against mean" in study.cfnet("compare", "mean", "workspace")
    assert "not one finished experiment" in study.cfnet("compare", "mean", "nothing", fails=True)
    assert "WARNING" not in study.run("dvc", "plots", "diff")
    assert "Confusion matrix" in (study / "dvc_plots/index.html").read_text()
    assert study.entries() == entries
    study.set(model__fusion="conflict")
    assert "workspace has not been run" in study.cfnet("compare", "HEAD", "workspace", fails=True)
    assert study.repro() == set()  # by the run cache
    assert study.run("git", "diff", "HEAD", "reports/metrics.json", "reports/summary.json") == ""


def test_nothing_personal_reaches_git_or_a_remote(study, tmp_path):
    study.run("git", "init", "-q", "--bare", tmp_path / "remote.git")
    study.run("git", "remote", "add", "origin", tmp_path / "remote.git")
    study.run("dvc", "remote", "add", "-d", "storage", tmp_path / "storage")
    for place in ("", "plugins", "data/sample", "reports"):
        (study / place / f"{SECRET}.csv").write_text(SECRET)
    study.run("dvc", "exp", "run", "--force", "--single-item", "backbones")  # it adds its deps to git
    study.run("dvc", "exp", "save", "-n", "saved")
    study.run("dvc", "exp", "apply", "saved")
    study.run("dvc", "exp", "push", "origin", "saved")
    study.run("git", "add", "-A")
    study.run("git", "commit", "-qm", "Everything")
    study.run("dvc", "push", "--all-commits")
    objects = study.start("git", "cat-file", "--batch-all-objects", "--batch").communicate()[0]
    assert re.findall(f"{SECRET}|weights_digest", objects) == []
    assert re.search(r'"macro_f1": \d', objects)
    assert not [path for path in (tmp_path / "storage").rglob("*") if path.is_file()]
    assert SECRET not in (study / "reports/report.html").read_text()
    for place in ("", "plugins", "data/sample", "reports"):
        (study / place / f"{SECRET}.csv").unlink()


def test_nothing_of_a_forgotten_speaker_is_left(study):
    speaker, clips = row(2)["speaker"], [row(2)["path"], row(3)["path"]]
    digests = [
        clip.digest for clip in read_media(study / "data/manifest/media.parquet") if clip.clip_id in clips
    ]

    def holding():
        files = [
            path
            for path in study.root.rglob("*")
            if path.is_file() and not path.is_relative_to(study / CORPUS)
        ]
        words = [each.encode() for each in (speaker, *clips, row(2)["transcript"], row(3)["transcript"])]
        return [
            path
            for path in files
            if path.parent.name in digests or any(word in path.read_bytes() for word in words)
        ]

    page = Path(study.cfnet("faces").splitlines()[-1])
    assert page.is_relative_to(study / "data/cache")
    assert len(list(page.parent.glob("*.jpg"))) == page.read_text().count("<img") == 11
    before = holding()
    study.cfnet("forget", speaker, answer="n\n", fails=True)
    assert holding() == before != []
    recordings = {path: path.read_bytes() for path in (study / CORPUS).iterdir()}
    assert "models/cfnet" in study.cfnet("forget", speaker, answer="y\n")
    assert holding() == []
    assert not page.parent.exists()
    assert {path: path.read_bytes() for path in (study / CORPUS).iterdir()} == recordings
    assert "Nothing is stored" in study.cfnet("forget", speaker, fails=True)
    write_table(
        study / CORPUS,
        [each for each in read_csv(study / CORPUS / "clips.csv") if each["speaker"] != speaker],
    )
    assert "train" in study.repro()
    assert "to compute" not in study.log
    assert holding() == []


def test_the_stand_in_never_carries_over_to_another_corpus(tmp_path, tiny):
    absent = {"audio__model": "nobody/nothing", "audio__stand_in": str(tiny / "wavlm")}
    study, offline = Study.create(tmp_path / "study", tiny, **absent), {"HF_HUB_OFFLINE": "1"}
    assert "stands in for it" in study.run("dvc", "repro", "backbones", env=offline)
    assert json.loads((study / "data/backbones/audio.json").read_text())["stands_in_for"] == "nobody/nothing"
    talking_clip(shutil.copytree(SAMPLE, tmp_path / "own") / "synthetic_01_food.mp4", 0)
    write_table(tmp_path / "own", [each | {"segments": ""} for each in read_csv(SAMPLE / "clips.csv")])
    study.set(data__root=str(tmp_path / "own"))
    output = study.run("dvc", "repro", env=offline, fails=True)
    assert "audio.model: nobody/nothing" in output
    assert "stage 'faces'" not in output
