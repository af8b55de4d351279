"""`cfnet clean`, and commands that run side by side in one study."""

import shutil

import pytest

from cfnet.base.tables import read_rows

from .corpora import read_csv, talking_clip, write_table, written_answers
from .studies import Study

HOLD_SCRATCH = """
import pathlib, time
from cfnet.runtime.scratch import scratch_folder
with scratch_folder(), scratch_folder(pathlib.Path("data/features/mapped")):
    print(flush=True)
    time.sleep(600)
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny):
    study = Study.create(
        tmp_path_factory.mktemp("clean") / "study", tiny, data__root="corpus", train__epochs=2
    )
    rows = read_csv(written_answers(study / "corpus") / "clips.csv")
    for number in (0, 1):
        rows[number]["path"] = talking_clip(study / f"corpus/{number}.mp4", number).name
    write_table(study / "corpus", rows)
    study.repro()
    study.commit()
    return study


def crops_with(study, **changes):
    """Cut crops with other params, put the params back, and return the new entries."""
    before = study.entries()
    study.set(**changes)
    study.stage("faces")
    study.run("git", "checkout", "params.yaml")
    return study.entries() - before


def test_train_evaluate_and_predict_run_at_once(study):
    expected = read_rows(study / "reports/predictions.parquet")
    commands = [
        ("python", "-m", "stages.train"),
        ("python", "-m", "stages.evaluate"),
        ("cfnet", "predict", "corpus"),
    ]
    processes = [study.start(*command) for command in commands]
    for process in processes:
        output = process.communicate()[0]
        assert process.returncode == 0, output
    assert read_rows(study / "reports/predictions.parquet") == expected
    assert "nothing to clean" in study.cfnet("clean")


def test_word_times_are_kept_while_their_aligner_is_named(study):
    before = study.entries()
    study.set(transcribe__time_supplied=True)
    for stage in ("backbones", "transcribe"):
        study.stage(stage)
    study.run("git", "checkout", "params.yaml")
    assert [entry.name[:7] for entry in study.entries() - before] == ["align--"] * 2
    assert "nothing to clean" in study.cfnet("clean")


def test_only_what_no_params_and_no_experiment_use_is_deleted(study):
    committed = study.entries()
    unused, finished, queued, typed = (
        crops_with(study, **change)
        for change in ({"faces__max_frames": 2}, {"faces__fps": 2}, {"faces__fps": 3}, {"faces__size": 64})
    )
    assert [len(each) for each in (unused, finished, queued, typed)] == [2] * 4
    study.run("dvc", "exp", "run", "--temp", "-n", "finished", "-S", "faces.fps=2", "faces")
    study.run("dvc", "exp", "run", "--queue", "-S", "faces.fps=3")
    study.set(faces__size=64)  # as if its run had been killed
    everything = study.entries()
    assert "faces: 2, " in study.cfnet("clean", answer="n\n", fails=True)
    assert study.entries() == everything
    study.cfnet("clean", answer="y\n")
    assert study.entries() == committed | finished | queued | typed
    study.run("dvc", "exp", "remove", "-A")
    study.run("dvc", "queue", "remove", "--all")
    study.run("git", "checkout", ".")
    study.cfnet("clean", "--yes")
    assert study.entries() == committed
    study.repro()
    assert "to compute" not in study.log


def test_a_corpus_out_of_reach_or_another_study_on_the_cache_loses_nothing(study, tmp_path, tiny):
    other = Study.create(tmp_path / "other", tiny, data__root="corpus")
    other.env["CFNET_CACHE"] = str(study / "data/cache")
    written_answers(other / "corpus", word="reply")
    before = study.entries()
    other.run("dvc", "repro", "embed_text")
    assert len(study.entries() - before) == 32
    assert "nothing to clean" in study.cfnet("clean")
    copy = Study(shutil.copytree(study.root, tmp_path / "copy"))
    assert "text: 32, " in copy.cfnet("clean", "--yes")  # nobody else uses its copy of the cache
    shutil.rmtree(other / "data/manifest")
    assert "nothing to clean" in study.cfnet("clean")
    shutil.rmtree(other.root)
    (study / "corpus").rename(tmp_path / "unmounted")
    assert "nothing to clean" in study.cfnet("clean")
    (tmp_path / "unmounted").rename(study / "corpus")
    study.cfnet("clean", "--yes")
    assert study.entries() == before


def test_what_a_killed_run_left_goes_but_not_while_it_runs(study):
    left = [next(iter(study.entries())).with_suffix(".parquet.0123abcd.part")]
    left += [study / "reports/report.html.0123abcd.part", study / ".dvc/tmp/exps/standalone/tmp1/data/file"]
    for path in left:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("half")
    process = study.start("python", "-c", HOLD_SCRATCH)
    try:
        process.stdout.readline()
        for command in (("clean",), ("forget", "s0"), ("upgrade",)):
            assert "is running" in study.cfnet(*command, "--yes", fails=True)
    finally:
        process.kill()
        process.communicate()
    left += [*study.root.glob("data/cache/temporary/[!.]*"), *study.root.glob("data/features/mapped/[!.]*")]
    assert len(left) == 7
    assert "Left by killed runs" in study.cfnet("clean", "--yes")
    assert [path for path in left if path.exists()] == []
