import json
import shutil
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from praatio import textgrid

import cfnet
from cfnet.base.errors import UserError
from cfnet.evaluation.results import evaluate
from cfnet.inference.timelines import episodes
from cfnet.model.fitting import train_model

from .corpora import params_with, read_csv, talking_clip
from .extraction import extracted, quick
from .pages import HOSTILE
from .recordings import SAMPLE, drawn_face, frames_of, noise, scene, write_audio, write_video
from .studies import Study


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tiny):
    """A folder with a corpus and a model whose settings are not the defaults, and evaluate's rows."""
    folder = tmp_path_factory.mktemp("predict")
    rows = [
        each for each in read_csv(SAMPLE / "clips.csv") if each["speaker"][-2:] in ("01", "02", "11", "14")
    ]
    for row in rows:
        shutil.copy(SAMPLE / row["path"], folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        changes = {"faces__fps": 2, "audio__layer": 1, "transcribe__model": "openai/whisper-tiny"}
        tables = extracted(rows, normalise__prior_clips=2, **changes | quick(tiny))
        params = params_with(train__epochs=3, train__lr=0.003)
        model = train_model(tables, params.model, params.train)
        model.save(folder / "models/cfnet")
        return folder, {row["clip_id"]: row for row in evaluate(model, tables, params.evaluate).rows}


@pytest.fixture(autouse=True)
def folder(trained, monkeypatch, _away_from_the_checkout):
    monkeypatch.chdir(trained[0])
    return trained[0]


def test_predict_gives_what_evaluate_gave_from_a_copy_of_the_model_alone(
    trained, tmp_path, monkeypatch, capsys
):
    folder, expected = trained
    model = shutil.copytree(folder / "models/cfnet", tmp_path / "copy")
    monkeypatch.chdir(tmp_path)
    table = cfnet.predict(folder / "clips.csv", model)
    assert table.probability.tolist() == pytest.approx(
        [row["probability"] for row in expected.values()], abs=1e-5
    )
    assert table.role.tolist() == ["fitted"] * 6 + ["stopping"] * 3 + ["held_out"] * 3
    assert "synthetic sample" in capsys.readouterr().err
    assert table.probability.std() > 1e-3
    for row in table.itertuples():
        assert sum(step["weight"] for step in row.face_attention) == pytest.approx(1)
        assert row.probability_without_text != row.probability


def test_the_command_equals_the_api_and_one_bad_file_stops_no_other(folder):
    (folder / "bad.mp4").write_text("no video")
    write_video(folder / "mute.mp4", frames_of(SAMPLE / "synthetic_03_food.mp4", 0.5), fps=2)
    arguments = ["predict", "bad.mp4", "mute.mp4", "gone.mp4", "--speaker", "007", "--json"]
    process = Study(folder).start("cfnet", *arguments, stderr=-1)
    printed, said = process.communicate()
    assert process.returncode == 1
    assert "not predicted: bad.mp4 cannot be read" in said
    assert "not predicted: gone.mp4 cannot be opened" in said
    bad, mute, _ = json.loads(printed)
    assert (bad["probability"], mute["speaker"], mute["modalities"]) == (None, "007", "visual")
    assert mute["probability"] == pytest.approx(cfnet.predict("mute.mp4").probability[0], abs=1e-6)


def test_a_long_recording_is_scored_in_pieces_and_never_thinned(folder):
    (row,) = cfnet.predict(write_audio(folder / "long.flac", noise(90)), transcript="hello").itertuples()
    assert len(row.voice_attention) == 90 * 6
    assert len(row.timeline) == 90
    assert all(3 < piece["end"] - piece["start"] < 5 for piece in row.pieces)
    assert row.probability == pytest.approx(np.mean([piece["probability"] for piece in row.pieces]))
    assert row.episodes == len(row.segments)
    assert row.ah_share == pytest.approx(
        sum(each["end"] - each["start"] for each in row.segments) / 90, abs=1e-5
    )


def test_options_choose_the_face_the_voice_and_the_language(folder):
    large, small = cv2.resize(drawn_face(1), None, fx=1.4, fy=1.4), drawn_face(2)
    write_video(folder / "two.mp4", [scene((large, 20, 30), (small, 420, 60))] * 6, fps=3, sound=noise(2))
    write_audio(folder / "voice.flac", noise(2, seed=1))
    plain = cfnet.predict("two.mp4", transcript="Hm.", out="two").iloc[0]
    assert plain.problem == "several faces"
    sheet = cv2.imread("two/two.faces.jpg")[:, :239].astype(int)  # its first picture is the whole frame
    green, red = (np.nonzero(2 * sheet[..., n] - sheet.sum(axis=2) > 40)[1].mean() for n in (1, 2))
    assert green < 80 < 160 < red

    options = {"region": "0.5,0,0.5,1", "audio": "voice.flac", "language": "French", "transcript": "Hm."}
    arguments = [each for name, value in options.items() for each in (f"--{name}", value)]
    (row,) = json.loads(
        Study(folder).start("cfnet", "predict", "two.mp4", "--json", *arguments, stderr=-1).communicate()[0]
    )
    assert (row["region"], row["language"]) == ([0.5, 0, 0.5, 1], "fr")
    assert "several faces" not in row["problem"]
    same = cfnet.predict("two.mp4", **options | {"region": (0.5, 0, 0.5, 1)}).probability[0]
    assert same == pytest.approx(row["probability"], abs=1e-6)
    assert cfnet.predict("two.mp4", **options | {"audio": None}).probability[0] != same
    with pytest.raises(UserError, match="--region is 'left'; write x y"):
        cfnet.predict("two.mp4", region="left")


def test_a_model_of_typed_transcripts_says_so_when_it_is_given_whispers(folder, capsys):
    cfnet.predict("synthetic_01_food.mp4", transcript="Hmm, I don't know.")
    assert "learned from typed transcripts" not in capsys.readouterr().err
    assert cfnet.predict("synthetic_01_food.mp4").modalities[0] == "visual audio text"
    assert "learned from typed transcripts" in capsys.readouterr().err


def test_segments_are_the_stretches_above_the_threshold():
    timeline = [{"start": n, "end": n + 1, "probability": p} for n, p in enumerate([0.5, 0.9, 0.2, 0.6])]
    assert [tuple(each.values()) for each in episodes(timeline, 0.5)] == [(0, 2, 0.9), (3, 4, 0.6)]


@pytest.fixture(scope="module")
def exported(trained):
    folder = trained[0]
    talking_clip(folder / "new/a b#1.mp4", 3)
    write_video(
        folder / "new/old.mpg",
        frames_of(SAMPLE / "synthetic_04_food.mp4") * 3,
        sound=noise(10),
        codec="mpeg2video",
    )
    quoted = HOSTILE.replace('"', '""')
    table = "clip_id,path,speaker,start,end,transcript\n"
    table += f'=first,a b#1.mp4,s,,,"{quoted}"\n../second,old.mpg,s,3,9,Yes\n'
    (folder / "new/clips.csv").write_text(table, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return folder / "out", cfnet.predict("new", out="out")


def test_exports_read_back_with_other_parsers(exported):
    out, table = exported
    assert read_csv(out / "predictions.csv")[0]["clip_id"] == "'=first"
    assert len(read_csv(out / "timeline.csv")) == table.timeline.map(len).sum()
    for stem, words, row in zip(("_first", "second"), (HOSTILE, "Yes"), table.itertuples(), strict=True):
        eaf = ElementTree.parse(out / f"{stem}.eaf")
        assert (out / eaf.find(".//MEDIA_DESCRIPTOR").get("RELATIVE_MEDIA_URL")).samefile(f"new/{row.path}")
        slots = {
            slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE")) / 1000 for slot in eaf.iter("TIME_SLOT")
        }
        grid = textgrid.openTextgrid(str(out / f"{stem}.TextGrid"), includeEmptyIntervals=False)
        whole = row.start, round(row.end, 3)
        verdict = "A/H (synthetic model)" if row.prediction else "no A/H"
        expected = {
            "segments": [(each["start"], each["end"], "A/H (synthetic model)") for each in row.segments],
            "probability": [
                (each["start"], each["end"], f"{each['probability']:.2f}") for each in row.timeline
            ],
            "turns": [(*whole, words)],
            "transcript": [(*whole, words)],
            "predictions": [(*whole, f"{verdict} {row.probability:.2f}")],
            **{name: [] for name in ("words", "A/H", "coded")},
        }
        assert {name: list(map(tuple, grid.getTier(name).entries)) for name in grid.tierNames} == expected
        for tier in eaf.iter("TIER"):
            found = [
                (slots[each.get("TIME_SLOT_REF1")], slots[each.get("TIME_SLOT_REF2")], each[0].text)
                for each in tier.iter("ALIGNABLE_ANNOTATION")
            ]
            assert found == expected.pop(tier.get("TIER_ID"))
        assert not expected


def test_an_annotated_export_is_never_overwritten(exported):
    cfnet.predict("new", out="out")
    eaf = exported[0] / "second.eaf"
    eaf.write_bytes(edited := eaf.read_bytes() + b"\n")
    with pytest.raises(UserError, match=r"second\.eaf"):
        cfnet.predict("new", out="out")
    assert eaf.read_bytes() == edited
