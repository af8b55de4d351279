import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics as sk

from cfnet.base.words import words_of
from cfnet.evaluation import baselines
from cfnet.evaluation.metrics import METRICS, Answers, Bootstrap, point
from cfnet.model.dataset import Example
from cfnet.model.windows import window_spans, words_between

CLIPS = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 20), st.integers(1, 3)), min_size=2, max_size=30)


@given(CLIPS.filter(lambda clips: len({label for label, _, _ in clips}) == 2))
def test_metrics_are_scikit_learns(clips):
    labels, twentieths, weights = np.array(clips).T
    scores, weighted = twentieths / 20, {"sample_weight": weights}
    precision, recall, f1, _ = sk.precision_recall_fscore_support(
        labels, scores >= 0.5, average=None, zero_division=np.nan, **weighted
    )
    expected = {
        "macro_f1": sk.f1_score(labels, scores >= 0.5, average="macro", **weighted),
        "ap": sk.average_precision_score(labels, scores, **weighted),
        "brier": sk.brier_score_loss(labels, scores, **weighted),
    }
    for name, (no_ah, ah) in {"precision": precision, "recall": recall, "f1": f1}.items():
        expected |= {f"{name}_no_ah": no_ah, f"{name}_ah": ah}
    assert {
        name: METRICS[name](labels, Answers.at(scores), weights[None].astype(float))[0] for name in expected
    } == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("scores", "organisers", "usual"),
    [
        ([0.9, 0.8, 0.2, 0.1], 0.75, 1),
        ([0.9995, 0.6, 0.1, 0.1], 0.5, 1),
        ([1, 1, 0, 0], 0, 1),
        ([0.5] * 4, 0.25, 0.5),
    ],
)
def test_the_organisers_ap(scores, organisers, usual):
    labels, scores = np.array([1, 1, 0, 0]), Answers.at(np.array(scores, float))
    assert [point(name, labels, scores) for name in ("ap_organisers", "ap")] == pytest.approx(
        [organisers, usual]
    )


def simulate(rng, count):
    """Speakers differ in how often they hesitate, and in how well they are read."""
    speakers = np.repeat(np.arange(count), rng.integers(1, 8, count))
    tendency, bias, skill = rng.normal(size=(3, count))[:, speakers]
    labels = (rng.logistic(size=len(speakers)) < tendency).astype(int)
    return (
        labels,
        Answers.at(expit((2 * labels - 1) * (0.8 + 0.6 * skill) + 0.7 * bias + rng.normal(size=len(labels)))),
        speakers,
    )


@pytest.mark.parametrize("metric", ["macro_f1", "brier"])
def test_intervals_cover_the_truth(metric):
    rng, covered = np.random.default_rng(0), 0
    truth = point(metric, *simulate(rng, 200_000)[:2])
    for _ in range(1000):
        labels, scores, speakers = simulate(rng, 50)
        found = Bootstrap(labels, speakers, 500).scores(scores, [metric])
        covered += found[f"{metric}_low"] <= truth <= found[f"{metric}_high"]
    print(metric, covered)
    assert 920 <= covered <= 980


def test_no_interval_under_ten_speakers():
    for count in (9, 10):
        labels, scores, speakers = simulate(np.random.default_rng(0), count)
        assert ("ap_low" in Bootstrap(labels, speakers, 100).scores(scores)) == (count == 10)


def test_differences_are_paired():
    labels, scores, speakers = simulate(np.random.default_rng(0), 20)
    assert Bootstrap(labels, speakers, 100).difference("ap", scores, scores, "d") == {
        "d": 0,
        "d_low": 0,
        "d_high": 0,
    }


def test_what_is_undefined_is_left_out_and_never_nan():
    found = Bootstrap(np.zeros(12, int), list("abcdefghijkl"), 100).scores(Answers.at(np.full(12, 0.2)))
    assert "ap" not in found
    assert np.isfinite(list(found.values())).all()


def test_baselines():
    rows = [
        ("q1", "fine thanks", 0),
        ("q1", "all fine", 0),
        ("q2", "maybe so", 1),
        ("q2", "fine", 0),
        ("q2", "maybe not", 1),
    ]
    clips = [Example("", "", "", prompt=prompt, words=words, label=label) for prompt, words, label in rows]
    assert baselines.majority(clips, clips[:1]) == [0.4]
    assert baselines.prompt(clips, [*clips[1:3], Example("", "", "")]) == pytest.approx(
        [0.4 / 3, 2.4 / 4, 0.4]
    )
    assert (baselines.tfidf(clips, clips) >= 0.5).tolist() == [label for _, _, label in rows]


def test_windows_cover_the_clip_and_take_their_own_words():
    assert window_spans(10, 12, 4) == [(10, 12)]
    assert window_spans(10, 15.5, 4) == [(10, 14), (11, 15), (11.5, 15.5)]
    chunks = [{"start": 0, "end": 4, "text": "a b c d"}, {"start": 6, "end": 8, "text": "e f"}]
    assert words_between(words_of(chunks), 2, 7) == "c d e"
