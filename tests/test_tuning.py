"""Other layers of the text encoder, and fine-tuning its top ones."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers as tf

import cfnet
from cfnet.base.errors import UserError
from cfnet.evaluation.methods import methods
from cfnet.evaluation.results import evaluate
from cfnet.extractors.backbones.text import TextEncoder
from cfnet.model.fitting import train_model
from cfnet.model.tuning import Tuning

from .checkpoints import SHAPE, letter_tokenizer
from .corpora import SMALL, params_with, people
from .extraction import extracted, features, quick
from .recordings import noise, write_audio
from .signals import word_order

TEXTS = ["no", "well, maybe not", "a long answer " * 12]  # the last is read in several windows


@pytest.mark.parametrize("layer", [0, 1, -1])
def test_a_layer_is_that_of_plain_transformers(tiny, layer):
    models = quick(tiny, ("siglip", "hubert", "roberta"))
    ours = features(
        extracted([{"clip_id": "a", "transcript": TEXTS[1]}], text__layer=layer, **models), "text"
    )
    ids = tf.AutoTokenizer.from_pretrained(tiny / "roberta")(TEXTS[1], return_tensors="pt").input_ids
    with torch.no_grad():
        plain = tf.AutoModel.from_pretrained(tiny / "roberta")(ids, output_hidden_states=True).hidden_states
    assert ours["a"][1] == pytest.approx(plain[layer].mean(dim=1).numpy(), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "layer", "count"),
    [("roberta", -1, 1), ("roberta", -1, 2), ("roberta", 1, 1), ("distilbert", -1, 1)],
)
def test_before_training_the_tuned_layers_give_the_frozen_embedding(tiny, name, layer, count):
    params = params_with(text__layer=layer, text__tune_layers=count).text
    encoder = TextEncoder(tiny / name, params, torch.device("cpu"))
    with torch.no_grad():
        ours = Tuning(tiny / name, layer, count).pretrained()([*encoder.states(TEXTS), []])
    assert ours.numpy() == pytest.approx(np.pad(encoder.embed(TEXTS), ((0, 1), (0, 0))), abs=1e-5)


def test_what_cannot_be_tuned_is_refused(tiny):
    with pytest.raises(UserError, match=r"text\.tune_layers is 2, but .* has 1"):
        extracted([{}], text__tune_layers=2, **quick(tiny))
    for part in (tf.MPNetModel(tf.MPNetConfig(vocab_size=110, hidden_size=16, **SHAPE)), letter_tokenizer()):
        part.save_pretrained("mpnet")
    with pytest.raises(UserError, match="layers of a mpnet model do not run by themselves"):
        Tuning(Path("mpnet").resolve(), -1, 1).pretrained()


def run(rows, **changes):
    tables, params = extracted(rows, **changes), params_with(**changes)
    model = train_model(tables, params.model, params.train)
    return model, evaluate(model, tables, params.evaluate)


def test_tuning_learns_a_label_that_hangs_on_word_order():
    """With the real DistilBERT, whose frozen mean keeps only some of the order."""
    frozen = run(word_order(0))[1]
    tuned = run(word_order(0), text__tune_layers=1, train__tune_lr=2e-4, train__epochs=4)[1]
    assert tuned.metrics["test"]["macro_f1"] > frozen.metrics["test"]["macro_f1"] + 0.05
    assert "top 1 layer(s) fine-tuned" in methods(tuned)


def test_a_tuned_model_saves_loads_and_predicts_with_its_timeline(tiny, capsys):
    rows = people(4, 2, 1, clips_each=4)
    for number, row in enumerate(rows):
        row |= {"path": write_audio(f"{number}.flac", noise(4, number)), "label": number % 2}
        row |= {"transcript": f"answer {number} {TEXTS[number % 2]}", "segments": "1-3" * (number % 2)}
    small = SMALL | quick(tiny, ("siglip", "hubert", "roberta"))
    model, results = run(rows, text__tune_layers=1, train__epochs=2, train__tune_lr=0.01, **small)
    start = Tuning(tiny / "roberta", -1, 1).pretrained().state_dict()
    for predictor in (model.fits[0], model.fits[0].timeline):
        weights = predictor.members[0].weights
        assert all(
            not np.allclose(weights[f"tuned.{name}"], start[name]) for name in start if "weight" in name
        )
    model.save(Path("model"))
    shutil.rmtree("data/cache")
    table = cfnet.predict("clips.csv", "model")
    assert table.probability.tolist() == pytest.approx([row["probability"] for row in results.rows], abs=1e-5)
    assert len(table.timeline[0]) == 4
    capsys.readouterr()
    cfnet.predict("clips.csv", "model")
    assert "to compute" not in capsys.readouterr().err
