"""Whisper's decoder, a token at a time for a batch of sounds, on the layers of transformers' model.

transformers' own `generate` spends longer on its bookkeeping than on these products.
"""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

lazy from .few_rows import bf16_products


@dataclass(frozen=True)
class Sounds:
    """What each layer of the decoder attends to."""

    keys: list[Tensor]  # [sound, head, frame, width]
    values: list[Tensor]  # [sound, head, width, frame]
    seconds: list[float]

    @classmethod
    def of(cls, decoder: Any, encoded: Tensor, seconds: list[float], dtype: torch.dtype) -> Sounds:
        """Each step reads all of this, so a smaller `dtype` is that much faster."""
        keys, values = [], []
        for attention in (layer.encoder_attn for layer in decoder.layers):
            keys.append(_by_head(attention.k_proj(encoded), attention).to(dtype).contiguous())
            values.append(_by_head(attention.v_proj(encoded), attention).to(dtype).mT.contiguous())
        return cls(keys, values, seconds)


class Steps:
    """One pass of the decoder over some sounds, which remembers the tokens that it has read."""

    def __init__(self, model: Any, sounds: Sounds, alignment_heads: list[list[int]]) -> None:
        self.decoder, self.to_logits = model.get_decoder(), model.get_output_embeddings()
        self.sounds, self.alignment_heads = sounds, alignment_heads
        count, heads, _, width = sounds.keys[0].shape
        shape = len(self.decoder.layers), 2, count, heads, self.decoder.max_target_positions, width
        self.past = torch.empty(shape, device=sounds.keys[0].device)  # the tokens' own keys and values
        self.length = 0

    def read(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Take each sound's next token. Give the logits of the one after, and the alignment weights."""
        state = (self.decoder.embed_tokens(tokens) + self.decoder.embed_positions.weight[self.length])[
            :, None
        ]
        weights = []
        for number, layer in enumerate(self.decoder.layers):
            state = state + self._attend_to_tokens(layer.self_attn, layer.self_attn_layer_norm(state), number)
            heard, attended = self._attend_to_sound(
                layer.encoder_attn, layer.encoder_attn_layer_norm(state), number
            )
            state = state + heard
            state = state + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(state))))
            weights.append(attended)
        self.length += 1
        aligned = torch.stack([weights[layer][:, head, 0] for layer, head in self.alignment_heads], dim=1)
        return self.to_logits(self.decoder.layer_norm(state))[:, 0].float(), aligned.float()

    def keep(self, rows: list[int]) -> None:
        """Go on with only these sounds."""
        keys, values = ([each[rows] for each in layers] for layers in (self.sounds.keys, self.sounds.values))
        self.sounds, self.past = replace(self.sounds, keys=keys, values=values), self.past[:, :, rows]

    def _attend_to_tokens(self, attention: Any, state: Tensor, layer: int) -> Tensor:
        keys, values = self.past[layer, :, :, :, : self.length + 1]
        keys[:, :, -1:] = _by_head(attention.k_proj(state), attention)
        values[:, :, -1:] = _by_head(attention.v_proj(state), attention)
        attended = scaled_dot_product_attention(_by_head(attention.q_proj(state), attention), keys, values)
        return attention.out_proj(attended.reshape(state.shape))

    def _attend_to_sound(self, attention: Any, state: Tensor, layer: int) -> tuple[Tensor, Tensor]:
        keys, values = self.sounds.keys[layer], self.sounds.values[layer]
        queries = _by_head(attention.q_proj(state) * attention.scaling, attention)
        weights = _products(queries, keys).softmax(dim=-1)
        return attention.out_proj(_products(weights, values).float().reshape(state.shape)), weights


def _products(rows: Tensor, matrices: Tensor) -> Tensor:
    if matrices.is_cpu and matrices.dtype == torch.bfloat16:
        return bf16_products(rows.float(), matrices)
    return rows @ matrices.mT


def _by_head(states: Tensor, attention: Any) -> Tensor:
    return states.unflatten(-1, (attention.num_heads, -1)).transpose(1, 2)
