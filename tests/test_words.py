"""Words and their times, with stand-ins for the models whose right answers are known."""

import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cfnet.base.words import join_words, phrases, split_words, spread
from cfnet.extractors import forced_alignment
from cfnet.extractors.forced_alignment import place_words
from cfnet.extractors.loops import transcribe_checked
from cfnet.extractors.matching import filled_in, misfit, timed_by
from cfnet.media.decode import SAMPLE_RATE
from cfnet.media.silero import Silero
from cfnet.model.windows import window_spans, words_between

from . import recordings
from .imports import FIXTURES

BLANK, SPACE, LETTERS = 0, 1, 12


def texts(words):
    return [word["text"] for word in words]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("I don't know, um.", 4),
        ("我不知道。OK?", 5),
        ("Ah bon ? - Oui !", 3),
        ("わからない", 5),
        ("모르겠어요 정말", 2),
    ],
)
def test_words_are_counted_in_any_script(text, count):
    assert len(split_words(text)) == count


@given(st.text("ab我ดี。-? \n"))
def test_splitting_and_joining_lose_only_spaces(text):
    assert "".join(join_words(split_words(text)).split()) == "".join(text.split())


def test_phrases_end_with_a_sentence_or_at_a_pause():
    words = spread(["Well,", "no.", "我", "不"], 0, 2) + spread(["maybe"], 3, 4)
    assert [tuple(each.values()) for each in phrases(words)] == [
        (0, 1, "Well, no."),
        (1, 2, "我不"),
        (3, 4, "maybe"),
    ]


def test_a_window_reads_its_own_words():
    words = spread(["yes"], 0.5, 1) + spread(["but", "no"], 6, 7)
    assert [words_between(words, *span) for span in window_spans(0, 7, 4)] == ["yes", "", "", "but no"]


class Listener:
    """Hears `spoken` truly, from samples that hold their own times, unless `fault` has its say."""

    def __init__(self, spoken, seconds, fault=None):
        self.words, self.fault = spread(spoken.split(), 0, seconds), fault
        self.checked = transcribe_checked(self, np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE)

    def __call__(self, samples):
        start, end = samples[0], samples[-1]
        heard = words_between(self.words, start, end).split()
        heard = self.fault(heard, start, end) if self.fault else heard
        return spread(heard, 0, end - start), len(heard) < 200


SPOKEN = " ".join(f"w{n}" for n in range(60))


@pytest.mark.parametrize("times", [4, 13, 100])
def test_a_loop_is_heard_again_and_flagged(times):
    def fault(heard, start, end):
        return heard[:20] + "I don't know.".split() * times + heard[20:] if end - start > 20 else heard

    checked = Listener(SPOKEN, 24, fault).checked
    assert (texts(checked.words), checked.retried, checked.dropped) == (SPOKEN.split(), [0], [])


def test_only_the_stretch_that_keeps_looping_is_dropped():
    checked = Listener(
        SPOKEN, 24, lambda heard, start, end: ["no"] * 300 if start < 9.77 < end else heard
    ).checked
    (dropped,) = checked.dropped
    assert 5.7 <= dropped <= 10
    assert "no" not in texts(checked.words)
    assert 50 <= len(checked.words) < 60


@pytest.mark.parametrize("stammer", ["I I I I", "no " * 9, "I don't know " * 6])
def test_real_stammering_is_kept_without_a_flag(stammer):
    spoken = f"so {stammer} what to say about it"
    checked = Listener(spoken, 10).checked
    assert (texts(checked.words), checked.retried, checked.dropped) == (spoken.split(), [], [])


def test_a_stammer_that_a_second_hearing_would_write_once_is_kept():
    stammer = spread(("I didn't " * 6 + "know that it was so").split(), 0, 5)

    def transcribe(samples):
        once = spread(["I"], 0, 0.3) + spread(["didn't"], 0.3, len(samples) / SAMPLE_RATE)
        looped = stammer[:4] + spread(["I", "didn't"] * 3, 1.2, 1.2) + stammer[4:]
        return (looped if len(samples) > 4 * SAMPLE_RATE else once), True

    checked = transcribe_checked(transcribe, np.zeros(5 * SAMPLE_RATE))
    assert (checked.words, checked.retried) == (stammer, [0])


def test_skipped_sentences_are_recovered():
    checked = Listener(SPOKEN, 24, lambda heard, start, end: heard[:5] if end - start > 20 else heard).checked
    assert texts(checked.words) == SPOKEN.split()


def spoken_steps(words, rng):
    """The log probabilities that a good CTC model would give, and each word's first and last step."""
    path, truth = [], []
    for word in words:
        start = len(path)
        path += [step for letter in word for step in (letter, BLANK)]
        truth.append((start, len(path) - 2))
        path += [SPACE] + [BLANK] * rng.integers(0, 12)
    return np.log(np.eye(LETTERS, dtype=np.float32)[path] * 0.99 + 0.001), truth


@given(seed=st.integers(0, 1000), most_cells=st.sampled_from([2000, 10**9]))
def test_each_word_is_placed_where_it_is_spoken_whole_or_in_parts(seed, most_cells):
    rng = np.random.default_rng(seed)
    words = [tuple(rng.integers(2, LETTERS, rng.integers(4, 8)).tolist()) for _ in range(40)]
    steps, truth = spoken_steps(words, rng)
    written = [*range(3, 18), *range(25, 40)]  # somebody else says the rest
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forced_alignment, "MOST_CELLS", most_cells)
        placed = place_words([words[n] for n in written], [n == 17 for n in written], steps, BLANK, SPACE)
    assert [each[:2] for each in placed] == [truth[n] for n in written]


def test_a_sentence_is_not_scattered_over_unclear_speech_that_the_text_omits():
    rng = np.random.default_rng(0)
    words = [(2, 3, 4), (5, 6, 7), (8, 9, 10)]
    steps, truth = spoken_steps(words, rng)
    steps[truth[2][0] + 2] = np.log(np.eye(LETTERS)[BLANK] * 0.99 + 0.001)  # a letter is swallowed
    unclear = np.log(rng.dirichlet(np.r_[5, np.full(LETTERS - 1, 0.1)], 1000) + 1e-6)
    placed = place_words(words, [False] * 3, np.vstack([steps, unclear]), BLANK, SPACE)
    assert [each[:2] for each in placed] == truth


def test_a_passage_that_is_said_several_times_keeps_its_places():
    passage = [f"w{n}" for n in range(20)]
    # The last time is the clearest, so the longest match of all is with it.
    heard = [*passage[:9], "eh", *passage[10:], "other", "speech"] * 4 + passage
    timed = timed_by(passage * 5, spread(heard, 0, len(heard)))
    assert [word["start"] for word in timed.words] == [22 * n + at for n in range(5) for at in range(20)]


def test_more_words_than_the_sound_can_hold_are_not_placed():
    steps, _ = spoken_steps([(2, 3)], np.random.default_rng(0))
    assert place_words([(2, 3, 4)] * 20, [False] * 20, steps, BLANK, SPACE) == [None] * 20


@given(st.lists(st.booleans(), min_size=1))
def test_words_without_a_time_lie_in_order_between_their_neighbours(known):
    spans = [(n, n + 0.5) if is_known else None for n, is_known in enumerate(known)]
    timed = filled_in(["word"] * len(known), spans, 0, len(known))
    times = [time for word in timed for time in (word["start"], word["end"])]
    assert times == sorted(times)
    assert all(span in (None, (word["start"], word["end"])) for span, word in zip(spans, timed, strict=True))


def test_typed_words_take_the_times_of_heard_ones():
    heard = spread(["No", "se."], 1, 2) + spread(["Tal", "vez"], 5, 6)
    timed = timed_by(["no", "sé,", "eh,", "tal", "vez"], heard)
    assert ([word["start"] for word in timed.words], timed.fits) == ([1, 1.5, 2, 5, 5.5], True)
    assert not timed_by("esto no tiene nada que ver".split(), heard).fits


def test_a_transcript_is_judged_only_on_enough_evidence():
    assert misfit("Mm, no", False, 0.6) is None
    assert "other words" in misfit("Something else entirely", False, 2)
    assert "too short" in misfit("Yes, I do.", True, 25)
    assert "nobody" in misfit("Yes", False, 0)


def test_the_detector_gives_what_sileros_own_program_does():
    """The fixture is from silero-vad 6.3's silero_vad.onnx, run frame by frame in ONNX Runtime."""
    expected = json.loads((FIXTURES / "silero_probabilities.json").read_text())
    found = Silero().probabilities(torch.from_numpy(recordings.spoken(seconds=12.01)))
    assert min(expected) < 0.05 < 0.95 < max(expected)
    assert found.tolist() == pytest.approx(expected, abs=2e-3)
