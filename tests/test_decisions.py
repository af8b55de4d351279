"""Probabilities, thresholds and speakers' levels, on constructed corpora whose truth is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from cfnet.app.submission import _around_a_half
from cfnet.model.decision import Calibration, calibrate
from cfnet.model.saved import SavedModel

from .corpora import people, run_on

MODELS = pytest.mark.parametrize("name", ["cfnet", "anchored"])


def voices(share=0.5, counts=(30, 10, 30), clips_each=8, seed=0):
    """A/H moves a voice one way, and each speaker's own voice lies anywhere, that way too."""
    rng, offsets, clips = np.random.default_rng(seed), {}, people(*counts, clips_each)
    for clip in clips:
        clip["label"] = int(rng.random() < share)
        offset = offsets.setdefault(clip["speaker"], rng.normal(size=4) * [0.6, 2, 2, 2])
        mean = offset + [2.5 * clip["label"], 0, 0, 0] + rng.normal(size=4) * 0.6
        clip["audio"] = mean + rng.normal(size=(6, 4)) / 2
    return clips


def test_with_many_clips_calibration_is_platts():
    rng = np.random.default_rng(0)
    truth = rng.normal(-1, 2, 5000)
    labels, timid = (rng.logistic(size=5000) < truth).astype(int), expit(truth / 7 + 0.2)
    platt = LogisticRegression(alpha=1e-6, tol=1e-8).fit(logit(timid)[:, None], labels)
    ours = calibrate(timid, labels, labels.mean(), by_count=False)
    assert ours(timid) == pytest.approx(platt.predict_proba(logit(timid)[:, None])[:, 1], abs=2e-3)


@given(
    clips=st.lists(st.tuples(st.integers(0, 100), st.integers(0, 1)), max_size=12),
    share=st.floats(0.02, 0.98),
    by_count=st.booleans(),
)
def test_calibration_moves_no_decision_however_few_the_clips(clips, share, by_count):
    hundredths, labels = np.array(clips, int).reshape(-1, 2).T
    calibration, scores = calibrate(hundredths / 100, labels, share, by_count), np.linspace(0.005, 0.995, 100)
    assert by_count or calibration.cut == 0
    assert 0 < calibration.threshold < 1
    clear = np.abs(logit(scores) - calibration.cut) > 1e-5
    assert np.array_equal(
        (calibration(scores) >= calibration.threshold)[clear], (logit(scores) >= calibration.cut)[clear]
    )


def test_four_clips_that_are_told_apart_give_no_certainty():
    scores = np.array([0.1, 0.2, 0.8, 0.9])
    assert 0.6 < calibrate(scores, np.array([0, 0, 1, 1]), 0.5, by_count=False)(scores).max() < 0.95


@given(st.floats(0.01, 0.99), st.floats(0.01, 0.99))
def test_a_submissions_label_is_its_likelier_class(probability, threshold):
    assert (_around_a_half(probability, threshold) - 0.5) * (probability - threshold) >= 0
    assert _around_a_half(probability, 0.5) == pytest.approx(probability)


@MODELS
def test_a_speaker_without_ah_is_not_given_some(tmp_path, name):
    ours, papers = (
        run_on(tmp_path, voices(), model__name=name, normalise__method=method)[1].metrics["test"]
        for method in ("offset", "speaker")
    )
    assert papers["macro_f1_classes_apart"] < 0.75 < 0.85 < ours["macro_f1_classes_apart"]
    assert ours["macro_f1"] > papers["macro_f1"] - 0.02
    assert ours["brier"] < 0.08


def test_the_score_with_classes_apart_is_that_of_a_corpus_that_has_them_apart(tmp_path):
    clips, settings = voices(counts=(8, 3, 6)), {"normalise__method": "speaker", "train__epochs": 3}
    parted = [
        clip | {"speaker": f"{clip['speaker']}-{clip['label']}"} if clip["split"] == "test" else clip
        for clip in clips
    ]
    together, apart = (run_on(tmp_path, each, **settings)[1].metrics["test"] for each in (clips, parted))
    assert together["macro_f1"] != together["macro_f1_classes_apart"] == apart["macro_f1"]


def test_on_balanced_classes_the_decisions_are_the_papers(tmp_path):
    model, results = run_on(tmp_path, voices(counts=(12, 6, 12)), train__epochs=3)
    model.save(tmp_path / "model")
    assert SavedModel.load(tmp_path / "model").threshold == results.rows[0]["threshold"] != 0.5
    model.fits[0].calibration = Calibration()
    raw = run_on(tmp_path, voices(counts=(12, 6, 12)), model=model)[1]
    assert [row["prediction"] for row in results.rows] == [row["probability"] >= 0.5 for row in raw.rows]
    assert results.metrics["test"]["brier"] < raw.metrics["test"]["brier"]


@MODELS
@pytest.mark.parametrize("final", [False, True])
def test_rare_ah_is_found_in_the_right_amount(tmp_path, name, final):
    clips = voices(share=0.1, counts=(50, 20, 150))
    settings = (
        {"train__fit_on": ["train", "val"], "train__stop_on": "none", "train__epochs": 4} if final else {}
    )
    metrics = run_on(tmp_path, clips, model__name=name, **settings)[1].metrics
    fitted, test = ([clip for clip in clips if clip["split"] == split] for split in ("train", "test"))
    means, labels = [clip["audio"].mean(axis=0) for clip in fitted], [clip["label"] for clip in fitted]
    regression = LogisticRegression(class_weight="balanced").fit(means, labels)
    truth, called = (
        [clip["label"] for clip in test],
        regression.predict([c["audio"].mean(axis=0) for c in test]),
    )
    scores = metrics["test"]
    assert scores["macro_f1"] >= f1_score(truth, called, average="macro") - 0.02
    assert scores["brier"] < metrics["baselines"]["majority"]["test"]["brier"] / 2
    assert (scores["ah_clips"], scores["ah_share"]) == pytest.approx((sum(truth), np.mean(truth)), abs=1e-5)
    assert scores["expected_ah_clips"] == pytest.approx(sum(truth), rel=0.2)
    assert scores["flagged_ah_clips"] == pytest.approx(sum(truth), rel=0.3)


def test_the_prompt_baseline_flags_rare_ah_too(tmp_path):
    rng, clips = np.random.default_rng(0), voices(counts=(60, 5, 60), clips_each=10)
    for number, clip in enumerate(clips):  # no question brings out A/H half of the time
        clip |= {"prompt": str(number % 10), "label": int(rng.random() < (0.03 if number % 10 else 0.45))}
    baselines = run_on(tmp_path, clips, train__epochs=1)[1].metrics["baselines"]
    assert (
        baselines["prompt"]["test"]["flagged_ah_clips"],
        baselines["majority"]["test"]["flagged_ah_clips"],
    ) == (60, 0)
    assert baselines["prompt"]["test"]["macro_f1"] > 0.65
