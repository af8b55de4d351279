"""Ways to join the modalities' embeddings. A missing modality arrives as zeros."""

from itertools import combinations

import torch
from torch import Tensor, nn


class ConflictFusion(nn.Module):
    """Equation 1: the embeddings, then the absolute difference of each pair."""

    def forward(self, embeddings: list[Tensor]) -> Tensor:
        conflicts = [(one - other).abs() for one, other in combinations(embeddings, 2)]
        return torch.cat(embeddings + conflicts, dim=-1)


class ConcatFusion(nn.Module):
    def forward(self, embeddings: list[Tensor]) -> Tensor:
        return torch.cat(embeddings, dim=-1)


class MeanFusion(nn.Module):
    def forward(self, embeddings: list[Tensor]) -> Tensor:
        return torch.stack(embeddings).mean(dim=0)


FUSIONS: dict[str, type[nn.Module]] = {"conflict": ConflictFusion, "concat": ConcatFusion, "mean": MeanFusion}
