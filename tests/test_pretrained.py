"""The real backbones on real recordings. These download about 2.5 GB of models, once."""

import io
from itertools import product
from pathlib import Path

import numpy as np
import torch
import transformers as tf
from PIL import Image
from sklearn.metrics import average_precision_score

import cfnet
from cfnet.base.provenance import read_backbone
from cfnet.base.tables import read_rows, read_transcripts
from cfnet.base.words import bare
from cfnet.evaluation.results import evaluate
from cfnet.extractors.backbones.hub import files_of
from cfnet.extractors.words import Words
from cfnet.media.decode import SAMPLE_RATE, Decoder
from cfnet.model.fitting import train_model

from .corpora import params_with, read_csv
from .extraction import extracted, features, fidelity, tiny_models
from .recordings import noise, sound_of, write_audio

WAV2VEC = "facebook/wav2vec2-base-960h"


@torch.no_grad()
def test_features_are_those_of_plain_fp32_transformers(real):
    path = real / "talking/1001_DFA_ANG_XX.flv"
    tables = extracted([{"path": path}], audio__model=WAV2VEC)
    siglip, wav2vec = (files_of(read_backbone(tables.backbone(kind))) for kind in ("visual", "audio"))
    crops = [
        Image.open(io.BytesIO(row["image"]))
        for row in read_rows(Path("data/cache", read_rows(tables.faces)[0]["crops"]))
    ]
    inputs = tf.AutoImageProcessor.from_pretrained(siglip)(crops, return_tensors="pt")
    plain = tf.SiglipVisionModel.from_pretrained(siglip)(**inputs).pooler_output.numpy()
    assert fidelity(features(tables, "visual")[str(path)][1], plain) >= 0.98
    inputs = tf.AutoFeatureExtractor.from_pretrained(wav2vec)(
        sound_of(path), sampling_rate=SAMPLE_RATE, return_tensors="pt"
    )
    steps = tf.AutoModel.from_pretrained(wav2vec)(**inputs).last_hidden_state[0].numpy()
    times, ours = features(tables, "audio")[str(path)]
    middles = Decoder(path).samples(0, 1)[0] + 0.0125 + 0.02 * np.arange(len(steps))
    assert (
        fidelity(
            ours, np.array([steps[(middles >= at) & (middles < at + 1 / 6)].mean(axis=0) for at in times])
        )
        >= 0.98
    )


def test_whisper_hears_speech_on_both_sides_of_a_long_silence(real, tiny):
    kids, dogs = (sound_of(real / f"ravdess/03-01-03-01-0{n}-01-01.flac") for n in (1, 2))
    row = {"path": write_audio("long.flac", np.concatenate([kids, noise(62) / 1000, dogs])), "transcript": ""}
    tables = extracted([row], only=[Words], transcribe__model="openai/whisper-tiny", **tiny_models(tiny))
    words = read_transcripts(tables.transcripts)[0].words
    assert [bare(word["text"]) for word in words[::6]] == ["kids", "dogs"]
    assert [word["start"] > 65 for word in words] == [False] * 6 + [True] * 6


def test_acted_emotion_is_learned_and_found_in_time(real, tmp_path, monkeypatch):
    monkeypatch.setenv("CFNET_WORKERS", "2")
    folder, params = real / "ravdess", params_with()
    tables = extracted(
        None, data__root=str(folder), audio__model=WAV2VEC, audio__layer=3, transcribe__time_supplied=False
    )
    model = train_model(tables, params.model, params.train)
    assert evaluate(model, tables, params.evaluate).metrics["test"]["macro_f1"] >= 0.8
    model.save(tmp_path / "model")

    rows = read_csv(folder / "clips.csv")
    actors = sorted({row["speaker"] for row in rows if row["split"] == "test"})
    truth, timed, flat = [], [], []
    for actor, number in product(actors, range(4)):
        calm, upset = (
            [row for row in rows if row["speaker"] == actor and row["label"] == label] for label in "01"
        )
        parts = [calm[(2 * number + n) % 8] for n in range(4)]
        parts.insert(number + 1, upset[2 * number])
        sounds = [sound_of(folder / row["path"]) for row in parts]
        labels = np.repeat([int(row["label"]) for row in parts], list(map(len, sounds)))
        joined = write_audio(tmp_path / f"{actor}-{number}.flac", np.concatenate(sounds))
        (found,) = cfnet.predict(joined, "model", transcript=parts[0]["transcript"]).itertuples()
        truth += [labels[int((each["start"] + each["end"]) / 2 * SAMPLE_RATE)] for each in found.timeline]
        timed += [each["probability"] for each in found.timeline]
        flat += [found.probability] * len(found.timeline)
    print("AP over time", average_precision_score(truth, timed), "flat", average_precision_score(truth, flat))
    assert average_precision_score(truth, timed) >= average_precision_score(truth, flat) + 0.25
