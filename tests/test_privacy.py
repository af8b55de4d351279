"""What a shared model or report gives away, and forgetting what `predict` extracted."""

import shutil

import pytest

import cfnet
from cfnet.app.study.creation import FALLBACK_IDENTITY
from cfnet.base.errors import UserError
from cfnet.evaluation.report import write_model_card, write_report
from cfnet.evaluation.results import evaluate
from cfnet.model.fitting import train_model

from .corpora import params_with, people, write_table
from .extraction import extracted, quick
from .recordings import noise, write_audio
from .studies import Study

QUESTION = "How do you feel about your treatment at the clinic in Wolfenbüttel?"


def test_no_path_whole_prompt_or_rare_value_is_shown(tmp_path, tiny, monkeypatch):
    backbones, rows = shutil.copytree(tiny, tmp_path / "home-of-anna"), people(6, 2, 4, clips_each=2)
    for number, row in enumerate(rows):
        family = "Lindqvist" if number >= 20 else "other"
        row |= {"label": number % 2, "transcript": f"well {number}", "prompt": QUESTION, "family": family}
    tables, params = extracted(rows, **quick(backbones)), params_with(model__name="anchored", train__epochs=1)
    model, shared = train_model(tables, params.model, params.train), tmp_path / "shared"
    model.save(shared)
    results = evaluate(model, tables, params.evaluate)
    write_report(shared / "report.html", results)
    write_model_card(shared / "README.md", results)
    assert len(model.fits[0].prompts) == 1
    assert QUESTION[:20] in (shared / "report.html").read_text()
    for file in shared.iterdir():
        assert [word for word in (b"anna", b"Wolfenb", b"Lindqvist") if word in file.read_bytes()] == [], file

    expected = [row["probability"] for row in results.rows]
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert list(cfnet.predict("../clips.csv", shared).probability) == pytest.approx(expected)
    backbones.rename(tmp_path / "moved")  # as on another machine
    with pytest.raises(UserError, match=r"Copy that folder to .*elsewhere.backbones.distilbert"):
        cfnet.predict("../clips.csv", shared)
    (tmp_path / "moved").rename("backbones")
    assert list(cfnet.predict("../clips.csv", shared).probability) == pytest.approx(expected)


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny):
    """Each speaker has a recording, and two clips in it."""
    folder, rows = tmp_path_factory.mktemp("privacy"), people(4, 1, 1, clips_each=2)
    corpus = folder / "Données (2026) [a]"
    corpus.mkdir()
    for number, row in enumerate(rows):
        path = write_audio(corpus / f"{row['speaker']}.flac", noise(2, number // 2))
        row |= {"path": path.name, "start": number % 2, "end": number % 2 + 1, "label": number % 2}
    write_table(corpus, [row | {"transcript": "hello"} for row in rows])
    study = Study.create(folder / "study", tiny, train__epochs=1, model__modalities=["audio"])
    study.corpus, study.env["HOME"] = corpus, str(folder)
    for key, value in FALLBACK_IDENTITY.items():
        study.run("git", "config", key, value)
    study.run("dvc", "exp", "run", "-S", f"data.root='~/{corpus.name}'")  # quoted as the README has it
    study.commit()
    return study


def test_forget_takes_a_recording_of_the_corpus(study):
    before = study.entries()
    assert "models/cfnet" in study.cfnet("forget", study.corpus / "s1.flac", "--yes")
    assert len({entry.parent for entry in before - study.entries()}) == 2
    stored = [*(study / "data").rglob("*.*"), *(study / "reports").glob("*.*"), *(study / ".dvc").rglob("*")]
    assert [file for file in stored if file.is_file() and b"s1.flac" in file.read_bytes()] == []


def test_forget_reaches_what_predict_extracted_and_spares_the_queue(study, monkeypatch):
    def predicted(file, **options):
        before = study.entries()
        cfnet.predict(file, transcript="hello", **options)
        assert study.entries() - before
        return study.entries() - before

    monkeypatch.chdir(study.root)
    of_speaker = predicted(study.corpus / "s0.flac") | predicted(study.corpus / "s0.flac", audio="channel:1")
    new, gone = (
        predicted(write_audio(f"{name}.flac", noise(1, 50 + n))) for n, name in enumerate(("new", "gone"))
    )
    (study / "gone.flac").unlink()
    study.run("dvc", "exp", "run", "--queue", "-S", "train.lr=0.01", "manifest")

    for name, entries in {"s0": of_speaker, f"{study.root}/./new.flac": new, "./gone.flac": gone}.items():
        assert entries <= study.entries()
        study.cfnet("forget", name, "--yes")
        assert not entries & study.entries()
    assert study.entries()
    assert "Success" in study.run_queue()
