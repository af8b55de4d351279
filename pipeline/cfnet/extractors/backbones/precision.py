"""Choosing the precision that a transformers model runs at, and fitting the model out for it."""

import re
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from ...runtime.device import has_bf16
from .linears import ChannelsLastConv, PackedLinear, has_kernels
lazy from .int8 import Int8Linear
lazy from .rounding import GROUP

# What keeps a fidelity of 0.98 on every real clip, or Whisper's words, fastest first. See docs/speed.md.
MEASURED = {
    "google/siglip2-base-patch16-224": ("int8", "bf16"),
    "facebook/wav2vec2-base-960h": ("int8",),  # bf16 rounds its attention's large scores too coarsely
    "distilbert/distilbert-base-uncased": ("int8", "bf16"),
    "openai/whisper-small": ("int8", "bf16"),
}
BLOCK = re.compile(r"\D+\.(\d+)\.")  # as in the name encoder.layers.3.mlp
SCORES_AT_ONCE = 2**21  # of attention, so that they stay in the processor's cache


def choose_precision(asked: str, folder: Path, device: torch.device) -> str:
    """Give the precision that was asked for, or for `auto` the fastest that is known to suit the model.

    It is fp32 where the device has no instructions for that.
    """
    at_hand = {"int8": has_kernels(device), "bf16": has_bf16(device)}
    known = (
        found for name, found in MEASURED.items() if f"models--{name.replace('/', '--')}" in folder.parts
    )
    wanted = next(known, ()) if asked == "auto" else (asked,)
    return next((precision for precision in wanted if at_hand.get(precision)), "fp32")


def fit_out(model: Any, precision: str, device: torch.device, spared_blocks: int) -> None:
    """Replace the parts that are slow. int8 spares the first blocks, and all that is outside a block."""
    dtype = torch.bfloat16 if precision != "fp32" and has_bf16(device) else torch.float32
    for name, module in list(model.named_modules()):
        if type(module) is nn.Linear and has_kernels(device):
            block = BLOCK.match(name)
            in_int8 = precision == "int8" and block is not None and int(block[1]) >= spared_blocks
            model.set_submodule(name, fast_linear(module, in_int8, dtype))
        elif type(module) is nn.Linear:
            module.to(dtype)  # once, where autocast would on every call
        elif isinstance(module, nn.Conv1d) and module.in_channels > 1 and has_kernels(device):
            model.set_submodule(name, ChannelsLastConv(module, dtype))
        elif precision != "fp32" and isinstance(module, transformers.activations.GELUTanh):
            model.set_submodule(name, nn.GELU())  # six times as fast, and the same to within 0.0005
    if dtype == torch.bfloat16 and has_kernels(device) and model.config._attn_implementation == "sdpa":
        model.set_attn_implementation("cfnet_bf16")


def fast_linear(linear: nn.Linear, in_int8: bool, otherwise: torch.dtype) -> nn.Module:
    if in_int8 and linear.in_features % GROUP == 0:
        return Int8Linear(linear)
    if otherwise == torch.float32 and torch.backends.cpu.get_cpu_capability() == "AVX2":
        return linear  # torch's own is then a fifth faster
    return PackedLinear(linear, otherwise)


def _attention_in_bf16(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """Attend by plain products, which on a CPU are twice as fast in bf16 as torch's fused kernel."""
    is_causal = options.get("is_causal", getattr(module, "is_causal", True))
    if is_causal or key.shape[1] != query.shape[1] or options.get("position_bias") is not None:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    query = query * (options.get("scaling") or query.shape[-1] ** -0.5)
    key = key - key.mean(dim=2, keepdim=True)  # this changes no weight, and leaves less to round
    heads = max(1, SCORES_AT_ONCE // (len(query) * query.shape[2] * key.shape[2]))
    parts = (each.bfloat16().split(heads, dim=1) for each in (query, key, value))
    attended = []
    for queries, keys, values in zip(*parts, strict=True):
        scores = queries @ keys.mT
        if mask is not None:
            scores.masked_fill_(~mask, -torch.inf)
        attended.append((scores.softmax(dim=-1) @ values).transpose(1, 2))
    return torch.cat(attended, dim=2).float(), None


transformers.AttentionInterface.register("cfnet_bf16", _attention_in_bf16)
transformers.AttentionMaskInterface.register("cfnet_bf16", sdpa_mask)
