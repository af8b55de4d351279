"""int8 and the other quick layers, against plain torch."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cfnet.base.provenance import Backbone
from cfnet.extractors.backbones import frozen, precision
from cfnet.extractors.backbones.few_rows import bf16_products
from cfnet.extractors.backbones.hub import files_of
from cfnet.extractors.backbones.linears import has_kernels
from cfnet.extractors.backbones.pinning import pin
from cfnet.extractors.backbones.rounding import LEVELS, ZERO, rounded
from cfnet.extractors.backbones.text import TextEncoder
from cfnet.extractors.backbones.visual import VisualEncoder
from cfnet.extractors.backbones.whisper import Whisper
from cfnet.runtime.device import has_bf16

from .corpora import params_with
from .imports import ROOT
from .recordings import sound_of

CPU = torch.device("cpu")
on_x86 = pytest.mark.skipif(not has_kernels(CPU), reason="int8 needs an x86 CPU")


@given(
    width=st.integers(1, 200).map(lambda groups: 4 * groups),
    scale=st.sampled_from([0, 1e-12, 1, 1e12]),
    in_pairs=st.booleans(),
)
def test_rounding_keeps_the_products_of_rows_and_stays_in_range(width, scale, in_pairs):
    rows = (scale * np.random.default_rng(width).normal(size=(5, width))).astype(np.float32)
    unsigned, steps = rounded(rows, np.ones(width, np.float32), in_pairs)
    levels, exact = unsigned.astype(float) - ZERO, rows.astype(float)
    assert np.abs(levels).max() <= LEVELS
    assert not in_pairs or np.abs(levels[:, ::2] + levels[:, 1::2]).max() * 255 < 2**15
    products = (levels * steps) @ (levels * steps).T
    np.testing.assert_allclose(products, exact @ exact.T, atol=0.02 * (exact**2).sum(axis=1).max())


@torch.no_grad()
def error_beside_huge_channels():
    """Of an int8 layer, where a few channels are 50 times the others and matter that much less."""
    torch.manual_seed(0)
    linear, tokens = torch.nn.Linear(768, 64).requires_grad_(False), torch.randn(2, 50, 768)
    tokens[..., :3] *= 50
    linear.weight[:, :3] /= 50
    layer = precision.fast_linear(linear, True, torch.float32)
    assert torch.equal(layer(tokens)[1, :7], layer(tokens[1, :7]))
    torch.testing.assert_close(layer(tokens)[1, :2], layer(tokens[1, :2]))
    return float((layer(tokens) - linear(tokens)).std() / linear(tokens).std())


@on_x86
def test_int8_bears_huge_channels_and_a_token_owes_nothing_to_its_batch():
    assert 0.001 < error_beside_huge_channels() < 0.02  # plain rounding of each token gives 0.14


@on_x86
def test_int8_does_not_overflow_without_vnni():
    script = "from tests.test_precision import *; print(error_beside_huge_channels())"
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert float(subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment)) < 0.02


@given(shape=st.tuples(*[st.integers(1, 3)] * 2, *[st.integers(1, 70)] * 2))
def test_a_rows_products_with_bf16_are_those_in_fp32(shape):
    torch.manual_seed(0)
    rows, matrices = torch.randn(*shape[:2], 1, shape[3]), torch.randn(shape).bfloat16()
    torch.testing.assert_close(bf16_products(rows, matrices), rows @ matrices.float().mT, atol=1e-4, rtol=0)


SIGLIP, WAV2VEC, OTHER = (
    Path(f"hub/models--{name}/snapshots/0")
    for name in ("google--siglip2-base-patch16-224", "facebook--wav2vec2-base-960h", "facebook--dinov2-small")
)


@pytest.mark.parametrize(
    ("asked", "folder", "on_x86_and_a_card_and_a_mac"),
    [
        ("auto", SIGLIP, "int8 bf16 fp32"),
        ("auto", WAV2VEC, "int8 fp32 fp32"),
        ("auto", OTHER, "fp32 fp32 fp32"),
        ("fp32", SIGLIP, "fp32 fp32 fp32"),
        ("int8", OTHER, "int8 fp32 fp32"),
        ("bf16", OTHER, "fp32 bf16 fp32"),
    ],
)
def test_a_lower_precision_is_the_default_only_where_it_was_measured(
    monkeypatch, asked, folder, on_x86_and_a_card_and_a_mac
):
    monkeypatch.setattr(precision, "has_kernels", lambda device: device.type == "cpu")
    monkeypatch.setattr(precision, "has_bf16", lambda device: device.type == "cuda")
    chosen = [
        precision.choose_precision(asked, folder, torch.device(name)) for name in ("cpu", "cuda", "mps")
    ]
    assert chosen == on_x86_and_a_card_and_a_mac.split()


@pytest.mark.parametrize("masked", [False, True])
def test_attention_in_bf16_is_torchs_even_where_the_keys_share_a_large_part(masked):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 4, 600, 16)
    mask = (torch.arange(600) < torch.tensor([[600], [450]]))[:, None, None] if masked else None
    expected = torch.nn.functional.scaled_dot_product_attention(query, key + 100, value, mask).transpose(1, 2)
    found, _ = precision._attention_in_bf16(None, query, key + 100, value, mask, is_causal=False)
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_bf16_by_autocast_as_on_a_card_gives_what_fp32_gives(tiny, real, monkeypatch):
    for module in (frozen, precision):
        monkeypatch.setattr(module, "has_kernels", lambda _: False)
    monkeypatch.setattr(precision, "has_bf16", lambda _: True)
    crops = list(np.random.default_rng(0).integers(0, 255, (3, 64, 64, 3), np.uint8))
    found = []
    for asked in ("fp32", "bf16"):
        params = params_with(visual__precision=asked, text__precision=asked)
        visual = VisualEncoder(tiny / "siglip", params.visual, CPU).embed(crops)
        text = TextEncoder(tiny / "distilbert", params.text, CPU).embed(["no", "well, yes"])
        found.append(np.concatenate([visual.ravel(), text.ravel()]))
    assert 1e-4 < np.abs(found[0] - found[1]).max() < 0.1
    if has_bf16(CPU):  # emulated, this would take minutes
        folder = files_of(pin(Backbone("transcribe", "openai/whisper-tiny", "main")))
        whisper = Whisper(folder, params_with(transcribe__precision="bf16").transcribe, CPU)
        sound = sound_of(real / "ravdess/03-01-03-01-01-01-01.flac")
        ((words, _),) = whisper.transcribe(whisper.listen([sound]), ["en"])
        assert [word["text"].lower() for word in words[:3]] == ["kids", "are", "talking"]
