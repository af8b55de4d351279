"""Adam for a group of weights. torch's class would first import its compiler, which takes seconds."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn
from torch.optim.adam import adam


class Adam:
    """After each step, a weight is moved back by the share `pull` of its distance from where it began."""

    def __init__(
        self, weights: Iterable[nn.Parameter], lr: float, decay: float = 0.0, pull: float = 0.0
    ) -> None:
        self.lr, self.decay, self.pull = lr, decay, pull
        # Each weight, the means of its gradient and of that squared, and its count of steps.
        self.states = [
            (each, torch.zeros_like(each), torch.zeros_like(each), each.new_zeros(())) for each in weights
        ]
        self.starts = [(each, each.detach().clone()) for each, *_ in self.states] if pull else []

    @torch.no_grad()
    def step(self) -> None:
        """Take a step with the weights that have a gradient, and clear those."""
        if not (states := [each for each in self.states if each[0].grad is not None]):
            return
        weights, means, squares, steps = map(list, zip(*states, strict=True))
        usual: dict[str, Any] = {
            "beta1": 0.9,
            "beta2": 0.999,
            "eps": 1e-8,
            "amsgrad": False,
            "maximize": False,
        }
        gradients = [each.grad for each in weights]
        adam(
            weights,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            lr=self.lr,
            weight_decay=self.decay,
            **usual,
        )
        for weight in weights:
            weight.grad = None
        for weight, start in self.starts:
            weight.lerp_(start, self.pull)
