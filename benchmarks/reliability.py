"""Whether decisions, probabilities and timelines can be relied on, as means of five seeds.

Scores are out of fold over RAVDESS's train and val actors, unless they say `test`.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cfnet.base.tables import Row, Tables
from cfnet.corpus.clip import Clip
from cfnet.corpus.sessions import Cut
from cfnet.evaluation.results import Results, evaluate
from cfnet.inference.recordings import predict_clips
from cfnet.media.decode import SAMPLE_RATE
from cfnet.model.dataset import Example, labels_of, open_dataset
from cfnet.model.fitting import train_model
from cfnet.model.saved import SavedModel
from cfnet.runtime.workers import local_workers, share_cores
from tests.corpora import constructed, params_with, read_csv
from tests.extraction import extracted
from tests.recordings import sound_of, write_audio
from tests.signals import answers

from .measure import header, row

SEEDS, FOLDS, RARE_SHARE = range(5), 6, 0.1
MODELS = ("cfnet", "anchored")
AUDIO = {"audio__model": "facebook/wav2vec2-base-960h", "audio__layer": 3}


def measure(folder: Path, ravdess: Path) -> None:
    folder.mkdir(exist_ok=True)
    os.environ.setdefault("CFNET_CACHE", str(folder / "cache"))
    rows = [each | {"path": ravdess / each["path"]} for each in read_csv(ravdess / "clips.csv")]
    for part in (normalisation, rare_classes, timelines):
        part(folder, rows)


def normalisation(folder: Path, rows: list[Row]) -> None:
    header("Model", "`normalise.method`", "Macro F1", "Classes apart", "Brier", "Test macro F1")
    for method in ("offset", "speaker"):
        tables = study(folder / method, rows, normalise__method=method)
        for name in MODELS:
            found = mean_of(partial(balanced_scores, tables, name, seed) for seed in SEEDS)
            row(name, method, *(f"{each:.3f}" for each in found))


def balanced_scores(tables: Tables, name: str, seed: int) -> list[float]:
    metrics = run(tables, name, seed, train__folds=FOLDS).metrics
    out_of_fold = [metrics["cv"][key] for key in ("macro_f1", "macro_f1_classes_apart", "brier")]
    return [*out_of_fold, metrics["test"]["macro_f1"]]


def rare_classes(folder: Path, rows: list[Row]) -> None:
    """Each seed also draws its own positives."""
    header(
        "10% A/H", "Model", "Macro F1", "Regression's", "Brier", "Majority's", "True", "Expected", "Flagged"
    )
    corpora = {
        "RAVDESS": ("cv", [study(folder / f"rare{seed}", thinned(rows, seed)) for seed in SEEDS]),
        "Constructed text": (
            "test",
            [constructed(folder / f"text{seed}", rare_text(seed)) for seed in SEEDS],
        ),
    }
    for title, (group, draws) in corpora.items():
        for name in MODELS:
            found = mean_of(partial(rare_scores, draws[seed], name, seed, group) for seed in SEEDS)
            row(title, name, *(f"{each:.4f}" for each in found[:4]), *(f"{each:.1f}" for each in found[4:]))


def thinned(rows: list[Row], seed: int) -> list[Row]:
    """Keep few enough positive clips of each split."""
    rng, kept = np.random.default_rng(seed), []
    for split in ("train", "val", "test"):
        negatives, positives = (
            [each for each in rows if (each["split"], int(each["label"])) == (split, label)]
            for label in (0, 1)
        )
        count = round(len(negatives) * RARE_SHARE / (1 - RARE_SHARE))
        kept += negatives + [positives[n] for n in rng.choice(len(positives), count, replace=False)]
    return kept


def rare_text(seed: int) -> list[Row]:
    clips = answers(seed, in_text=True, in_audio=False, counts=(300, 50, 400))
    return [
        {key: each[key] for key in each if key not in ("audio", "visual")} for each in thinned(clips, seed)
    ]


def rare_scores(tables: Tables, name: str, seed: int, group: str) -> list[float]:
    results = run(tables, name, seed, train__folds=FOLDS if group == "cv" else 1)
    scores, majority = results.metrics[group], results.metrics["baselines"]["majority"][group]
    found = [scores["macro_f1"], regression_f1(tables, results, group), scores["brier"], majority["brier"]]
    return found + [scores[key] for key in ("ah_clips", "expected_ah_clips", "flagged_ah_clips")]


def regression_f1(tables: Tables, results: Results, group: str) -> float:
    """Score a class-balanced logistic regression on the clips' standardised means, in the model's folds."""
    with open_dataset(tables) as data:
        clips = data.examples
    truth, called = [], []
    for fit in results.model.fits:
        fitted = [clip for clip in clips if clip.identity in fit.fitted]
        scored = [clip for clip in clips if clip.identity in fit.scored or clip.split == group]
        regression = make_pipeline(
            StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000)
        )
        called += list(regression.fit(vectors(fitted), labels_of(fitted)).predict(vectors(scored)))
        truth += list(labels_of(scored))
    return f1_score(truth, called, average="macro")


def vectors(clips: list[Example]) -> np.ndarray:
    return np.array([np.concatenate([*clip.means.values(), clip.text]) for clip in clips])


def timelines(folder: Path, rows: list[Row], split: str = "test") -> None:
    """Join a held-out actor's clips into recordings, each of which is predicted as a new speaker's."""
    header(
        "Trained on", "Model", "Marked, 15 s", "Marked, 10 min", "Change with length", "AP", "Painted flat"
    )
    mixed, calm, long = joined_recordings(folder / "joined", rows, split)
    # The words say nothing of the emotion, and to time hours of them would take most of the run.
    untimed = partial(study, transcribe__time_supplied=False)
    corpora = {
        "Clips": untimed(folder / "clips", rows),
        "Segments": untimed(folder / "segments", mixed + calm),
    }
    mixed, calm, long = ([each for each in kind if each["split"] == split] for kind in (mixed, calm, long))
    for title, tables in corpora.items():
        for name in MODELS:
            found = []
            for model in in_workers(partial(trained, tables, name, seed) for seed in SEEDS):
                short, longer = predicted(model, calm), predicted(model, long)
                shares = [np.mean([each["ah_share"] for each in kind]) for kind in (short, longer)]
                found.append([*shares, change(short, longer), *ap_over_time(predicted(model, mixed), mixed)])
            row(title, name, *(f"{each:.3f}" for each in np.mean(found, axis=0)))


def joined_recordings(folder: Path, rows: list[Row], split: str) -> tuple[list[Row], list[Row], list[Row]]:
    """Give recordings with one upset clip among four calm ones, with 15 s of calm, and with 10 minutes."""
    folder.mkdir(exist_ok=True)
    rng, mixed, calm, long = np.random.default_rng(0), [], [], []

    def shuffled(clips: list[Row]) -> list[Row]:
        return [clips[n] for n in rng.permutation(len(clips))]

    for actor in dict.fromkeys(each["speaker"] for each in rows):
        negatives, positives = (
            [each for each in rows if (each["speaker"], each["label"]) == (actor, label)] for label in "01"
        )
        for number, positive in enumerate(positives):
            parts = shuffled(negatives)[:4]
            parts.insert(rng.integers(5), positive)
            mixed.append(join(folder / f"{actor}-mixed{number}.flac", parts))
        calm += [join(folder / f"{actor}-calm{n}.flac", shuffled(negatives)[:4]) for n in range(4)]
        if calm[-1]["split"] == split:  # it starts as the last short one does
            parts = calm[-1]["parts"] + negatives * 30
            long.append(join(folder / f"{actor}-long.flac", parts, most_seconds=600))
    return mixed, calm, long


def join(path: Path, parts: list[Row], most_seconds: float = np.inf) -> Row:
    sounds = [sound_of(each["path"]) for each in parts]
    ends = np.cumsum(list(map(len, sounds))) / SAMPLE_RATE
    count = int(np.sum(ends <= most_seconds))
    spans = [(end - len(sound) / SAMPLE_RATE, end) for sound, end in zip(sounds, ends, strict=True)]
    spans = [span for span, each in zip(spans, parts, strict=True) if each["label"] == "1"]
    return {
        "path": write_audio(path, np.concatenate(sounds[:count])),
        "speaker": parts[0]["speaker"],
        "split": parts[0]["split"],
        "label": int(bool(spans)),
        "segments": " ".join(f"{abs(start):.3f}-{end:.3f}" for start, end in spans),
        "transcript": " ".join(f"{each['transcript']}." for each in parts[:count]),
        "spans": spans,
        "parts": parts,
    }


def predicted(model: SavedModel, recordings: list[Row]) -> list[Row]:
    clips = []
    for each in recordings:
        name, folder = each["path"].name, each["path"].parent
        clips.append(Clip(name, name, name, folder, name, transcript=each["transcript"]))
    return [each.row for each in predict_clips(clips, Cut(params_with().turns), model)[0]]


def change(short: list[Row], long: list[Row]) -> float:
    """Give the mean difference in a timeline's first 10 s, when ten minutes follow them."""
    by_id, differences = {each["clip_id"]: each for each in short}, []
    for each in long:
        pairs = zip(
            by_id[each["clip_id"].replace("long", "calm3")]["timeline"][:10], each["timeline"], strict=False
        )
        differences += [abs(one["probability"] - other["probability"]) for one, other in pairs]
    return float(np.mean(differences))


def ap_over_time(rows: list[Row], recordings: list[Row]) -> tuple[float, float]:
    truth, timed, flat = [], [], []
    for found, recording in zip(rows, recordings, strict=True):
        for second in found["timeline"]:
            for time in np.arange(second["start"] + 0.05, second["end"], 0.1):
                truth.append(any(start <= time < end for start, end in recording["spans"]))
                timed.append(second["probability"])
                flat.append(found["probability"])
    return average_precision_score(truth, timed), average_precision_score(truth, flat)


def study(folder: Path, rows: list[Row], **changes: Any) -> Tables:
    folder.mkdir(exist_ok=True)
    with chdir(folder):
        columns = [{key: each[key] for key in each if key not in ("spans", "parts")} for each in rows]
        return extracted(columns, **AUDIO | changes)


def trained(tables: Tables, name: str, seed: int, **changes: Any) -> SavedModel:
    params = params_with(model__name=name, train__seed=seed, **changes)
    return train_model(tables, params.model, params.train)


def run(tables: Tables, name: str, seed: int, **changes: Any) -> Results:
    return evaluate(
        trained(tables, name, seed, **changes), tables, params_with(evaluate__resamples=100).evaluate
    )


def mean_of(tasks: Iterable[Callable[[], list[float]]]) -> np.ndarray:
    return np.mean(in_workers(tasks), axis=0)


def in_workers(tasks: Iterable[Callable[[], Any]]) -> list[Any]:
    with local_workers(*share_cores(len(SEEDS), accelerated=False)) as submit:
        return [future.result() for future in [submit(partial(alone, task)) for task in tasks]]


def alone(task: Callable[[], Any]) -> Any:
    os.environ.update(CFNET_WORKERS="1", LOKY_MAX_CPU_COUNT="1")
    return task()
