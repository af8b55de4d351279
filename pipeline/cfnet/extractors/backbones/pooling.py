"""SigLIP's attention pooling, rearranged for its one fixed query."""

from typing import Any

import torch
from torch import Tensor, nn


class ProbeAttention(nn.Module):
    """Stands in for the head's `nn.MultiheadAttention`, which copies its weights once for each token.

    The query is folded into the keys' projection, and the tokens are pooled before the values' one.
    So no token is projected at all.
    """

    def __init__(self, head: Any) -> None:
        super().__init__()
        attention = head.attention
        by_head = attention.num_heads, attention.head_dim
        to_query, to_keys, self.to_values = attention.in_proj_weight.view(3, *by_head, -1)
        query_bias, _, self.value_bias = attention.in_proj_bias.view(
            3, *by_head
        )  # the keys' shifts all alike
        query = (to_query @ head.probe.flatten() + query_bias) / attention.head_dim**0.5
        self.directions = torch.einsum("hd,hdw->hw", query, to_keys)
        self.out_proj = attention.out_proj

    def forward(self, probe: Tensor, tokens: Tensor, values: Tensor) -> tuple[Tensor, None]:
        pooled = (self.directions @ tokens.mT).softmax(dim=-1) @ values
        attended = torch.einsum("bhw,hdw->bhd", pooled, self.to_values) + self.value_bias
        return self.out_proj(attended.flatten(1))[:, None], None
