"""Nothing that is held out, or only predicted, may move a model or another clip's score."""

import numpy as np
import pytest

from cfnet.base.tables import read_transcripts
from cfnet.extractors.words import Words

from .corpora import run_on, write_table
from .extraction import extracted, quick
from .signals import answers


def corpus():
    """Words, prompts, faces, voices and segments, with A/H rare enough for the cut to be learned."""
    clips = answers(0, in_text=True, in_audio=True, width=4, counts=(12, 4, 4), steps=24)
    for number, clip in enumerate(clips):
        clip["label"] = int(number % 4 == 0)
        clip["segments"] = [{"start": 0, "end": 2}] * clip["label"]
    return clips


def altered(clip):
    features = {name: 1 - 3 * clip[name] for name in ("visual", "audio", "text")}
    return clip | features | {"words": "but " * 9 + "unheard of", "prompt": "0"}


def stored(model, folder):
    """Weights, vocabulary, calibration and threshold are all in these files."""
    model.save(folder)
    return [path.read_bytes() for path in sorted(folder.iterdir())]


@pytest.mark.parametrize("name", ["cfnet", "anchored"])
@pytest.mark.parametrize("changes", [{}, {"train__folds": 2}, {"train__stop_on": "none"}])
def test_a_model_and_its_scores_depend_on_nothing_that_they_should_not(tmp_path, name, changes):
    settings, clips = {"model__name": name, "train__epochs": 1} | changes, corpus()
    model, results = run_on(tmp_path, clips, **settings)
    assert model.has_timeline
    assert any(fit.calibration.cut for fit in model.fits)
    expected = stored(model, tmp_path / "model")

    only_predicted = [altered(clip) | {"label": None, "split": None, "apart": True} for clip in clips]
    again, with_more = run_on(tmp_path, clips + only_predicted, **settings)
    assert stored(again, tmp_path / "model") == expected
    for key in set(results.metrics) - {"clips", "baselines", "plot"}:
        assert with_more.metrics[key] == pytest.approx(results.metrics[key], abs=1e-4)

    unseen = ("test", "val") if "train__stop_on" in changes else ("test",)
    changed = [
        altered(clip) | {"label": 1 - clip["label"], "segments": None} if clip["split"] in unseen else clip
        for clip in clips
    ]
    if not changes:  # a fitted speaker's uncoded clips are no part of training
        changed.append(altered(clips[0]) | {"label": None})
    again, other = run_on(tmp_path, changed, **settings)
    assert stored(again, tmp_path / "model") == expected
    assert other.metrics["test"] != results.metrics["test"]


def test_test_labels_move_no_probability_and_no_baseline(tmp_path):
    clips = corpus()
    flipped = [clip | {"label": 1 - clip["label"]} if clip["split"] == "test" else clip for clip in clips]
    one, other = (run_on(tmp_path, each, train__epochs=1)[1] for each in (clips, flipped))
    assert np.array_equal(one.groups["test"].answers, other.groups["test"].answers)
    for name, splits in one.metrics["baselines"].items():
        for key in ("expected_ah_clips", "flagged_ah_clips"):
            assert splits["test"][key] == other.metrics["baselines"][name]["test"][key]


def test_the_unlabelled_folder_has_no_say_in_a_clips_language(tmp_path, tiny):
    spanish = "No lo sé, la verdad es que me gustaría dejarlo, pero todos mis amigos fuman."
    write_table(tmp_path / "other", [{"speaker": name, "transcript": spanish} for name in "stu"])
    settings = quick(tiny) | {"data__unlabelled": "other", "text__languages": "any"}
    tables = extracted([{"speaker": "s", "transcript": "Mm, no"}], only=[Words], **settings)
    assert [each.language for each in read_transcripts(tables.transcripts)] == ["en", "es", "es", "es"]
