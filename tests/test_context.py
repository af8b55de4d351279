"""What was said before, as an input of its own."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from cfnet.evaluation.results import evaluate
from cfnet.model.fitting import train_model
from cfnet.model.saved import SavedModel

from .corpora import params_with, people
from .extraction import extracted

HABITS = ("smoking", "drinking", "gambling", "snacking", "vaping")
TO_STOP = ("Do you want to quit {}?", "Are you ready to give up {}?", "Will you stop {} this year?")
TO_GO_ON = ("Do you enjoy {}?", "Does {} make you happy?", "Do you still like {}?")
YES = ("Yes, I do.", "Yeah, very much.", "Of course.", "Yes, absolutely.")
NO = ("No, not really.", "No, I don't.", "Not at all.", "No, hardly.")


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    """Tables with the questions and without. A/H is no to stopping, or yes to going on."""
    rng, rows = np.random.default_rng(0), people(30, 10, 15, clips_each=8)
    kinds = list(product((0, 1), repeat=2))
    for number, row in enumerate(rows):
        to_stop, yes = kinds[number % 4]
        question = rng.choice(TO_STOP if to_stop else TO_GO_ON).format(rng.choice(HABITS))
        row |= {
            "context": question,
            "transcript": rng.choice(YES if yes else NO),
            "label": int(to_stop != yes),
        }
    found = {}
    with pytest.MonkeyPatch.context() as patch:
        for name, own in {"with": rows, "without": [row | {"context": ""} for row in rows]}.items():
            patch.chdir(tmp_path_factory.mktemp(name))
            found[name] = extracted(own)
    return found


@pytest.mark.parametrize("name", ["cfnet", "anchored"])
def test_a_label_that_hangs_on_question_and_answer_together_is_learned(corpora, name):
    params, scores = params_with(model__name=name, evaluate__resamples=100), {}
    for kind, tables in corpora.items():
        train_model(tables, params.model, params.train).save(Path(kind))
        model = SavedModel.load(Path(kind))
        scores[kind] = evaluate(model, tables, params.evaluate).metrics["test"]["macro_f1"]
        assert model.reads_context == (kind == "with")
        assert any("exchange" in key for key in model.fits[0].members[0].weights) == (kind == "with")
    assert scores["with"] > 0.95
    assert scores["without"] < 0.65
