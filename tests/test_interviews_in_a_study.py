"""From a folder of downloads to participants.csv and back, with the real commands."""

import json
import shutil

import pytest
import xmlschema
from pympi.Elan import Eaf

from cfnet.formats.elan import read_eaf
from cfnet.formats.praat import read_textgrid

from .corpora import read_csv
from .interviews import dialogue, write_marks, write_vtt
from .pages import ANSWERS
from .recordings import noise, write_audio
from .studies import Study

NAMES = ["Ada Qux", "Bo Qux", "Cy Qux", "Di Qux", "Ed Qux", "Flo Qux", "Gus Qux"]
EXTRACTION = {"turns", "transcribe", "embed_text", "markers", "faces", "embed_visual", "embed_audio"}


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny):
    """Seven interviews, of which two coders did all but the last."""
    root = tmp_path_factory.mktemp("interviews") / "study"
    study = Study.create(root, tiny, data__root="zoom", train__epochs=2, evaluate__resamples=100)
    for number, name in enumerate(NAMES):
        write_vtt(study / f"zoom/p{number}.vtt", dialogue(ANSWERS, name))
        write_audio(study / f"zoom/p{number}.flac", noise(40, number))
        for coder, turns in {"zed": (1, 3), "yan": (1, 3, number % 3)}.items() if number < 6 else ():
            marks = [(10 * turn + 5, 10 * turn + 8, "") for turn in sorted(set(turns))]
            write_marks(study / f"zoom/codes/p{number}_{coder}.eaf", {"A/H": marks})
    study.run("sh", "-c", "cfnet scan zoom > zoom/interviews.csv")
    study.repro()
    study.commit()
    return study


def test_each_participant_gets_a_row_and_the_model_is_set_beside_the_coders(study):
    rows, turns = read_csv(study / "reports/participants.csv"), read_csv(study / "reports/predictions.csv")
    assert [(row["speaker"], row["turns"], row["talk_seconds"]) for row in rows] == [
        (f"p{n}", "4", "20.0") for n in range(7)
    ]
    for row in rows:
        own = [turn for turn in turns if turn["speaker"] == row["speaker"]]
        assert float(row["expected_ah_turns"]) == pytest.approx(
            sum(float(each["probability"]) for each in own), abs=1e-5
        )
        assert int(row["ah_turns"]) == sum(int(each["prediction"]) for each in own)
        assert float(row["fillers_per_100_words"]) == pytest.approx(200 / 14)  # "Um" and "Well"
    assert [row["ah_turns_by_yan"] for row in rows] == ["3", "2", "3", "3", "2", "3", ""]
    agreement = json.loads((study / "reports/metrics.json").read_text())["test"]["agreement"]
    assert agreement["kappa_diff"] == pytest.approx(
        agreement["model_kappa"] - agreement["coders_kappa"], abs=1e-5
    )
    assert "Against the coders" in (study / "reports/report.html").read_text()
    assert json.loads(study.cfnet("agree", "zoom/interviews.csv", "--json"))["turns"] == 24
    study.run("git", "grep", "-iE", "qux|zed\\b|yan\\b|topic", fails=True)


def test_an_export_is_corrected_and_trained_on_with_nothing_extracted_again(study, real):
    study.cfnet("predict", "zoom/interviews.csv", "--out", "review")
    assert sorted(each.name for each in (study / "review").glob("*.eaf")) == [f"p{n}.eaf" for n in range(7)]
    assert read_csv(study / "review/participants.csv") == read_csv(study / "reports/participants.csv")
    assert all("speaker" in each.read_text().partition("\n")[0] for each in (study / "review").glob("*.csv"))
    xmlschema.validate(study / "review/p6.eaf", real / "interviews/elan/EAFv3.0.xsd")
    tiers = {tier.name: tier.marks for tier in read_eaf(study / "review/p6.eaf").tiers}
    assert tiers == {tier.name: tier.marks for tier in read_textgrid(study / "review/p6.TextGrid").tiers}
    assert (tiers["turns"][1], tiers["others"][0].text, tiers["A/H"]) == (
        (14, 19, ANSWERS[1]),
        "What about topic 0?",
        [],
    )

    def labels_with(**marks):
        eaf = Eaf(str(study / "review/p6.eaf"))
        for tier, mark in marks.items():
            eaf.remove_all_annotations_from_tier(tier.replace("AH", "A/H"))
            eaf.add_annotation(tier.replace("AH", "A/H"), *mark)
        eaf.to_file(str(study / "zoom/p6_checked.eaf"))
        assert not study.repro() & EXTRACTION
        return [row["label"] for row in read_csv(study / "reports/predictions.csv")[-4:]]

    study.edit("zoom/interviews.csv", "Gus Qux,", "Gus Qux,p6_checked.eaf")
    assert labels_with(AH=(15_000, 17_000, ""), coded=(0, 10_000, "")) == ["0", "1", "", ""]
    assert "Left out: 1 set(s)" in study.cfnet("agree", "zoom/interviews.csv")
    edited = Eaf(str(study / "review/p6.eaf"))
    edited.add_annotation("segments", 100, 900, "A/H")
    edited.to_file(str(study / "zoom/p6_checked.eaf"))
    assert "only the model's tier" in study.cfnet("agree", "zoom/interviews.csv", fails=True)
    shutil.copy(study / "review/p6.TextGrid", study / "zoom/p6_checked.TextGrid")
    study.edit(
        "zoom/interviews.csv", "p6.vtt,Gus Qux,p6_checked.eaf", "p6_checked.TextGrid,,p6_checked.TextGrid"
    )
    assert "28 clips of 7 speakers, 20 labelled" in study.run("dvc", "repro", "manifest")


def test_one_recording_needs_no_table(study):
    found = study.cfnet("predict", "zoom/p0.flac", "--turns", "zoom/p0.vtt", "--participant", "@0:05")
    assert [line.split("@")[1].split()[0] for line in found.splitlines() if "@" in line] == [
        "4-9",
        "14-19",
        "24-29",
        "34-39",
    ]
    assert "Kim: talks for 0:10" in study.cfnet(
        "predict", "zoom/p0.flac", "--turns", "zoom/p0.vtt", fails=True
    )


def test_clean_keeps_the_turns_and_forget_takes_a_name(study):
    before = study.entries()
    study.cfnet("clean", "--yes")
    assert study.entries() == before
    study.cfnet("forget", "ada qux", "--yes")
    assert len(before) * 0.8 < len(study.entries()) < len(before)
    stored = [
        each
        for top in ("data", "reports", ".dvc/cache")
        for each in (study / top).rglob("*")
        if each.is_file()
    ]
    assert [each for each in stored if b"p0.flac" in each.read_bytes() or b"\np0," in each.read_bytes()] == []
