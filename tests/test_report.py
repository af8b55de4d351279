"""What the report concludes, and how it looks."""

import re
from pathlib import Path

import numpy as np
import pytest
from pypdf import PdfReader

from cfnet.evaluation.conclusions import against_baselines, conclusions, the_amount
from cfnet.evaluation.methods import methods
from cfnet.evaluation.metrics import Answers, Bootstrap
from cfnet.evaluation.report import write_report

from .corpora import people, run_on
from .pages import PHONE


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A model of the voice alone, which gives the label away, in a corpus that has words too."""
    rng, clips = np.random.default_rng(0), people(12, 10, 10, clips_each=4)
    for number, clip in enumerate(clips):
        clip |= {"label": number % 2, "words": f"word{rng.integers(5)}", "text": rng.normal(size=8)}
        clip["audio"] = rng.normal(size=(6, 8)) + 2 * clip["label"]
    changes = {"model__modalities": ["audio"], "model__pooling": "mean", "train__lr": 0.01, "train__folds": 2}
    return run_on(tmp_path_factory.mktemp("report"), clips, train__epochs=4, **changes)[1]


def test_it_opens_with_what_the_figures_say(results):
    said, scores = dict(conclusions(results)), results.metrics["test"]
    assert (
        f"40 clips of 10 people, held out for testing, its macro F1 is {scores['macro_f1']:.2f}"
        in said["How good."]
    )
    assert f"between {scores['macro_f1_low']:.2f} and {scores['macro_f1_high']:.2f}" in said["How sure."]
    assert said["Against simpler guesses."].startswith("It beats always giving the commoner answer (0.33).")
    assert "question" not in said["Against simpler guesses."]  # the corpus has none


@pytest.mark.parametrize(
    ("ends", "verb"),
    [((0.01, 0.2), "beats"), ((-0.01, 0.2), "cannot be told apart from"), ((-0.3, -0.1), "is worse than")],
)
def test_a_baseline_is_beaten_only_if_the_whole_interval_says_so(ends, verb):
    scores = {"macro_f1": 0.4, "macro_f1_diff": sum(ends) / 2}
    with_ends = scores | dict(zip(("macro_f1_diff_low", "macro_f1_diff_high"), ends, strict=True))
    assert against_baselines({"majority": with_ends}).startswith(f"It {verb} always")
    assert against_baselines({"majority": scores}).endswith("may be chance.")


@pytest.mark.parametrize(("probability", "verdict"), [(0.8, "too high"), (0.52, "right"), (0.2, "too low")])
def test_the_amount_is_judged_by_its_interval(probability, verdict):
    labels = np.repeat([0, 1], 40)
    bootstrap = Bootstrap(labels, np.arange(80) // 2, 500)
    excess = bootstrap.excess(Answers.at(np.full(80, probability)), "ah_share_diff")
    assert excess["ah_share_diff"] == pytest.approx(probability - 0.5)
    counts = {"ah_clips": 40, "expected_ah_clips": 80 * probability, "flagged_ah_clips": 0}
    assert f"The sum is {verdict}" in the_amount(counts | excess)


def test_the_methods_are_true_to_the_run_and_silent_on_what_was_not_used(results):
    paragraph = methods(results)
    for fact in (
        "from the voice with",
        "averaged over time",
        "learning rate 0.01",
        "2 folds",
        "40 clips of 10",
    ):
        assert fact in paragraph
    assert not re.search("(?i)face|word|transcript|whisper|fusion|attention|question|anchor|seeds", paragraph)


@pytest.fixture
def report(results, page):
    write_report(Path("report.html"), results)
    page.goto(Path("report.html").resolve().as_uri())
    return page


def test_a_phone_cuts_no_interval_off_and_the_settings_are_there(report):
    report.set_viewport_size(PHONE)
    ends = report.locator(".interval").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().right)"
    )
    assert 0 < max(ends) <= PHONE["width"] - 16
    assert report.locator(".settings tr", has_text="folds").inner_text().split() == ["folds", "2"]


def test_print_keeps_each_chart_with_its_title(report):
    for margin in range(0, 240, 60):  # which moves the breaks between pages
        report.add_style_tag(content=f"h1 {{ margin-top: {margin}mm }}")
        report.pdf(path="report.pdf", format="A4")
        for sheet in PdfReader("report.pdf").pages:
            text = sheet.extract_text()
            assert ("Confusion matrix" in text) == ("predicted" in text)
            assert ("Calibration, test" in text) == ("numbers: clips" in text)
