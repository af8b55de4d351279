"""The alternatives that the paper names: each against its equation, and on data where it should win."""

from itertools import combinations

import numpy as np
import pytest
import torch
from scipy.special import softmax

from cfnet.model.adversary import SpeakerAdversary
from cfnet.model.fusion import AttentionFusion, LowRankFusion
from cfnet.model.optimiser import Adam

from .corpora import run_on
from .signals import product_of_three, shifting_conflict, speaker_cue

PLAIN = {"model__temporal": "none", "normalise__method": "none"}


def embeddings(count=3, batch=5, width=4):
    torch.manual_seed(0)
    return [torch.randn(batch, width) for _ in range(count)]


def arrays(module):
    return {name: value.numpy() for name, value in module.state_dict().items()}


@torch.no_grad()
def test_attention_fusion_by_hand():
    given, fusion = embeddings(), AttentionFusion(4, 3)
    given[0][1] = 0  # a clip without a face
    given[0][2] = given[1][2] = 0  # and one with words alone
    w, named = arrays(fusion), fusion.named_weights(dict(zip("vat", given, strict=True)))
    for clip, pairs in enumerate([[0, 1, 2], [2], [], [0, 1, 2]]):
        own = [each[clip].numpy() for each in given]
        conflicts = np.array([abs(one - other) for one, other in combinations(own, 2)])
        query = w["query.weight"] @ np.concatenate(own) + w["query.bias"]
        scores = np.array(
            [(w["key.weight"] @ conflicts[n] + w["key.bias"] + w["pair"][n]) @ query / 2 for n in pairs]
        )
        weights = np.zeros(3)
        weights[pairs] = softmax(scores) if pairs else []
        assert fusion(given)[clip].numpy() == pytest.approx(
            np.concatenate([*own, weights @ conflicts]), abs=1e-5
        )
        assert [named[name][clip].item() for name in ("v_a", "v_t", "a_t")] == pytest.approx(
            weights, abs=1e-5
        )


@torch.no_grad()
def test_low_rank_fusion_is_a_linear_map_of_the_whole_outer_product():
    given, fusion = embeddings(), LowRankFusion(4, 3)
    w = arrays(fusion)
    factors = [
        np.column_stack([w[f"factors.{n}.weight"], w[f"factors.{n}.bias"]]).reshape(-1, 4, 5)
        for n in range(3)
    ]
    whole_map = np.einsum("roi,roj,rok->oijk", *factors) / fusion.RANK
    product = np.einsum("bi,bj,bk->bijk", *(np.column_stack([each, np.ones(5)]) for each in given))
    assert fusion(given).numpy() == pytest.approx(np.einsum("oijk,bijk->bo", whole_map, product), abs=1e-4)


@pytest.mark.parametrize("fusion", [AttentionFusion, LowRankFusion])
def test_a_fusion_takes_one_modality_or_two(fusion):
    assert all(fusion(4, count)(embeddings(count)).isfinite().all() for count in (1, 2))


def test_the_adversary_descends_its_loss_and_the_network_climbs_it():
    (fused,), adversary = embeddings(1), SpeakerAdversary(4, 8, speakers=3, strength=0.5)
    labels, speakers = torch.tensor([0, 1, 0, 1, 1.0]), torch.tensor([0, 1, 2, 0, 1])
    inputs = [fused.requires_grad_(), *adversary.parameters()]
    standard = (fused - fused.mean(1, keepdim=True)) / (
        fused.var(1, correction=0, keepdim=True) + 1e-5
    ).sqrt()
    logits = adversary.guess(standard) + adversary.by_label.weight[labels.long()]
    plain = -logits.log_softmax(dim=1)[range(5), speakers].mean()
    below, *own = torch.autograd.grad(plain, inputs)
    loss = adversary(fused, labels, speakers)
    torch.testing.assert_close([loss, *torch.autograd.grad(loss, inputs)], [plain, -0.5 * below, *own])


def test_adam_is_torchs_with_a_pull_towards_the_start():
    (start,) = embeddings(1)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    adam, plain = Adam([ours], 0.1, decay=0.01, pull=0.2), torch.optim.Adam([theirs], 0.1, weight_decay=0.01)
    for _ in range(4):
        plain.zero_grad()
        (ours.sin().sum() + theirs.sin().sum()).backward()
        adam.step()
        plain.step()
        theirs.data -= 0.2 * (theirs.data - start)
    torch.testing.assert_close(ours, theirs)


def mean_f1(folder, corpus, seeds, **changes):
    results = [run_on(folder, corpus(seed), **PLAIN | changes)[1] for seed in range(seeds)]
    return np.mean([each.metrics["test"]["macro_f1"] for each in results]), results[0]


def test_attention_wins_where_the_pair_in_conflict_changes_and_names_that_pair(tmp_path):
    bare = {"model__dropout": 0, "train__modality_dropout": 0, "train__mixup_alpha": 0}
    (plain, _), (ours, results) = (
        mean_f1(tmp_path, shifting_conflict, 2, model__fusion=name, **bare)
        for name in ("conflict", "attention")
    )
    assert ours > plain + 0.03
    assert list(results.fusion_weights["clip0"]) == ["visual_audio", "visual_text", "audio_text"]


def test_low_rank_fusion_wins_where_only_all_three_modalities_together_tell(tmp_path):
    plain, ours = (
        mean_f1(tmp_path, product_of_three, 1, model__fusion=name)[0] for name in ("conflict", "lowrank")
    )
    assert plain < 0.6 < 0.8 < ours


def test_the_adversary_wins_where_the_speaker_gives_the_label_away_in_training_alone(tmp_path):
    fixed = {"train__stop_on": "none", "train__epochs": 15}
    plain, ours = (
        mean_f1(tmp_path, speaker_cue, 3, train__speaker_adversary=each, **fixed)[0] for each in (0, 1)
    )
    assert ours > plain + 0.03
