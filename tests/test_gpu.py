"""An NVIDIA card gives what the CPU gives. These tests download nothing, and need no DVC."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import cfnet
from cfnet.base.params import MODALITIES
from cfnet.base.tables import read_transcripts
from cfnet.evaluation.results import evaluate
from cfnet.extractors.backbones import loading
from cfnet.extractors.backbones.ctc import LetterModel
from cfnet.extractors.backbones.voices import VoiceModel
from cfnet.extractors.backbones.whisper import Whisper
from cfnet.extractors.visual import Visual
from cfnet.media.decode import SAMPLE_RATE
from cfnet.model import fitting

from .checkpoints import make_aligner, make_whisper
from .corpora import SMALL, params_with, people, run_on, talking_clip
from .extraction import extracted, features, fidelity, quick, tiny_models
from .recordings import noise, spoken, write_audio
from .signals import answers

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no NVIDIA card")
DEVICES = ("cpu", "cuda")
WHISPER = {"d_model": 48, "encoder_layers": 2, "decoder_layers": 2, "init_std": 0.2}


@pytest.fixture
def on(monkeypatch):
    """Change the device, with a cache of its own and nothing loaded."""

    def change(device):
        monkeypatch.setenv("CFNET_DEVICE", device)
        monkeypatch.setenv("CFNET_CACHE", str(Path(f"cache-{device}").absolute()))
        monkeypatch.setattr(loading, "_loaded", {})

    return change


def probabilities(results):
    return [row["probability"] for row in results.rows]


@pytest.mark.parametrize(("precision", "least"), [("fp32", 0.9999), ("bf16", 0.98)])
@pytest.mark.parametrize("names", [("siglip", "hubert", "distilbert"), ("dinov2", "wavlm", "roberta")])
def test_embeddings(tiny, on, capsys, names, precision, least):
    rows = [{"path": talking_clip(Path(f"{n}.mp4"), n), "transcript": f"no {n} " * 9**n} for n in range(3)]
    rows += [{"path": write_audio(f"{n}.flac", noise(70, n)), "transcript": "yes" * n} for n in (1, 2)]
    found = []
    for device, asked in zip(DEVICES, ("fp32", precision), strict=True):
        on(device)
        tables = extracted(rows, **quick(tiny, names), **{f"{name}__precision": asked for name in MODALITIES})
        found.append([np.concatenate([x for _, x in features(tables, name).values()]) for name in MODALITIES])
    assert capsys.readouterr().err.count(f"in {precision} on cuda") == 3
    assert min(map(fidelity, *found, strict=True)) > least


def test_a_card_that_fills_up_gives_the_same_embeddings(tiny, on, monkeypatch):
    rows, sizes, encode = [{"path": talking_clip(Path("0.mp4"), 0)}], [], Visual.encode

    def greedy(self, pieces):
        sizes.append(len(pieces))
        torch.empty(2**40 if len(pieces) > 2 else 1, device="cuda")
        return encode(self, pieces)

    on("cpu")
    expected = features(extracted(rows, **quick(tiny)), "visual")["0.mp4"][1]
    on("cuda")
    monkeypatch.setattr(Visual, "encode", greedy)
    assert fidelity(features(extracted(rows, **quick(tiny)), "visual")["0.mp4"][1], expected) > 0.9999
    assert sizes == [8, 4, 2, 2, 2, 2]


def assert_same_words(plain, ours):
    assert plain
    assert [word["text"] for word in ours] == [word["text"] for word in plain]
    assert [word["end"] for word in ours] == pytest.approx([word["end"] for word in plain], abs=0.1)


def test_the_times_of_supplied_words(tiny, on, tmp_path):
    models = tiny_models(tiny) | {"transcribe__aligners": {"en": str(make_aligner(tmp_path / "aligner"))}}
    rows = [{"path": write_audio("0.flac", spoken()), "transcript": "well I am not sure", "language": "en"}]
    found = []
    for device in DEVICES:
        on(device)
        found += [each.words for each in read_transcripts(extracted(rows, **models).transcripts)]
    assert_same_words(*found)


def test_whispers_words_and_their_times(tmp_path):
    folder, found = make_whisper(tmp_path / "whisper", **WHISPER), []
    for device in DEVICES:
        whisper = Whisper(folder, params_with().transcribe, torch.device(device))
        drafts = whisper.transcribe(whisper.listen([spoken("01_food"), noise(1)]), ["en", "es"])
        found.append([word for words, _ in drafts for word in words])
    assert_same_words(*found)


def test_whisper_in_bf16(tmp_path):
    folder, found = make_whisper(tmp_path / "whisper", **WHISPER), []
    for device, precision in zip(DEVICES, ("fp32", "bf16"), strict=True):
        whisper = Whisper(
            folder, params_with(transcribe__precision=precision).transcribe, torch.device(device)
        )
        sounds = whisper.listen([spoken("01_food"), noise(1)])
        found.append([each["es"] for each in whisper.languages(sounds)])
        assert any(words for words, _ in whisper.transcribe(sounds, ["en", "es"]))
    assert whisper.precision == "bf16"
    assert found[1] == pytest.approx(found[0], abs=0.1)


def test_the_aligners_letters(tmp_path):
    folder, params = make_aligner(tmp_path / "aligner"), params_with().transcribe
    plain, ours = (
        LetterModel(folder, params, torch.device(name)).listen(spoken(), SAMPLE_RATE)[1] for name in DEVICES
    )
    assert ours == pytest.approx(plain, abs=1e-3)


def test_voiceprints():
    sounds = np.split(spoken()[:48_000], 2)
    plain, ours = (VoiceModel(None, None, torch.device(name)).embed(sounds) for name in DEVICES)
    assert np.linalg.norm(ours - plain) < 0.01 * np.linalg.norm(plain)


def uneven_answers():
    """Clips of several lengths, some of which lack a modality."""
    clips = answers(0, 1, 1, counts=(12, 4, 4), steps=20)
    for number, clip in enumerate(clips):
        clip["visual"], clip["audio"] = clip["visual"][number % 11 :], clip["audio"][number % 7 :]
        clip["certainty"] = 1 + number % 3 if clip["label"] else None
        if number % 4 == 0:
            del clip[MODALITIES[number % 3]]
    return clips


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"model__name": "anchored"},
        {"model__fusion": "attention", "train__speaker_adversary": 1},
        {"model__fusion": "lowrank", "model__pooling": "mean"},
        {"model__temporal": "none"},
        {"model__modalities": ["audio"]},
    ],
    ids=str,
)
def test_training_takes_the_same_steps(on, tmp_path, changes):
    """Without dropout, whose masks each device draws in its own way."""
    runs = []
    for device in DEVICES:
        on(device)
        runs.append(run_on(tmp_path, uneven_answers(), model__dropout=0, train__epochs=3, **changes))
    plain, ours = ([each["train_loss"] for each in model.fits[0].members[0].history] for model, _ in runs)
    assert ours == pytest.approx(plain, rel=0.01)
    assert probabilities(runs[1][1]) == pytest.approx(probabilities(runs[0][1]), abs=0.01)


def test_a_seed_gives_the_same_weights_again_and_in_a_worker(on, tmp_path, monkeypatch):
    on("cuda")
    monkeypatch.setattr(fitting, "WORTH_WORKERS_SECONDS", 0)
    found = []
    for workers in "12":
        monkeypatch.setenv("CFNET_WORKERS", workers)
        model, _ = run_on(tmp_path, uneven_answers(), train__epochs=3, train__seeds=2)
        found.append([member.weights for member in model.fits[0].members])
    np.testing.assert_equal(*found)


def test_a_model_from_a_card_predicts_alike_on_either_device(tiny, on):
    rows = people(4, 2, 1, clips_each=4)
    for number, row in enumerate(rows):
        row |= {"path": write_audio(f"{number}.flac", noise(4, number)), "label": number % 2}
        row |= {"transcript": f"answer {number} " * (1 + number), "segments": "1-3" * (number % 2)}
        row["context"] = f"question {number % 5}"
    changes = SMALL | quick(tiny, ("siglip", "hubert", "roberta")) | {"text__tune_layers": 1}
    on("cuda")
    tables, params = extracted(rows, **changes), params_with(train__epochs=2, **changes)
    model, again = (fitting.train_model(tables, params.model, params.train) for _ in range(2))
    np.testing.assert_equal(model.fits[0].members[0].weights, again.fits[0].members[0].weights)
    expected = probabilities(evaluate(model, tables, params.evaluate))
    model.save(Path("model"))
    shutil.rmtree("cache-cuda")
    for device in DEVICES:
        on(device)
        assert cfnet.predict("clips.csv", "model").probability.tolist() == pytest.approx(expected, abs=1e-3)
