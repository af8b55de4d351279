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
