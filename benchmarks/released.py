"""Today's cfnet beside 0.1.0, which is taken from this clone's history. Each has its own defaults."""

import os
import shutil
import subprocess
from pathlib import Path

from cfnet.runtime.device import CPU, has_bf16
from tests.corpora import read_csv, write_table

from .inputs import make_transcripts, make_video
from .measure import ROOT, TO_A_MANIFEST, Cost, header, measure, ratio, row, stages

RELEASE = "77d58b0"
FIRST_STAGES = {"pipeline": ("manifest", "backbones"), "cfnet": TO_A_MANIFEST}  # by the name of the package
TO_TEXT_FEATURES = ("transcribe", "embed_text", "markers")
TO_A_MODEL = (*TO_TEXT_FEATURES, "faces", "embed_visual", "embed_audio", "quality", "normalise", "train")


def compare(folder: Path, recordings: Path, text: Path) -> None:
    archive = make_video(folder / "clip.mp4", recordings, 0, 720, 30).with_name("release.tar")
    subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(archive, folder / "code")
    recording = folder / "code/pipeline/corpus/container.py"  # PyAV has lost an option, and torch a default
    recording.write_text(recording.read_text().replace('metadata_errors="replace", ', ""))
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
    if not has_bf16(CPU):  # 0.1.0 overlooks that the environment can forbid bf16, and would emulate it
        device = folder / "code/pipeline/runtime/device.py"
        device.write_text(device.read_text().replace("avx512_bf16", "none"))
    versions = {"pipeline": folder / "code", "cfnet": ROOT}
    header("Work", "0.1.0", "Today", "Ratio")
    rows = [{"speaker": n // 5, "transcript": each} for n, each in enumerate(make_transcripts(text, 1000))]
    costs = []
    for package, code in versions.items():
        study = _study(folder / f"texts of {package}", code)
        write_table(study / "corpus", rows)
        costs.append(stages(study, *FIRST_STAGES[package], *TO_TEXT_FEATURES, code=code))
    row("1,000 transcripts to features", *costs, ratio(*costs))
    costs = [_first_prediction(folder, package, code) for package, code in versions.items()]
    row("A first `cfnet predict` of a 30 s 720p clip, with Whisper", *costs, ratio(*costs))


def _study(folder: Path, code: Path) -> Path:
    folder.mkdir()
    (folder / "params.yaml").write_text((code / "params.yaml").read_text().replace("data/sample", "corpus"))
    return folder


def _first_prediction(folder: Path, package: str, code: Path) -> Cost:
    study = _study(folder / f"sample of {package}", code)
    shutil.copytree(code / "data/sample", study / "corpus")
    rows = read_csv(study / "corpus/clips.csv")
    few = [[each for each in rows if each["split"] == split][:6] for split in ("train", "val")]
    write_table(study / "corpus", few[0] + few[1])  # any model will do
    stages(study, *FIRST_STAGES[package], *TO_A_MODEL, code=code)
    return measure(study, package, "predict", folder / "clip.mp4", code=code)
