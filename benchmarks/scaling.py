"""How time and memory grow with a recording's length and with the number of clips."""

import shutil
from pathlib import Path

import numpy as np

from cfnet.base.params import Params
from tests.corpora import bah_release, params_with, write_table
from tests.recordings import noise, write_audio

from .inputs import BAH_SPLITS, copy_apart, join_videos, make_features, make_video
from .measure import TO_A_MANIFEST, Cost, header, row, stages, workspace

EXTRACTION = ("markers", "faces", "embed_visual", "embed_audio")


def _corpus(folder: Path, params: Params, rows: list[dict[str, object]]) -> Path:
    write_table(
        workspace(folder, params) / "corpus",
        [each | {"speaker": "s", "transcript": "hello"} for each in rows],
    )
    stages(folder, *TO_A_MANIFEST, "transcribe")
    return folder


def lengths(folder: Path, params: Params, recordings: Path) -> None:
    """Time the same 20 minutes as one recording and as 40 files, with no cap on their frames."""
    uncapped = {
        name: getattr(params, name).model_copy(update={"max_frames": 10**5}) for name in ("faces", "audio")
    }
    part = make_video(folder / "part.mp4", recordings, 0, 720, 30)
    files = [copy_apart(part, folder / f"copy{n}.mp4", n) for n in range(40)]
    video = join_videos(folder / "long.mp4", files, 30)
    cases: dict[str, list[dict[str, object]]] = {
        "one recording of 20 minutes": [{"path": video}],
        "the same, as 40 files": [{"path": file} for file in files],
        "60 spans of 2 s, of that recording": [
            {"path": video, "start": 19.7 * n, "end": 19.7 * n + 2} for n in range(60)
        ],
        "one span of 2 s": [{"path": video, "start": 0, "end": 2}],
    }
    header("720p", *EXTRACTION, "All")
    for title, rows in cases.items():
        study = _corpus(folder / title, params.model_copy(update=uncapped), rows)
        costs = [stages(study, name) for name in EXTRACTION]
        row(title, *costs, sum(costs, Cost()))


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
            f"{which} recordings and manifest, {2 * len(splits)} clips, {megabytes:.0f} MB of annotations",
            stages(folder, "recordings", "manifest"),
        )
