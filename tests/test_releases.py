"""What users stored with a released version opens whole. These tests stay for good."""

import json
import shutil

import pytest

import cfnet
from cfnet.base.files import digest_of
from cfnet.base.tables import Tables, read_rows
from cfnet.evaluation.report import write_model_card, write_report
from cfnet.evaluation.results import evaluate
from cfnet.extractors.audio import Audio
from cfnet.extractors.quality import assess_quality
from cfnet.model.fitting import train_model
from cfnet.model.saved import SavedModel

from .corpora import params_with, write_table
from .imports import FIXTURES
from .recordings import SAMPLE

EXPECTED = json.loads((FIXTURES / "release_0.1.0/expected.json").read_text())


@pytest.fixture
def tables(tmp_path):
    shutil.copytree(FIXTURES / "release_0.1.0", tmp_path, dirs_exist_ok=True)
    return Tables(tmp_path / "data")


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_and_tables_of_0_1_0_give_the_probabilities_that_they_gave(tables, tmp_path, name):
    model = SavedModel.load(tmp_path / "models" / name)
    model.save(tmp_path / "saved again")
    for each in (model, SavedModel.load(tmp_path / "saved again")):
        results = evaluate(each, tables, params_with(evaluate__resamples=100).evaluate)
        # 0.1.0 gave a long recording the probability of its highest piece, which was a fault.
        (long,) = (row for row in results.rows if row["end"] > 1.5 * model.longest_seconds)
        expected = EXPECTED[name]["probabilities"]
        assert long["probability"] < expected[long["clip_id"]]
        for row in results.rows:
            if row is not long:
                tolerance = 1e-3 if row["speaker"] == long["speaker"] else 1e-6
                assert row["probability"] == pytest.approx(expected[row["clip_id"]], abs=tolerance)
            assert (row["threshold"], row["prediction"]) == (0.5, row["probability"] >= 0.5)
    assert set(EXPECTED[name]["test"]) <= set(results.metrics["test"])
    write_report(tmp_path / "report.html", results)
    write_model_card(tmp_path / "card.md", results)
    assert (
        f"with cfnet 0.1.0. Scored with cfnet {cfnet.__version__}" in (tmp_path / "report.html").read_text()
    )
    assert "Trained with cfnet 0.1.0" in (tmp_path / "card.md").read_text()


def test_an_old_model_knows_its_transcripts_by_their_ids(tables, tmp_path):
    stored = json.loads((tmp_path / "models/cfnet/model.json").read_text())
    stored["fits"][0]["fitted"].append(digest_of("clips.csv row 2", "Well, I guess."))
    (tmp_path / "models/cfnet/model.json").write_text(json.dumps(stored))
    write_table(
        tmp_path / "new", [{"speaker": "s", "transcript": text} for text in ("Well, I guess.", "No.")]
    )
    assert list(cfnet.predict("new", "models/cfnet").role) == ["fitted", "unlabelled"]


def test_tables_of_0_1_0_can_be_trained_on_and_say_what_made_them(tables, tmp_path):
    old, quality = SavedModel.load(tmp_path / "models/cfnet"), read_rows(tables.quality)
    new = train_model(tables, old.params, old.train)
    assert new.extraction == old.extraction
    assert (new.extraction.faces.fps, new.extraction.audio.layer) == (3, 1)
    assert new.extraction.text.model == "backbones/distilbert"
    assert assess_quality(tables) == quality


def test_an_old_model_uses_todays_extractors_and_says_so_once_they_differ(tables, monkeypatch, capsys):
    def predict():
        table = cfnet.predict(SAMPLE / "synthetic_14_food.mp4", "models/cfnet", transcript="Well, I guess.")
        assert table.modalities[0] == "visual audio text"
        return capsys.readouterr().err

    monkeypatch.setattr(Audio, "version", 1)
    assert "embed_audio was version" not in predict()
    monkeypatch.setattr(Audio, "version", 99)
    said = predict()
    assert "trained with cfnet 0.1.0, whose extractors differ" in said
    assert "embed_audio was version 1, and is 99" in said
    assert "embed_audio: 1 to compute" in said
