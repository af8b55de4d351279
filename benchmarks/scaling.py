"""How time and memory grow with a recording's length and with the number of clips."""

import shutil
from pathlib import Path

import numpy as np

from cfnet.base.params import Params
from tests.corpora import bah_release, params_with, write_table
from tests.recordings import noise, write_audio

from .inputs import BAH_SPLITS, make_features, make_video
from .measure import header, row, stages, workspace

EXTRACTION = ("faces", "embed_visual", "embed_audio")


def _corpus(folder: Path, params: Params, rows: list[dict[str, object]]) -> Path:
    write_table(
        workspace(folder, params) / "corpus",
        [each | {"speaker": "s", "transcript": "hello"} for each in rows],
    )
    stages(folder, "manifest", "backbones")
    return folder


def lengths(folder: Path, params: Params, recordings: Path) -> None:
    header("720p", *EXTRACTION)
    for minutes in (2, 20):
        video = make_video(folder / f"{minutes}.mp4", recordings, 0, 720, 60 * minutes)
        study = _corpus(folder / f"{minutes} minutes", params, [{"path": video}])
        row(f"one recording of {minutes} minutes", *(stages(study, name) for name in EXTRACTION))
    files = [make_video(folder / f"short{n}.mp4", recordings, n % 10, 720, 2) for n in range(10)]
    for number in range(50):  # other bytes, so that the cache shares nothing
        files.append(folder / f"copy{number}.mp4")
        files[-1].write_bytes(files[number % 10].read_bytes() + bytes(8 + number))
    cases: dict[str, list[dict[str, object]]] = {
        "60 spans of 2 s, of the 20 minutes": [
            {"path": video, "start": 19.7 * n, "end": 19.7 * n + 2} for n in range(60)
        ],
        "60 files of 2 s": [{"path": file} for file in files],
        "6 files of 2 s": [{"path": file} for file in files[:6]],
    }
    for title, rows in cases.items():
        study = _corpus(folder / title, params, rows)
        row(title, *(stages(study, name) for name in EXTRACTION))


def corpus_sizes(folder: Path) -> None:
    header("Corpus", "Cost")
    for times in (1, 10):
        make_features(workspace(folder / "features", params := params_with(train__epochs=1)), params, times)
        row(
            f"train, one epoch, {times * sum(BAH_SPLITS.values())} clips",
            stages(folder / "features", "train"),
        )
        shutil.rmtree(folder / "features")
    sound = write_audio(folder / "sound.mp4", noise(27), "aac").read_bytes()

    def copy(path: Path, number: int) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(sound + bytes(8 + number - 180_000))

    splits = np.repeat(list(BAH_SPLITS), [-(-count // 2) for count in BAH_SPLITS.values()])
    release = bah_release(
        folder / "bah",
        {str(90_000 + n): split for n, split in enumerate(splits)},
        make_video=copy,
        frames=643,
    )
    megabytes = (release / "video_annotation_transcript.yaml").stat().st_size / 1e6
    workspace(folder, params_with(data__root="bah"))
    for which in ("first", "later"):
        row(
            f"{which} manifest, {2 * len(splits)} clips, {megabytes:.0f} MB of annotations",
            stages(folder, "manifest"),
        )
