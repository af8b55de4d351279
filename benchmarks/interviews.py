"""Whole interviews: how well counts of A/H turns are recovered, whose face is used, and what they cost."""

import json
import shutil
from contextlib import suppress
from itertools import permutations
from pathlib import Path

import numpy as np

from cfnet.base.params import Params
from cfnet.base.tables import Tables, read_rows
from tests.corpora import params_with, read_csv, write_table
from tests.interviews import acted_interviews, talking_heads, write_interviews, write_marks, write_vtt
from tests.recordings import sound_of

from .inputs import join_videos, make_transcripts
from .measure import TO_A_MANIFEST, header, measure, row, stages, workspace

EXTRACTION = ("transcribe", "embed_text", "markers", "faces", "embed_visual", "embed_audio")


def counts(folder: Path, ravdess: Path, speech: Path, audio_model: str) -> None:
    """Run a new study on interviews of RAVDESS's actors, out of fold, and then with another interviewer."""
    folder.mkdir()
    measure(folder, "cfnet", "init", "study")
    study = folder / "study"
    first, second = (sound_of(file) for file in sorted(speech.glob("*.flac"))[:2])
    true = acted_interviews(study / "corpus", ravdess, first)
    settings = {"data__root": "corpus", "audio__model": audio_model, "audio__layer": 3}
    settings |= {"train__folds": 6, "train__fit_on": ["train", "test"]}
    header("24 interviews", "`dvc repro`", "Correlation with the true counts", "Model's kappa", "Coders'")
    for name, method in (("anchored", "offset"), ("cfnet", "none"), ("cfnet", "offset")):
        workspace(study, params_with(model__name=name, normalise__method=method, **settings))
        cost, rows = measure(study, "dvc", "repro"), read_csv(study / "reports/participants.csv")
        pairs = [(true[each["speaker"]], float(each["expected_ah_turns"])) for each in rows]
        agreement = json.loads((study / "reports/metrics.json").read_text())["cv"]["agreement"]
        kappas = (f"{agreement[f'{whose}_kappa']:.2f}" for whose in ("model", "coders"))
        row(f"{name}, {method}", cost, f"{np.corrcoef(np.transpose(pairs))[0, 1]:.3f}", *kappas)
    probabilities = []
    for name, voice in (("first", first), ("second", second)):
        acted_interviews(study / name, ravdess, voice, people=2, seed=1)
        measure(study, "cfnet", "predict", name, "--out", f"{name} out")
        probabilities.append(
            [float(each["probability"]) for each in read_csv(study / f"{name} out/predictions.csv")]
        )
    moved = np.ptp(probabilities, axis=0).max()
    print(f"\nAnother interviewer's voice moves a probability by at most {moved:g}.")


def faces(folder: Path, params: Params, recordings: Path, pairs: int = 10) -> None:
    """Crop interviews of GRID's speakers, in which the interviewer is first and larger."""
    files = sorted(recordings.glob("*.mpg"))
    header("View", "Crops", "The participant's", "Of the frames that show them")
    for view in ("gallery", "speaker", "interviewer"):
        study, rows, layouts = workspace(folder / view, params), [], {}
        (study / "corpus").mkdir()
        for number, people in enumerate(list(permutations(files, 2))[::7][:pairs]):
            cues, layouts[f"{number}.mp4"] = talking_heads(study / f"corpus/{number}.mp4", *people, view)
            write_vtt(study / f"corpus/{number}.vtt", cues)
            rows.append(
                {"speaker": number, "path": f"{number}.mp4", "turns": f"{number}.vtt", "participant": "Sam"}
            )
        write_interviews(study / "corpus", rows)
        stages(study, *TO_A_MANIFEST)
        with suppress(SystemExit):  # as it does when no face is used at all
            stages(study, "faces")
        right, shown = [], 0
        for each in read_rows(Tables(study / "data").faces):
            for frame in read_rows(study / "cache" / each["crops"]):
                layout = layouts[each["clip_id"].partition("@")[0]][round(frame["time"] * 25)]
                shown += bool(layout)
                if frame["found"]:
                    right.append(bool(layout) and layout[0] < frame["box"][0] < frame["box"][2] < layout[1])
        row(view, len(right), sum(right), f"{sum(right) / shown:.1%}" if shown else "")


def costs(folder: Path, params: Params, recordings: Path) -> None:
    """Time interviews of a gallery, whose participant has the same few turns, and those turns as clips."""
    folder.mkdir()
    cues, _ = talking_heads(folder / "part.mp4", *sorted(recordings.glob("*.mpg"))[:2], "gallery", rounds=10)
    header("The participant talks for 48 s", "To a manifest", "`faces`", "The other extractors")
    for minutes in (10, 60):
        study = workspace(folder / str(minutes), params)
        (study / "corpus").mkdir()
        join_videos(study / "corpus/a.mp4", [folder / "part.mp4"] * minutes, 60)
        own = [(a + 60 * n, b + 60 * n, *said) for n in (1, minutes - 1) for a, b, *said in cues]
        write_vtt(study / "corpus/a.vtt", own)
        write_interviews(
            study / "corpus", [{"speaker": 1, "path": "a.mp4", "turns": "a.vtt", "participant": "Sam"}]
        )
        row(f"An interview of {minutes} minutes", *_timed(study))
    study = workspace(folder / "clips", params)
    spans = [
        {"start": start, "end": end, "transcript": words} for start, end, name, words in own if name == "Sam"
    ]
    write_table(
        study / "corpus",
        [each | {"speaker": 1, "path": "a.mp4", "region": "0.57 0 0.43 1"} for each in spans],
    )
    shutil.copy(folder / "60/corpus/a.mp4", study / "corpus")
    row("The same turns, as clips with a region", *_timed(study))


def _timed(study: Path) -> tuple[object, ...]:
    first, others = stages(study, *TO_A_MANIFEST), [name for name in EXTRACTION if name != "faces"]
    return first, stages(study, "faces"), stages(study, *others)


def many(folder: Path, params: Params, text: Path, count: int = 200) -> None:
    """Time the commands that only read, on transcripts of an hour that three people each coded."""
    study, rng, rows = workspace(folder, params), np.random.default_rng(0), []
    texts = [" ".join(each.split()[:10]) for each in make_transcripts(text, 1000)]
    for number in range(count):
        names = rng.choice(["Kim", f"Guest {number}x"], 900)
        cues = [(4 * n, 4 * n + 3.5, name, rng.choice(texts)) for n, name in enumerate(names)]
        write_vtt(study / f"corpus/p{number}.vtt", cues)
        for coder in "abc":
            marks = [(40 * n, 40 * n + 5, "") for n in range(90) if (n % 3 == 0) != (rng.random() < 0.1)]
            write_marks(study / f"corpus/p{number}_{coder}.eaf", {"A/H": marks})
        rows.append({"speaker": number, "turns": f"p{number}.vtt", "codes": f"p{number}_*.eaf"})
    write_interviews(study / "corpus", rows)
    header(f"{count} transcripts of an hour, with three coders", "Cost")
    for name in TO_A_MANIFEST:
        row(f"`{name}`", stages(study, name))
    row("`cfnet agree`", measure(study, "cfnet", "agree", "corpus"))
    row("`cfnet scan`", measure(study, "cfnet", "scan", "corpus"))
