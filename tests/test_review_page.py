"""The page of `cfnet predict --out`, in Chromium."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import cfnet
from cfnet.app import api
from cfnet.app.page.answers import attention_track

from .corpora import write_table
from .imports import FIXTURES
from .pages import HOSTILE, PHONE, is_on_screen, play_to_the_end
from .recordings import SAMPLE, frames_of, noise, write_audio, write_video

PROBABILITIES = {"old": 0.9, "voice": 0.497, "text": 0.2}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A page of the released model's answers, but for its probabilities, which are set to known ones."""
    folder, predict_clips = tmp_path_factory.mktemp("review"), api.predict_clips

    def with_known_probabilities(*arguments):
        predictions, sessions = predict_clips(*arguments)
        for place, each in enumerate(predictions):
            if probability := PROBABILITIES.get(each.row["speaker"]):
                known = {"probability": probability, "prediction": int(probability >= 0.5)}
                predictions[place] = replace(each, row=each.row | known)
        return predictions, sessions

    shutil.copytree(FIXTURES / "release_0.1.0", folder, dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(api, "predict_clips", with_known_probabilities)
        frames = frames_of(SAMPLE / "synthetic_04_food.mp4") * 3
        write_video("old.mpg", frames, fps=25, sound=noise(10), codec="mpeg2video")
        write_audio("voice.flac", noise(3))
        Path("bad.mp4").write_text("no video")
        rows = [
            {"speaker": "old", "path": "old.mpg", "start": 3, "end": 7, "transcript": "Yes", "label": 0},
            {"speaker": "voice", "path": "voice.flac", "transcript": HOSTILE},
            {"speaker": "text", "transcript": "Perhaps at the café"},
            {"speaker": "bad", "path": "bad.mp4"},
        ]
        cfnet.predict(write_table(Path(), rows) / "clips.csv", out="out")
    return (folder / "out/review.html").as_uri()


def open_at(page, url, speaker):
    page.goto(url)
    page.locator("#participants").get_by_text(speaker, exact=True).click()


def test_a_span_of_a_format_that_browsers_lack_plays_and_seeks_on_its_recordings_clock(url, page):
    open_at(page, url, "old")
    page.wait_for_function("player.videoWidth > 0 && document.querySelector('#faces img').naturalWidth > 500")
    page.click("#probability-track")
    expect(page.locator("#timeline")).to_have_attribute("aria-valuenow", "5.0")
    assert page.evaluate("player.currentTime") == pytest.approx(2, abs=0.05)
    assert play_to_the_end(page) == pytest.approx(4, abs=0.2)
    assert "V1.00" not in page.get_attribute("#face-track path", "d")  # no gap, at 25 frames a second


def test_a_lost_face_is_a_gap_in_its_track():
    times = [time for time in np.ceil(np.arange(24) / 6 * 25) / 25 if not 1 <= time < 2]
    track = attention_track([{"time": time, "weight": 0.1} for time in times], 0, 4)
    assert track.tolist() == [1] * 10 + [0] * 10 + [1] * 20


def test_sound_alone_has_no_picture_and_a_verdict_never_contradicts_its_figures(url, page):
    open_at(page, url, "voice")
    expect(page.locator("#verdict")).to_have_text("No A/H, probability 0.497 (threshold 0.500)")
    expect(page.locator("#voice-track")).to_be_visible()
    for part in ("#player", "#face-track", "#faces"):
        expect(page.locator(part)).to_be_hidden()
    assert (page.inner_text("#words p"), page.evaluate("window.ran")) == (HOSTILE, None)
    open_at(page, url, "bad")
    expect(page.locator("#verdict")).to_have_text("Not predicted")
    expect(page.locator("#message")).to_contain_text("bad.mp4 cannot be read")


def test_turns_are_sorted_filtered_and_searched(url, page):
    page.goto(url)
    speakers = page.locator("#rows td:first-child")
    page.get_by_role("button", name="Model").click()
    page.get_by_role("button", name="Model").click()
    page.reload()
    expect(speakers).to_have_text(["text", "voice", "old", "bad"])
    page.fill("#search", "CAFE")
    expect(speakers).to_have_text(["text"])
    page.fill("#search", "")
    page.select_option("#show", "differs")
    expect(speakers).to_have_text(["old"])


def test_a_phone_shows_picture_and_transcript_together(url, page):
    page.set_viewport_size(PHONE)
    open_at(page, url, "old")
    assert is_on_screen(page, "#player")
    assert is_on_screen(page, "#words")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
