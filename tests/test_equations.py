"""The paper's equations against values worked out by hand, and our GRU against torch's."""

import math
import re

import numpy as np
import pytest
import torch
import yaml
from hypothesis import given
from hypothesis import strategies as st
from torch import tensor

from cfnet.model import gru
from cfnet.model.architecture import Architecture
from cfnet.model.batches import Steps, training_batches
from cfnet.model.dataset import Example, open_dataset
from cfnet.model.fusion import ConcatFusion, ConflictFusion, MeanFusion
from cfnet.model.levels import Probe
from cfnet.model.network import Head, MILAttention
from cfnet.model.objective import Targets, certainty_weight, drop_modalities, focal_loss, mix, total_loss
from cfnet.model.speakers import Normaliser

from .corpora import constructed, params_with, people, run_on
from .imports import ROOT


def test_equation_1():
    embeddings = [tensor([1.0, -2]), tensor([4.0, 0]), tensor([-1.0, 1])]
    assert ConflictFusion(2, 3)(embeddings).tolist() == [1, -2, 4, 0, -1, 1, 3, 2, 2, 3, 5, 1]
    assert ConcatFusion(2, 3)(embeddings).tolist() == [1, -2, 4, 0, -1, 1]
    assert MeanFusion(2, 3)(embeddings).tolist() == pytest.approx([4 / 3, -1 / 3])


def test_equations_2_and_3():
    head = Head(2, 2, dropout=0.3).eval()
    weights = {
        "hidden.weight": [[1.0, 2], [-1, 1]],
        "hidden.bias": [0.5, -1],
        "out.weight": [[0.4, 7]],
        "out.bias": [-1.0],
    }
    head.load_state_dict({name: tensor(value) for name, value in weights.items()})
    # ReLU([4.5, -2]) = [4.5, 0], and 0.4 * 4.5 - 1 = 0.8
    assert head(tensor([2.0, 1])).item() == pytest.approx(0.8)
    assert head(tensor([2.0, 1])).sigmoid().item() == pytest.approx(0.689974)


def test_equation_4():
    logits = tensor([math.log(4)] * 2)  # p = 0.8
    targets = Targets(label=tensor([1.0, 0]), weight=tensor([0.65, 1]), certainty=tensor([2, math.nan]))
    # 0.65 * 0.04 * 0.223144 + 0.3 * 0.25 = 0.080802, and 0.64 * 1.609438 = 1.030040
    assert total_loss(logits, tensor([2.5, 9]), targets, 2, 0.3).item() == pytest.approx(0.555421, abs=1e-5)


@pytest.mark.parametrize("gamma", [0, 0.5, 2])
def test_focal_loss_has_a_gradient_when_saturated(gamma):
    logits = tensor([-200.0, 200], requires_grad=True)
    focal_loss(logits, tensor([1.0, 1]), gamma).sum().backward()
    assert logits.grad.tolist() == pytest.approx([-1, 0])


def test_equation_5():
    assert certainty_weight(np.array([1, 2, 3, 3, np.nan])) == pytest.approx([0.3, 0.65, 1, 1, 0.7375])
    assert certainty_weight(np.array([np.nan])) == [1]


def test_mixup():
    assert mix(tensor([0.0, 8]), 0.75, tensor([1, 0])).tolist() == [2, 6]


def test_attention_is_a_softmax_over_real_steps():
    attention = MILAttention(1, learned=True)
    attention.query.data = tensor([math.log(3)])
    pooled, weights = attention(tensor([[[1.0]], [[2.0]], [[50.0]]]), tensor([[True], [True], [False]]))
    assert weights.flatten().tolist() == pytest.approx([0.25, 0.75, 0])
    assert pooled.item() == pytest.approx(1.75)


@pytest.mark.parametrize(
    ("method", "prior", "centre"), [("speaker", 0, 3), ("speaker", 1, 5), ("none", 1, 0)]
)
def test_speaker_normalisation(method, prior, centre):
    params = params_with(normalise__method=method, normalise__prior_clips=prior).normalise
    clips = [Example("", "", "a", steps={"audio": range(1)}, means={"audio": np.array([n])}) for n in (2, 4)]
    centres = Normaliser(params, {"audio": np.array([9.0])}, {}).centres({clip: [clip] for clip in clips})
    assert centres == {(clips[0].person, "audio"): [centre]}


@pytest.mark.parametrize(
    ("scores", "share"), [([0.1, 0, -0.1, 0], 0), ([1.2, 1.1, 1.2, 1.3], 1), ([0.5, 0.5, 0.5, 1.5], 0.25)]
)
def test_a_speakers_share_of_ah_is_read_from_how_their_scores_group(scores, share):
    probe = Probe(*map(np.atleast_1d, (1, 0, 0.25, 0.1, 0.5, 2.0)))
    assert probe.level(np.array(scores), np.ones(4)) == pytest.approx((share - 0.5) * 2, abs=0.01)


def test_the_default_network_has_the_papers_shapes():
    widths = dict.fromkeys(("visual", "audio", "text"), 768)
    network = Architecture.of(params_with().model, widths).network()
    shapes = {name: tuple(each.shape) for name, each in network.state_dict().items()}
    assert shapes["classifier.hidden.weight"] == (256, 768)
    assert shapes["encoders.audio.project.weight"] == (128, 256)
    assert shapes["encoders.text.0.weight"] == (128, 768)


@pytest.mark.parametrize("kernel", [gru._together, gru._one_by_one])
@given(lengths=st.lists(st.integers(0, 6), min_size=1, max_size=4).filter(any))
def test_the_bigru_and_its_gradients_are_torchs(kernel, lengths):
    torch.manual_seed(0)
    ours, theirs = gru.BiGRU(3, 4).double(), torch.nn.GRU(3, 4, bidirectional=True).double()
    for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        mine.data = other.data.clone()
    values, outward = torch.randn(sum(lengths), 3).double(), torch.randn(sum(lengths), 8).double()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gru, "_together", kernel)
        (states,) = gru.run_bigrus([(ours, Steps.of(values, lengths, max(lengths) + 2))])
    expected = torch.cat([theirs(clip)[0] for clip in values.split(lengths) if len(clip)])
    torch.testing.assert_close(states, expected)
    torch.testing.assert_close(
        *(
            torch.autograd.grad(out, list(net.parameters()), outward)
            for out, net in ((states, ours), (expected, theirs))
        )
    )


def test_modality_dropout_never_takes_everything():
    example, rng = (
        Example("a", "a", "a", steps={"audio": range(3)}, text=np.ones(2)),
        np.random.default_rng(0),
    )
    assert all(drop_modalities(example, 0.9, rng).modalities for _ in range(200))
    dropped = np.mean([drop_modalities(example, 0.15, rng).text is None for _ in range(4000)])
    assert dropped == pytest.approx(0.15 * 0.85 + 0.15**2 / 2, abs=0.02)


@given(st.lists(st.integers(0, 256), min_size=1, max_size=70), st.integers(1, 9), st.integers(1, 4))
def test_an_epoch_shows_each_clip_once(lengths, size, buckets):
    batches = training_batches(np.array(lengths), size, buckets, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert len(batches) == math.ceil(len(lengths) / size)


def test_the_papers_command_subtracts_each_speakers_own_mean_and_cuts_at_a_half(tmp_path):
    command = (ROOT / "docs/models.md").read_text().split("```")[1]
    changes = {
        key.replace(".", "__"): yaml.safe_load(value) for key, value in re.findall(r"-S (\S+)=(\S+)", command)
    }
    rng, clips = np.random.default_rng(0), people(4, 2, 2, clips_each=5)
    for number, clip in enumerate(clips):
        clip |= {"label": int(number % 5 == 0), "audio": rng.normal(size=(12, 3))}
        clip["segments"] = [{"start": 0, "end": 1}] * clip["label"]
    model, _ = run_on(tmp_path, clips, train__epochs=4, **changes)
    (fit,) = model.fits
    assert (fit.calibration.cut, fit.timeline, model.train.length_buckets) == (0, None, 1)
    scores = [each["val_macro_f1"] for each in fit.members[0].history]
    assert scores[fit.members[0].kept_epoch - 1] == max(scores)
    with open_dataset(constructed(tmp_path, clips)) as data:
        centres = fit.normaliser(model.extraction.normalise).centres({clip: [clip] for clip in data.examples})
    own_mean = np.mean([clip["audio"] for clip in clips[-5:]], axis=(0, 1))
    assert centres[data.examples[-1].person, "audio"] == pytest.approx(own_mean, abs=1e-6)
