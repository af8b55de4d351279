"""From a study with no labels to a corrected model, with the real commands and a keyboard."""

import json
from pathlib import Path

from playwright.sync_api import expect

from .corpora import read_csv
from .pages import interviews, press, saved, sign_in
from .studies import Study


def test_two_coders_label_a_study_and_a_correction_trains_the_next_model(tmp_path, tiny, page):
    study = Study.create(tmp_path / "study", tiny, data__root="zoom", train__epochs=2)
    table = interviews(study / "zoom", [f"p{n}" for n in range(4)], codes="")
    said = study.cfnet("code", table, "--out", "coding", "--coders", "ann,bo")
    url = Path(study / said.splitlines()[-1]).as_uri()
    for coder, last in (("ann", "y"), ("bo", "n")):
        sign_in(page, url, coder)
        press(page, "n y n y " * 2)
        page.reload()
        press(page, f"n y n y n y n {last}")
        expect(page.locator("#left")).to_have_text("0 of 16 turns left")
        saved(page, study / "zoom/codes")
    study.edit("zoom/interviews.csv", "talk0.vtt,Sam,", "talk0.vtt,Sam,codes/*.csv")
    agreed = json.loads(study.cfnet("agree", table, "--json"))
    assert (agreed["turns"], agreed["kappa"]) == (16, 0.875)  # (15/16 - 1/2) / (1 - 1/2)

    def labels():
        return "".join(row["label"] or "-" for row in read_csv(study / "reports/predictions.csv"))

    study.repro()
    assert labels() == "0101" * 3 + "010-"
    study.cfnet("predict", table, "--out", "review")
    page.goto((study / "review/review.html").as_uri())
    page.get_by_role("link", name="p3").press("Enter")
    page.get_by_label("give your name").press_sequentially("Bo\n")
    expect(page.locator("#left")).to_have_text("16 of 16 turns left")
    press(page, "j j j y")
    assert saved(page, study / "zoom/codes").name == "corrections_bo.csv"
    assert study.repro() & {"manifest", "train", "transcribe", "embed_audio"} == {"manifest", "train"}
    assert labels() == "0101" * 4
    assert json.loads(study.cfnet("agree", table, "--json").partition("\n")[2]) == agreed
    assert study.run("git", "status", "--porcelain", "zoom", "coding", "review") == ""
