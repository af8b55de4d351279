"""Long recordings and timelines, on constructed features. A recording's length must decide nothing."""

import numpy as np
import pytest

from cfnet.inference.scorer import Scorer
from cfnet.model.dataset import open_dataset
from cfnet.model.parts import cut_into_parts
from cfnet.model.saved import SavedModel

from .corpora import constructed, people, run_on

MODELS = pytest.mark.parametrize("name", ["cfnet", "anchored"])
SAID = "well but maybe "


def sound(rng, offset, shown):
    """Six steps for each second. `shown` says in which seconds there is A/H."""
    seconds = offset + np.outer(shown, [2.5, 0, 0, 0]) + rng.normal(size=(len(shown), 4)) * 0.6
    return np.repeat(seconds, 6, axis=0) + rng.normal(size=(6 * len(shown), 4)) / 2


def corpus(segmented=False):
    """Clips of 3 s with A/H throughout, or of 12 s with 3 s of it, at a time that is known."""
    rng, offsets, clips = np.random.default_rng(0), {}, people(16, 8, 8, clips_each=6)
    for number, clip in enumerate(clips):
        offset = offsets.setdefault(clip["speaker"], rng.normal(size=4) * [0.3, 1, 1, 1])
        shown, start = np.zeros(12 if segmented else 3), rng.integers(10) * segmented
        shown[start : start + 3] = clip["label"] = number % 2
        clip["audio"] = sound(rng, offset, shown)
        if segmented and clip["label"]:
            clip["segments"] = [{"start": start, "end": start + 3}]
    return clips


def calm(seconds, seed, /, **columns):
    rng = np.random.default_rng(seed)
    audio = sound(rng, rng.normal(size=4) * [0.3, 1, 1, 1], np.zeros(seconds))
    return {"speaker": f"calm {seconds} {seed}", "audio": audio} | columns


@MODELS
def test_a_recording_without_ah_stays_so_at_any_length(tmp_path, name):
    model = run_on(tmp_path, corpus(), model__name=name)[0]
    for seconds in (15, 300):
        rows = run_on(tmp_path, corpus() + [calm(seconds, n) for n in range(6)], model=model)[1].rows[-6:]
        assert [row["prediction"] for row in rows] == [0] * 6
        assert np.mean([row["ah_share"] for row in rows]) < 0.1


@MODELS
def test_a_stretch_scores_the_same_however_often_it_is_repeated(tmp_path, name):
    spoken = [clip | {"text": [clip["label"]], "words": SAID * (1 + clip["label"])} for clip in corpus()]
    model = run_on(tmp_path, spoken, model__name=name, train__epochs=3)[0]
    stretch = sound(np.random.default_rng(1), 0.5, [0] * 6 + [1] * 3 + [0] * 6)
    clips = [
        {
            "speaker": str(times),
            "audio": np.tile(stretch, (times, 1)),
            "text": [times],
            "words": SAID * 5 * times,
        }
        for times in (1, 20)
    ]
    with open_dataset(constructed(tmp_path, clips)) as data:
        scorer = Scorer(model, data, cut_into_parts(model, data, timed=data.media))
        (short, long), (once, often) = scorer.timelines().values(), scorer.estimates().values()
    assert once.probability == pytest.approx(often.probability, abs=1e-5)
    assert [each["probability"] for each in short[:12]] == pytest.approx(
        [each["probability"] for each in long[:12]], abs=1e-5
    )


def test_a_part_has_its_own_pauses_and_its_share_of_untimed_words(tmp_path):
    model = run_on(tmp_path, [clip | {"text": [1.0], "words": "yes"} for clip in corpus()], train__epochs=1)[
        0
    ]
    speech = [{"start": 0, "end": 1}, {"start": 2, "end": 7}, {"start": 20, "end": 30}]
    markers = {"speech": speech, "seconds": 30, "longest_pause": 13}
    with open_dataset(constructed(tmp_path, [calm(30, 0, text=[1.0], words="but " * 20, **markers)])) as data:
        parts = cut_into_parts(model, data, timed=data.media)
    (pieces,), (windows,) = parts.pieces.values(), parts.windows.values()
    shown = [
        [part.markers[key] for key in ("seconds", "words", "contrast", "longest_pause")]
        for part in pieces[:2]
    ]
    assert shown == [[3, 2, 2, 1], [3, 2, 2, 0]]
    assert [windows[0].markers[key] for key in ("seconds", "words", "longest_pause")] == [None, None, 1]


def test_stopping_scores_long_and_uncoded_clips_as_evaluate_does(tmp_path):
    clips = corpus() + [calm(60, n, label=n % 2, split="val") for n in range(4)]
    clips += [clip | {"label": None, "audio": clip["audio"] + 3} for clip in clips if clip["split"] == "val"]
    model, _ = run_on(tmp_path, clips, train__epochs=2)
    model.fits[0].calibration = type(model.calibration())()
    group = run_on(tmp_path, clips, model=model)[1].groups["val"]
    loss = -np.log(np.where(group.labels, group.probabilities, 1 - group.probabilities)).mean()
    (member,) = model.fits[0].members
    assert member.history[member.kept_epoch - 1]["val_log_loss"] == pytest.approx(loss, abs=1e-5)


@MODELS
def test_known_segments_teach_the_timeline_and_change_no_clips_probability(tmp_path, name):
    settings = {"model__name": name, "train__epochs": 4}
    (model, taught), (_, untaught) = (
        run_on(tmp_path, corpus(segmented=True), train__timeline=each, **settings) for each in (True, False)
    )
    assert taught.metrics["test"]["timeline_ap"] > max(0.9, untaught.metrics["test"]["timeline_ap"])
    assert taught.groups["test"].probabilities == pytest.approx(untaught.groups["test"].probabilities)
    shares = [[row["ah_share"] for row in taught.groups["test"].rows if row["label"] == n] for n in (0, 1)]
    assert np.mean(shares, axis=1) == pytest.approx([0, 0.25], abs=0.06)
    model.save(tmp_path / "model")
    loaded = SavedModel.load(tmp_path / "model")
    assert run_on(tmp_path, corpus(segmented=True), model=loaded)[1].metrics == taught.metrics
