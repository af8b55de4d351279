"""Kills, a full disk, a shared cache and a Dask cluster all give the features of a plain run."""

import os
import resource
import shutil
import signal
import time
from contextlib import ExitStack

import psutil
import pytest
from distributed import Client

from cfnet.base.features import read_clips

from .corpora import talking_clip, write_table, written_answers
from .studies import Study, copy_of_checkout

CLIPS = 16
THOUSAND_TASKS = """
import sys
from cfnet.runtime.cluster import results_from_cluster

list(results_from_cluster(sys.argv[1], "digest", [int] * 1000))
"""
CONSTANT_ENCODER = """
class Constant:
    def __init__(self, folder, params, device): ...

    def embed(self, texts):
        return [[{}] for _ in texts]
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny):
    study = Study.create(tmp_path_factory.mktemp("resilience") / "study", tiny, data__root="corpus")
    paths = [talking_clip(study / f"corpus/{n}.mp4", n).name for n in range(CLIPS)]
    write_table(study / "corpus", [{"path": path, "speaker": "s", "transcript": "hi"} for path in paths])
    study.run("dvc", "repro", "embed_visual")
    study.expected = (study / "data/features/visual.parquet").read_bytes()
    return study


@pytest.fixture
def study(finished):
    for made in ("data/cache/clips", "data/features", ".dvc/cache"):
        shutil.rmtree(finished / made, ignore_errors=True)
    (finished / "dvc.lock").unlink(missing_ok=True)
    yield finished
    assert (finished / "data/features/visual.parquet").read_bytes() == finished.expected


def done(study, kind):
    return {
        path: path.stat().st_mtime_ns for path in (study / "data/cache/clips").glob(f"*/{kind}-*.parquet")
    }


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_kills_and_a_full_disk_cost_only_the_clips_in_flight(study):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert "Free some space" in study.stage("faces", fails=True, preexec_fn=small_disk)
    assert not list((study / "data/cache").rglob("*.part"))
    kept = {}
    for kind, count, sent in (
        ("faces", 3, signal.SIGKILL),
        ("faces", 9, signal.SIGINT),
        ("visual", 2, signal.SIGKILL),
    ):
        process = study.start(
            "dvc", "repro", "embed_visual", start_new_session=True, preexec_fn=as_in_a_terminal
        )
        wait_for(lambda kind=kind, count=count: len(done(study, kind)) >= count)
        os.killpg(process.pid, sent)
        process.communicate()
        assert process.returncode
        kept |= done(study, "*")
    study.run("dvc", "repro", "embed_visual")
    assert kept.items() <= done(study, "*").items()


def test_workers_do_not_outlive_their_stage_and_two_runs_share_the_cache(study):
    eagerly = "from cfnet.runtime import runner; runner.WORTH_WORKERS_SECONDS = 0"
    stage = "import runpy; runpy.run_module('stages.faces', run_name='__main__')"
    process = study.start("python", "-c", f"{eagerly}; {stage}", env={"CFNET_WORKERS": "2"})
    wait_for(lambda: done(study, "faces"))
    workers = psutil.Process(process.pid).children(recursive=True)
    assert len(workers) >= 2
    process.kill()
    wait_for(lambda: not any(map(alive, workers)))
    both = [
        study.start("python", "-m", "stages.embed_visual", env={"CFNET_WORKERS": count}) for count in "12"
    ]
    assert [(each.communicate(), each.returncode)[1] for each in both] == [0, 0]


def clones_run_their_own_code_on(cluster, folder):
    """One worker serves two snapshots in turn, with other libraries and plug-ins. The first is then gone."""
    for number in (2, 3):
        clone = copy_of_checkout(folder / f"clone{number}")
        (clone / "plugins/mine.py").write_text(CONSTANT_ENCODER.format(number))
        clone.edit("pipeline/cfnet/extractors/text.py", '"embedding": each', f'"embedding": {number} * each')
        written_answers(clone / "corpus")
        clone.set(data__root="corpus", text__encoder="plugins.mine:Constant", text__model="none")
        for stage in ("manifest", "backbones", "transcribe", "embed_text"):
            clone.stage(stage, env=cluster)
        assert next(read_clips(clone / "data/features/text.parquet")).embeddings.tolist() == [[number**2]]
        shutil.rmtree(clone.root)


@pytest.fixture
def dask(tmp_path):
    """A function that starts a scheduler or a worker, away from any study. They meet in scheduler.json."""
    options = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1"]
    options += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "log").open("w"))

        def start(*arguments):
            process = Study(tmp_path).start("dask", *arguments, *options, stdout=log)
            stack.callback(process.kill)
            return process

        yield start


def test_a_run_without_dask_says_how_to_install_it(tmp_path):
    without = f"import sys; sys.modules['distributed'] = None{THOUSAND_TASKS}"
    assert "Install it" in Study(tmp_path).start("python", "-c", without, "nowhere").communicate()[0]


def test_a_run_with_a_thousand_clips_to_go_ends_when_its_scheduler_is_lost(dask, tmp_path):
    scheduler = dask("scheduler", "--port", 0)
    with Client(scheduler_file="scheduler.json") as client:
        process = Study(tmp_path).start("python", "-c", THOUSAND_TASKS, client.scheduler.address)
        wait_for(lambda: client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)) == 1000)
    scheduler.kill()
    assert "was lost" in process.communicate(timeout=120)[0]


def test_a_dask_cluster_with_a_worker_killed_midway_and_then_its_scheduler(study, dask, tmp_path):
    scheduler = dask("scheduler", "--port", 0)
    workers = [dask("worker", "--nthreads", 1, "--no-nanny") for _ in range(2)]
    with Client(scheduler_file="scheduler.json") as client:
        client.wait_for_workers(2, timeout=120)
        env = {"CFNET_SCHEDULER": client.scheduler.address}
    process = study.start("python", "-m", "stages.faces", env=env)
    wait_for(lambda: len(done(study, "faces")) >= 4)
    workers[0].kill()
    output = process.communicate()[0]
    assert process.returncode == 0, output
    moved = (study / "corpus/0.mp4").rename(tmp_path / "0.mp4")
    assert "0.mp4 is gone" in study.stage("embed_visual", env=env, fails=True)
    moved.rename(study / "corpus/0.mp4")
    study.stage("embed_visual", env=env)
    clones_run_their_own_code_on(env, tmp_path)
    for entry in done(study, "faces"):
        entry.unlink()
    process = study.start("python", "-m", "stages.faces", env=env)
    wait_for(lambda: done(study, "faces"))
    scheduler.kill()
    output = process.communicate(timeout=120)[0]
    assert (process.returncode, "was lost" in output, "Traceback" in output) == (1, True, False), output
