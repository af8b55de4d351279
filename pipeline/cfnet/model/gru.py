"""Bidirectional GRUs that padding cannot reach, without packed sequences.

Each direction is its own GRU, and reads its clip's real steps first. Padding only ever follows
them, so it cannot change their states.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .batches import Steps

ROWS_ROUNDED_TO = 64


class BiGRU(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.forwards, self.backwards = nn.GRU(inputs, width), nn.GRU(inputs, width)


def run_bigrus(pairs: Sequence[tuple[BiGRU, Steps]]) -> list[Tensor]:
    """Give the joined states, [steps, 2 * width], of each stream of one batch."""
    runs, places = [], []
    for both, steps in pairs:
        runs += [(both.forwards, steps.values, steps.forward), (both.backwards, steps.values, steps.backward)]
        places += [steps.from_forward, steps.from_backward]
    grids = _together(runs) if places[0].is_cpu else _one_by_one(runs)
    states = [grid.flatten(0, 1).index_select(0, place) for grid, place in zip(grids, places, strict=True)]
    return [torch.cat(both_ways, dim=1) for both_ways in zip(states[::2], states[1::2], strict=True)]


def in_grid(values: Tensor, order: Tensor) -> Tensor:
    return values.index_select(0, order.flatten()).unflatten(0, order.shape)


def _one_by_one(runs: Sequence[tuple[Any, Tensor, Tensor]]) -> Sequence[Tensor]:
    """Run each nn.GRU alone, since accelerators have a fused kernel for a whole sequence."""
    return [gru(in_grid(values, order))[0] for gru, values, order in runs]


def _together(runs: Sequence[tuple[Any, Tensor, Tensor]]) -> Sequence[Tensor]:
    """Take each step of all GRUs as one, since on a CPU the cost lies in the many small operations."""
    gates = [in_grid(_from_input(gru, values), order) for gru, values, order in runs]
    weights = torch.stack([gru.weight_hh_l0 for gru, _, _ in runs])
    biases = torch.stack([gru.bias_hh_l0 for gru, _, _ in runs])
    states: Tensor = _Recurrence.apply(torch.stack(gates, dim=1), weights, biases)
    return states.unbind(1)


def _from_input(gru: Any, values: Tensor) -> Tensor:
    """Apply a GRU's input weights, as a convolution: torch gives that to oneDNN, which is twice as fast.

    oneDNN compiles a kernel for each number of rows, so there are only a few.
    """
    image = nn.functional.pad(values, (0, 0, 0, -len(values) % ROWS_ROUNDED_TO))[None, None].movedim(-1, 1)
    return nn.functional.conv2d(image, gru.weight_ih_l0[..., None, None], gru.bias_ih_l0)[0, :, 0].T


class _Recurrence(torch.autograd.Function):
    """nn.GRU's equations on [time, gru, clip, width], with the gradient written out.

    It earns its place by making training over 1.3 times as fast as `_one_by_one` does on a CPU, as
    `python -m benchmarks --parts gru` measures. docs/speed.md has the figures.

    reset, update = sigmoid(from input + from state)
    new           = tanh(from input + reset * from state)
    state         = (1 - update) * new + update * state
    """

    @staticmethod
    def forward(ctx: Any, from_input: Tensor, weights: Tensor, biases: Tensor) -> Tensor:
        time, grus, clips, width = *from_input.shape[:3], weights.shape[2]
        states = from_input.new_zeros(time + 1, grus, clips, width)
        sums = from_input + biases[:, None]
        sums[..., 2 * width :] = biases[:, None, 2 * width :]
        new = from_input[..., 2 * width :].contiguous()
        transposed = weights.mT.contiguous()
        views = sums, sums[..., : 2 * width], *sums.chunk(3, dim=-1), new, states[:-1], states[1:]
        for total, gates, reset, update, from_state, candidate, before, after in zip(
            *map(torch.unbind, views), strict=True
        ):
            total.baddbmm_(before, transposed)
            gates.sigmoid_()
            torch.lerp(candidate.addcmul_(reset, from_state).tanh_(), before, update, out=after)
        ctx.save_for_backward(sums, new, states, weights)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, *incoming: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        sums, new, states, weights = ctx.saved_tensors
        reset, update, from_state = sums.chunk(3, dim=-1)
        # How a state moves with each pre-activation. None of this depends on the loop.
        by_new = (1 - update) * (1 - new * new)
        by_reset = by_new * from_state * reset * (1 - reset)
        by_update = (states[:-1] - new) * update * (1 - update)
        to_sums = torch.stack([by_reset, by_update, by_new * reset], dim=-2)
        to_states = torch.cat([torch.zeros_like(states[:1]), incoming[0]])
        views = to_sums, to_sums.flatten(-2), update, to_states[:-1], to_states[1:], to_states[1:, :, :, None]
        for factors, flat, kept, before, after, spread in reversed(
            list(zip(*map(torch.unbind, views), strict=True))
        ):
            factors.mul_(spread)
            before.addcmul_(after, kept).baddbmm_(flat, weights)
        to_weights = torch.einsum("tgco,tgci->goi", to_sums.flatten(-2), states[:-1])
        to_biases = to_sums.flatten(-2).sum(dim=0).sum(dim=1)
        torch.mul(to_states[1:], by_new, out=to_sums[..., 2, :])  # now the gradient of `from_input`
        return to_sums.flatten(-2), to_weights, to_biases
