"""Domain-adversarial training against the speaker's identity (Ganin and Lempitsky, 2015)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, layer_norm


def reverse_gradient(values: Tensor, strength: float) -> Tensor:
    """Give the values as they are, with a gradient that is turned round and scaled."""
    return values.detach() + strength * (values.detach() - values)


class SpeakerAdversary(nn.Module):
    """Learns who speaks from the fused vector, while the network below it learns to hide that.

    It is told each clip's label, so that the network need not hide how much A/H a person shows.
    """

    def __init__(self, inputs: int, width: int, speakers: int, strength: float) -> None:
        super().__init__()
        self.strength = strength
        self.guess = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, speakers))
        self.by_label = nn.Embedding.from_pretrained(torch.zeros(2, speakers), freeze=False)

    def forward(self, fused: Tensor, labels: Tensor, speakers: Tensor) -> Tensor:
        """Give its loss. The vector is normalised, or the network could raise that by growing alone."""
        seen = layer_norm(reverse_gradient(fused, self.strength), fused.shape[1:])
        return cross_entropy(self.guess(seen) + self.by_label(labels.long()), speakers)
