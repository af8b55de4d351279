import json
import shutil

import numpy as np
import pytest
from scipy.special import expit, logit

from cfnet.base.errors import UserError
from cfnet.inference.scorer import Scorer
from cfnet.model import batches
from cfnet.model.dataset import open_dataset
from cfnet.model.parts import cut_into_parts
from cfnet.model.saved import SavedModel

from .corpora import constructed, people, run_on


def disagreeing(counts=(30, 8, 30), clips_each=8):
    """The label is whether face and voice disagree. Each speaker has an offset of their own."""
    rng, offsets, clips = np.random.default_rng(0), {}, people(*counts, clips_each)
    for clip in clips:
        signs = rng.choice([-1, 1], 2)
        clip["label"] = int(signs[0] != signs[1])
        for name, sign, width in zip(("visual", "audio"), signs, (6, 9), strict=True):
            offset = offsets.setdefault((clip["speaker"], name), rng.normal(size=width) / 2)
            clip[name] = sign + offset + rng.normal(size=(rng.integers(2, 9), width))
        clip["text"] = rng.normal(size=4)
    return clips


def few():
    return disagreeing((8, 3, 3), 3)


def weights_of(model):
    return np.concatenate(
        [each.ravel() for fit in model.fits for member in fit.members for each in member.weights.values()]
    )


def test_disagreement_is_learned_from_two_modalities_and_not_from_one(tmp_path):
    def score(clips, **changes):
        return run_on(tmp_path, clips, **changes)[1].metrics["test"]["macro_f1"]

    clips = disagreeing()
    assert score(clips) > 0.9
    assert score(clips, model__modalities=["visual"]) < 0.6
    assert score(clips, model__modalities=["audio"]) < 0.6
    shuffled = np.random.default_rng(0).permutation([clip["label"] for clip in clips]).tolist()
    assert score([clip | {"label": label} for clip, label in zip(clips, shuffled, strict=True)]) < 0.6


@pytest.mark.parametrize("name", ["cfnet", "anchored"])
def test_weights_depend_on_the_seed(tmp_path, name):
    settings = {"train__epochs": 2, "model__name": name, "train__stop_on": "none"}
    first, again, other = (run_on(tmp_path, few(), train__seed=seed, **settings) for seed in (0, 0, 1))
    assert again[1].metrics == first[1].metrics
    assert not np.array_equal(weights_of(other[0]), weights_of(first[0]))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"model__temporal": "none", "model__pooling": "mean", "model__fusion": "mean"},
        {"model__name": "anchored"},
    ],
)
def test_a_probability_ignores_batch_mates_and_survives_saving(tmp_path, changes, monkeypatch):
    clips = few()
    for number, clip in enumerate(clips):
        for name in [(), ("visual",), ("audio", "text"), ("visual", "audio")][number % 4]:
            del clip[name]
    model, results = run_on(tmp_path, clips, train__epochs=2, train__stop_on="none", **changes)
    model.save(tmp_path / "model")
    with open_dataset(constructed(tmp_path, clips)) as data:
        loaded = SavedModel.load(tmp_path / "model")
        monkeypatch.setattr(batches, "SCORING_STEPS", 1)
        scorer = Scorer(loaded, data, cut_into_parts(loaded, data))
        alone = [each.probability for each in scorer.estimates().values()]
    assert alone == pytest.approx([row["probability"] for row in results.rows], abs=1e-6)
    assert len(set(alone)) == len(clips)
    assert not any("certainty" in name for name in model.fits[0].members[0].weights)


@pytest.mark.parametrize(
    "change",
    [
        {"train__focal_gamma": 0},
        {"train__certainty_loss": 0},
        {"train__certainty_weight": False},
        {"train__mixup_alpha": 0},
        {"train__modality_dropout": 0},
        {"normalise__method": "none"},
    ],
)
def test_each_part_can_be_turned_off(tmp_path, change):
    clips = [clip | {"certainty": 1 + n % 3} for n, clip in enumerate(few())]
    full, ablated = (weights_of(run_on(tmp_path, clips, train__epochs=1, **each)[0]) for each in ({}, change))
    assert not np.allclose(full, ablated)


def test_early_stopping_keeps_the_best_epoch(tmp_path):
    (member,) = run_on(tmp_path, few(), train__patience=3)[0].fits[0].members
    assert member.kept_epoch == 1 + np.argmin([each["val_log_loss"] for each in member.history])
    model, results = run_on(tmp_path, few(), train__patience=3, train__stop_by="macro_f1")
    (member,) = model.fits[0].members
    assert len(member.history) == member.kept_epoch + 3
    assert results.metrics["val"]["macro_f1"] == pytest.approx(
        max(each["val_macro_f1"] for each in member.history), abs=1e-6
    )


def test_folds_keep_speakers_apart_and_score_each_clip_once(tmp_path):
    clips = few()
    model, results = run_on(tmp_path, clips, train__folds=3, train__epochs=2)
    speaker = {f"clip{n}": clip["speaker"] for n, clip in enumerate(clips)}
    for fit in model.fits:
        parts = [{speaker[each] for each in part} for part in (fit.fitted, fit.stopping, fit.scored)]
        assert all(parts)
        assert sum(map(len, parts)) == len(set.union(*parts)) == 11
    assert [row["fold"] is not None for row in results.rows] == [clip["split"] != "test" for clip in clips]
    assert results.metrics["cv"]["clips"] == 33
    assert not np.array_equal(model.fits[0].means["audio"], model.fits[1].means["audio"])
    own = [row["fold"] == 0 for row in results.rows]
    flipped = [
        clip | {"label": 1 - clip["label"]} if mine else clip for clip, mine in zip(clips, own, strict=True)
    ]
    again = run_on(tmp_path, flipped, train__folds=3, train__epochs=2)[1]
    assert [row["probability"] for row in again.rows if row["fold"] == 0] == [
        row["probability"] for row in results.rows if row["fold"] == 0
    ]


def test_an_ensemble_is_the_mean_of_its_seeds(tmp_path, monkeypatch):
    def raw(results):
        calibration = results.model.calibration()
        return expit(
            (logit(results.groups["test"].probabilities) - calibration.intercept) / calibration.slope
        )

    singles = [run_on(tmp_path, few(), train__epochs=2, train__seed=seed)[1] for seed in (5, 6)]
    monkeypatch.setenv("CFNET_WORKERS", "2")
    ensemble = run_on(tmp_path, few(), train__epochs=2, train__seed=5, train__seeds=2)[1]
    expected = np.mean([raw(each) for each in singles], axis=0)
    assert raw(ensemble) == pytest.approx(expected, abs=1e-5)
    spread = np.std([each.metrics["test"]["macro_f1"] for each in singles], ddof=1)
    assert ensemble.metrics["test"]["seed_macro_f1_sd"] == pytest.approx(spread, abs=1e-5)


def test_a_final_fit_scores_nothing(tmp_path):
    results = run_on(
        tmp_path, few(), train__epochs=1, train__fit_on=["train", "val", "test"], train__stop_on="none"
    )[1]
    assert {row["role"] for row in results.rows} == {"fitted"}
    assert not {"val", "test"} & set(results.metrics)


def test_a_clip_without_the_models_modalities_is_counted_beside_the_scores(tmp_path):
    clips = few()
    del clips[-1]["audio"]
    results = run_on(tmp_path, clips, train__epochs=1, model__modalities=["audio"])[1]
    assert (results.metrics["test"]["clips"], results.metrics["test"]["left_out"]) == (8, 1)
    assert "none of the model's modalities" in results.rows[-1]["problem"]


def test_scoring_a_long_clip_leaves_the_dataset_as_it_was(tmp_path):
    clips = few()
    clips[-1]["audio"] = np.random.default_rng(0).normal(size=(60, 9))
    model = run_on(tmp_path, clips, train__epochs=1)[0]
    with open_dataset(constructed(tmp_path, clips)) as data:
        parts = cut_into_parts(model, data)
        first, second = (Scorer(model, data, parts).estimates() for _ in range(2))
    assert max(map(len, parts.pieces.values())) > 5
    assert first == second


def test_two_open_datasets_leave_each_others_files_alone(tmp_path):
    clips = few()
    tables = constructed(tmp_path, clips)
    with open_dataset(tables) as outer:
        with open_dataset(tables):
            pass
        stream = outer.streams["audio"]
        np.testing.assert_allclose(stream.read(stream.rows["clip3"]), clips[3]["audio"], rtol=1e-6)
    assert [path.name for path in tables.scratch.iterdir()] == [".gitignore"]


def test_a_corpus_without_labels_is_refused(tmp_path):
    with pytest.raises(UserError, match="both classes"):
        run_on(tmp_path, [clip | {"label": None} for clip in few()])


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    run_on(tmp_path, few(), train__epochs=1)[0].save(tmp_path / "old")
    newer = shutil.copytree(tmp_path / "old", tmp_path / "new") / "model.json"
    newer.write_text(json.dumps(json.loads(newer.read_text()) | {"format_version": 99}))
    foreign = shutil.copytree(tmp_path / "old", tmp_path / "foreign") / "model.json"
    foreign.write_text(foreign.read_text().replace('"conflict"', '"gated"'))
    (tmp_path / "old/weights.safetensors").write_bytes(b"cut")
    causes = {"old": "damaged", "new": "newer cfnet", "none": "holds no model"}
    for folder, cause in (causes | {"foreign": "model.fusion=gated, which this cfnet lacks"}).items():
        with pytest.raises(UserError, match=cause):
            SavedModel.load(tmp_path / folder)
