"""The page of `cfnet code`, in Chromium."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from cfnet.app.agreeing import agreement_in
from cfnet.media.probe import probe

from .corpora import read_csv, write_table
from .interviews import write_interviews, write_vtt
from .pages import HOSTILE, coding_page, interviews, play_to_the_end, press, saved, sign_in
from .recordings import noise, write_audio


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coding")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return coding_page(interviews(Path("zoom"), ("Ada Qux", HOSTILE)))


def judged(path):
    return [(row["start"], row["label"], row["segments"]) for row in read_csv(path)]


def test_keys_code_undo_and_mark_stretches_and_the_work_outlasts_a_reload(url, page):
    sign_in(page, url, "Ann")
    page.wait_for_function("!player.paused && player.currentTime >= 4")
    press(page, "y n z")
    expect(page.locator("#turn")).to_have_text("Turn 2 of 4, 0:14 to 0:19")
    press(page, "ArrowRight i ArrowRight ArrowRight o y u")
    page.reload()
    expect(page.locator("#left")).to_have_text("5 of 8 turns left")
    expect(page.locator("#unsaved")).to_have_text("3 changes not saved to a file")
    expect(page.locator("#turn")).to_contain_text("Turn 4 of 4")
    press(page, "n")
    expect(page.locator("#speaker")).to_have_text(HOSTILE)
    press(page, "y k x")
    file = saved(page, ".")
    assert judged(file) == [
        ("4", "yes", ""),
        ("14", "yes", "15-17"),
        ("24", "unsure", ""),
        ("34", "no", ""),
        ("4", "", ""),
    ]
    expect(page.locator("#unsaved")).to_have_text("All saved")
    assert (file.name, read_csv(file)[-1]["speaker"]) == ("codes_ann.csv", f"'{HOSTILE}")
    assert page.evaluate("window.ran") is None


def test_a_turn_is_played_from_its_start_however_late_its_recording_loads(url, page):
    page.goto(url)
    page.evaluate("""() => {
      player.ondurationchange = followEachFrame; // a frame is drawn just before `loadedmetadata`
      player.onplaying = () => { window.firstHeard ??= player.currentTime; };
    }""")
    page.keyboard.type("ann")
    press(page, "Tab Enter")
    assert 4 <= page.wait_for_function("window.firstHeard + 1").json_value() - 1 <= 9


def test_a_stretch_is_dragged_on_the_waveform_and_kept_inside_its_turn(url, page):
    sign_in(page, url, "ann")
    press(page, "Space")
    box = page.locator("#waveform").bounding_box()

    def drag(start, end):
        page.mouse.move(box["x"] + box["width"] * start / 40, box["y"] + 20)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] * end / 40, box["y"] + 20, steps=8)
        page.mouse.up()

    drag(26, 31)
    expect(page.locator("#stretches")).to_have_text(re.compile(r"0:2(5\.9|6\.\d).0:29\.0"))
    page.locator('[part~="region-handle-right"]').hover()  # which waits until it is drawn
    drag(28.95, 28)  # by its edge
    expect(page.locator("#stretches")).to_have_text(re.compile(r"^[^,]*0:2(7\.9|8\.\d)$"))
    drag(10, 13)
    expect(page.locator("#message")).to_contain_text("must lie in one of the participant's turns")
    assert [(start, label) for start, label, _ in judged(saved(page, "."))] == [("24", "yes")]


def test_storage_and_url_name_nobody_and_keep_coders_and_studies_apart(url, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    sign_in(page, url, "Annabel")
    press(page, "y n")
    page.fill("#search", "maybe")
    kept = page.evaluate("JSON.stringify([localStorage, sessionStorage, location.hash, document.title])")
    assert "yes" in kept
    assert not re.search("(?i)annabel|qux|talk|maybe|always|zoom", kept)
    sign_in(page, url, "Bo")
    expect(page.locator("#left")).to_have_text("8 of 8 turns left")
    other = coding_page(interviews(Path("other"), ("Ada Qux", HOSTILE)))
    sign_in(page, other, "Annabel")
    expect(page.locator("#left")).to_have_text("8 of 8 turns left")
    press(page, "u")
    sign_in(page, url, " annabel")
    expect(page.locator("#left")).to_have_text("6 of 8 turns left")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#erase")
    assert page.evaluate("Object.values(localStorage).map((each) => JSON.parse(each)[0])") == ["unsure"]
    assert all(each.startswith(("file:", "data:")) for each in requests)


def test_a_saved_file_loads_also_after_a_spreadsheet_saved_it_and_never_over_newer_work(url, page):
    sign_in(page, url, "ann")
    press(page, "n n n n Space ArrowRight i ArrowRight o")
    before = judged(file := saved(page, "."))
    with Path("excel.csv").open("w", newline="", encoding="utf-8") as again:
        rows = [row | {"start": f"{row['start']},0"} for row in read_csv(file)]
        csv.writer(again, delimiter=";").writerows([rows[0], *(row.values() for row in rows)])
    page.evaluate("localStorage.clear()")
    sign_in(page, url, "ann")
    press(page, "u")
    page.set_input_files("#file", "excel.csv")
    expect(page.locator("#message")).to_have_text("Loaded 4 codes from excel.csv.")
    assert judged(saved(page, "again")) == [("4", "unsure", ""), *before[1:]]
    sign_in(page, url, "bo")
    page.set_input_files("#file", file)
    expect(page.locator("#message")).to_contain_text("holds the codes of ann, not yours")
    page.set_input_files("#file", write_table(Path("t"), [{"speaker": 1}]) / "clips.csv")
    expect(page.locator("#message")).to_contain_text("is no file that this page saved")
    expect(page.locator("#left")).to_have_text("8 of 8 turns left")


def test_each_coder_is_led_through_their_own_share_and_texts_need_no_recording(page):
    rows = [{"speaker": f"s{n % 3}", "transcript": f"Answer {n}", "context": "Why?"} for n in range(12)]
    url = coding_page(write_table(Path("t"), rows), coders=["ann", "bo"], turns=8, shared=0.5)
    files = []
    for coder in ("ann", "bo"):
        sign_in(page, url, coder)
        expect(page.locator("#words .other").first).to_contain_text("Why?")
        for _ in range(6):
            press(page, "yn"[int(page.inner_text("#words .current p").split()[1]) % 2])
        expect(page.locator("#message")).to_contain_text("Every turn of yours is coded")
        files.append(saved(page, "t"))
    write_table(Path("t"), [row | {"codes": "codes_*.csv"} for row in reversed(rows)])
    assert agreement_in([Path("t")]) == agreement_in(files)
    assert agreement_in(files)["turns"] == 4


def test_a_clicked_line_is_lit_and_followed_and_its_text_can_be_selected(page):
    edges = [0.5, 2.7600000000000002, *(3 + n * 0.71 for n in range(1, 70))]
    cues = [(edges[n], edges[n + 1], ("Kim", "Sam")[n % 4 > 0], f"Line\x07{n}, maybe?") for n in range(70)]
    write_vtt("a.vtt", cues)
    write_audio("a.flac", noise(60))
    row = {"speaker": "p", "path": "a.flac", "turns": "a.vtt", "participant": "Sam"}
    page.goto(coding_page(write_interviews(Path(), [row])))
    lines, lit = page.locator("#words p"), page.locator("#words .now")
    for number in (1, 2, 3, 4, 5):
        lines.nth(number).click()
        page.wait_for_function("!player.seeking")
        expect(lit).to_have_text(f"Line {number}, maybe?")
    expect(lit.locator("mark")).to_have_text("maybe?")
    page.get_by_role("slider", name="Timeline of the recording").focus()
    press(page, "ArrowRight " * 40)
    expect(lit).to_be_in_viewport(ratio=1)
    expect(page.locator("#timeline")).to_be_focused()
    expect(page.locator("#timeline")).to_have_attribute("aria-valuetext", "0:45")
    lit.dblclick(position={"x": 75, "y": 10})
    assert page.evaluate("getSelection().toString()") == "Line"


def test_the_timeline_zooms_and_back_and_reload_keep_the_place(url, page):
    page.goto(url)
    page.click("#participants a >> nth=1")
    page.click("#words p >> text=Of course")
    page.wait_for_function("timeline.isReady")
    assert page.locator("#scale span").all_inner_texts()[:2] == ["0:00", "0:05"]
    press(page, "+ +")
    scale = page.locator("#scale span").all_inner_texts()
    assert {"0:00", "0:23", "0:24"}.intersection(scale) == {"0:23", "0:24"}
    Path("other.html").write_text("<p>Elsewhere</p>")
    page.goto(Path("other.html").resolve().as_uri())
    for move in (page.go_back, page.reload):
        move()
        expect(page.locator("#speaker")).to_have_text(HOSTILE)
        expect(page.locator("#recordings option:checked")).to_have_text("talk1.flac")
        page.wait_for_function("player.currentSrc.endsWith('talk1.flac') && player.currentTime == 24")
        expect(page.locator("#scale")).to_contain_text("0:230:24")
    page.go_back()
    expect(page.locator("#participants")).to_be_visible()


def test_a_span_stops_at_its_end(page):
    write_audio("a.flac", noise(9))
    page.goto(coding_page(write_table(Path(), [{"speaker": "s", "path": "a.flac", "start": 2, "end": 3}])))
    assert play_to_the_end(page, rate=1) == pytest.approx(3, abs=0.3)
    expect(page.locator("#clock")).to_have_text("0:03.0 / 0:03")


def test_a_recording_that_is_gone_is_told_from_one_that_cannot_be_read(page):
    file = write_audio(Path("a é.flac"), noise(3)).resolve()
    url = coding_page(write_table(Path(), [{"speaker": "s", "path": file.name}]))
    file.rename("moved.flac")
    page.goto(url)
    expect(page.locator("#cause")).to_contain_text(f"There is no recording at {file}.")
    page.set_input_files("#elsewhere", "moved.flac")
    assert play_to_the_end(page) == pytest.approx(3, abs=0.3)
    file.write_bytes(b"fLaC" + bytes(5000))
    page.reload()
    expect(page.locator("#cause")).to_contain_text(f"cannot read the format of {file}.")


def test_every_awkward_and_faulty_file_plays_to_its_end(real, page):
    files = [file for folder in ("awkward", "faults") for file in sorted((real / folder).iterdir())]
    page.goto(coding_page(write_table(Path(), [{"speaker": file.name, "path": file} for file in files])))
    for file in files:
        page.get_by_role("link", name=file.name, exact=True).click()
        recording = probe(file)
        assert play_to_the_end(page) == pytest.approx(recording.duration, abs=0.5), file
        assert page.evaluate("[player.error, player.videoWidth > 0]") == [None, recording.has_video], file
        assert (page.evaluate("player.webkitAudioDecodedByteCount") > 0) == recording.has_audio, file
        page.go_back()
