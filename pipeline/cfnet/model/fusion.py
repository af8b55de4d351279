"""Ways to join the modalities' embeddings. A missing modality arrives as zeros."""

from itertools import combinations

import torch
from torch import Tensor, nn


class Fusion(nn.Module):
    """Maps a list of `count` tensors of [batch, width] to [batch, any]."""

    def __init__(self, width: int, count: int) -> None:
        super().__init__()


class ConflictFusion(Fusion):
    """Equation 1: the embeddings, then the absolute difference of each pair."""

    def forward(self, embeddings: list[Tensor]) -> Tensor:
        conflicts = [(one - other).abs() for one, other in combinations(embeddings, 2)]
        return torch.cat(embeddings + conflicts, dim=-1)


class ConcatFusion(Fusion):
    def forward(self, embeddings: list[Tensor]) -> Tensor:
        return torch.cat(embeddings, dim=-1)


class MeanFusion(Fusion):
    def forward(self, embeddings: list[Tensor]) -> Tensor:
        return torch.stack(embeddings).mean(dim=0)


class AttentionFusion(Fusion):
    """The embeddings, then their pairs' absolute differences, averaged with weights that attention gives.

    The query is made of all the embeddings, and a pair's key of its difference and of which pair it is.
    """

    def __init__(self, width: int, count: int) -> None:
        super().__init__(width, count)
        self.query, self.key = nn.Linear(count * width, width), nn.Linear(width, width)
        self.pair = nn.Parameter(torch.randn(count * (count - 1) // 2, width))

    def forward(self, embeddings: list[Tensor]) -> Tensor:
        if len(embeddings) == 1:
            return embeddings[0]
        conflicts, weights = self._attend(embeddings)
        return torch.cat([*embeddings, (weights[..., None] * conflicts).sum(dim=1)], dim=-1)

    def named_weights(self, embeddings: dict[str, Tensor]) -> dict[str, Tensor]:
        if len(embeddings) == 1:
            return {}
        names = ["_".join(pair) for pair in combinations(embeddings, 2)]
        return dict(zip(names, self._attend(list(embeddings.values()))[1].T, strict=True))

    def _attend(self, embeddings: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Give the differences, [batch, pair, width], and their weights: 0 for a pair that lacks a side."""
        pairs = list(combinations(embeddings, 2))
        conflicts = torch.stack([(one - other).abs() for one, other in pairs], dim=1)
        is_whole = torch.stack([one.any(dim=1) & other.any(dim=1) for one, other in pairs], dim=1)
        query, keys = self.query(torch.cat(embeddings, dim=-1)), self.key(conflicts) + self.pair
        scores = (keys @ query[..., None]).squeeze(-1) / query.shape[-1] ** 0.5
        return conflicts, scores.masked_fill(~is_whole, torch.finfo(scores.dtype).min).softmax(
            dim=1
        ) * is_whole


class LowRankFusion(Fusion):
    """Low-rank multimodal fusion (Liu et al., 2018).

    It is a linear map of the outer product of the embeddings, each with a 1 appended. The map is a sum of
    `RANK` outer products, so the product itself is never formed.
    """

    RANK = 4

    def __init__(self, width: int, count: int) -> None:
        super().__init__(width, count)
        self.factors = nn.ModuleList(nn.Linear(width, self.RANK * width) for _ in range(count))
        for (
            factor
        ) in self.factors:  # a bias is the weight of the 1. At 1, it lets the other modalities through
            nn.init.ones_(factor.get_parameter("bias"))

    def forward(self, embeddings: list[Tensor]) -> Tensor:
        factors = [factor(each) for factor, each in zip(self.factors, embeddings, strict=True)]
        return torch.stack(factors).prod(dim=0).unflatten(1, (self.RANK, -1)).mean(dim=1)
