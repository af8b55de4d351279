import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from cfnet.evaluation.results import evaluate
from cfnet.extractors.hesitancy import Hedges, timing_markers
from cfnet.model.anchor import fit_anchor
from cfnet.model.dataset import open_dataset
from cfnet.model.fitting import train_model

from .corpora import anchor_alone, constructed, params_with
from .signals import answers
from .test_training import disagreeing


def scores(folder, clips, **changes):
    """Test macro F1 of the model, and of its anchor."""
    params = params_with(
        **{"model__name": "anchored", "model__width": 32, "train__lr": 0.001, "train__patience": 4} | changes
    )
    tables = constructed(folder, clips)
    model = train_model(tables, params.model, params.train)
    whole = evaluate(model, tables, params.evaluate).metrics["test"]["macro_f1"]
    return whole, evaluate(anchor_alone(model), tables, params.evaluate).metrics["test"]["macro_f1"]


def test_noise_in_face_and_voice_does_not_hurt_the_anchor(tmp_path):
    model, anchor = scores(tmp_path, answers(0, in_text=True, in_audio=False))
    assert anchor > 0.68
    assert model >= anchor - 0.01


def test_the_voice_adds_to_the_words(tmp_path):
    clips = answers(0, in_text=True, in_audio=True)
    assert scores(tmp_path, clips)[0] > scores(tmp_path, clips, model__modalities=["text"])[0] + 0.03


def test_the_network_finds_what_no_linear_model_can(tmp_path):
    model, anchor = scores(tmp_path, disagreeing(), train__lr=0.003)
    assert anchor < 0.6 < 0.85 < model


def test_the_vocabulary_holds_only_widely_used_terms_and_is_scikit_learns_tfidf(tmp_path):
    clips = answers(0, True, False, counts=(12, 0, 0))
    for number, clip in enumerate(clips):
        clip["words"] += " four" * (number < 20) + " five" * (number < 25)
    with open_dataset(constructed(tmp_path, clips)) as data:
        anchor, out_of_fold = fit_anchor(data.examples, {"text": 32})
    assert "five" in anchor.terms
    assert not any("four" in term for term in anchor.terms)
    plain = TfidfVectorizer(
        vocabulary=anchor.terms, ngram_range=(1, 2), token_pattern=r"\w+", sublinear_tf=True
    )
    expected = plain.fit_transform(clip["words"] for clip in clips).toarray()
    np.testing.assert_allclose(anchor.design("tfidf", data.examples)[0].toarray(), expected)
    assert not np.allclose(out_of_fold, anchor.logits(data.examples), atol=0.01)


def test_markers():
    found = Hedges({}).markers("Um, I I should stop, but I don\u2019t know. Butter!", "en")
    assert {name: count for name, count in found.items() if count} == {
        "words": 10,
        "fillers": 1,
        "repetition": 1,
        "obligation": 1,
        "reluctance": 1,
        "contrast": 1,
        "uncertainty": 1,
        "negation": 1,
    }
    stretches = [{"start": 2, "end": 5}, {"start": 5.1, "end": 8}, {"start": 10, "end": 12}]
    expected = {"pauses_per_minute": 6, "paused_share": 0.2, "longest_pause": 2, "words_per_second": 3}
    assert timing_markers(stretches, 30) == pytest.approx(expected)
