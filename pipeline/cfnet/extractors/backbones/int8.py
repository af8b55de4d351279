"""A linear layer whose products are in int8, with no calibration data. It needs an x86 CPU."""

from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor, nn

from .few_rows import int8_products
from .linears import USUAL_ROWS
from .rounding import LEVELS, ZERO, rounded

FEW_ROWS = 2


class Int8Linear(nn.Module):
    """Stands in for a linear layer, and takes and gives fp32.

    A few channels of a transformer are far larger than the rest, which would be rounded away beside them.
    So each channel is first scaled by how much it matters, and a rotation then spreads it over the others.
    The weights undo both. Each token has its own step, and so is not affected by its batch.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = linear.weight  # some models read this themselves
        self.bias = torch.zeros(linear.out_features) if linear.bias is None else linear.bias
        weight = linear.weight.contiguous().numpy()
        self.importance = np.einsum("oi,oi->i", weight, weight).clip(1e-24) ** 0.25
        unsigned, steps = self._rounded_weight()
        self.packed, self.steps = _packed(unsigned), torch.from_numpy(steps.ravel())

    def forward(self, tokens: Tensor) -> Tensor:
        rows = tokens.reshape(-1, tokens.shape[-1]).contiguous()
        unsigned, steps = rounded(rows.numpy(), self.importance, False)
        if len(rows) <= FEW_ROWS and _sums_pairs():  # oneDNN then lays the weights out afresh on each call
            levels = unsigned.astype(np.int16) - ZERO
            products = torch.from_numpy(int8_products(levels, self._unpacked, self.steps.numpy()))
        else:
            products = _products(unsigned, self.packed, self.steps)
        torch.addcmul(self.bias, products, torch.from_numpy(steps), out=products)
        return products.view(*tokens.shape[:-1], -1)

    def _rounded_weight(self) -> tuple[np.ndarray, np.ndarray]:
        return rounded(self.weight.contiguous().numpy(), 1 / self.importance, _sums_pairs())

    @cached_property
    def _unpacked(self) -> np.ndarray:
        return _signed(self._rounded_weight()[0])


def _signed(unsigned: np.ndarray) -> np.ndarray:
    return np.asarray(unsigned ^ ZERO).view(np.int8)


def _packed(unsigned: np.ndarray) -> Tensor:
    signed = torch.from_numpy(_signed(unsigned))
    return torch.ops.onednn.qlinear_prepack(signed, [USUAL_ROWS, unsigned.shape[1]])


def _products(unsigned: np.ndarray, packed: Tensor, steps: Tensor) -> Tensor:
    tokens, no_offset = torch.from_numpy(unsigned), torch.zeros(1, dtype=torch.long)
    return torch.ops.onednn.qlinear_pointwise(
        tokens, 1.0, ZERO, packed, steps, no_offset, None, 1.0, 0, torch.float32, "none", [], ""
    )


@cache
def _sums_pairs() -> bool:
    """Try the largest product. Without VNNI, each two neighbours are summed in 16 bits, and can overflow."""
    largest = np.full((64, 64), ZERO + LEVELS, np.uint8)
    return bool((_products(largest, _packed(largest), torch.ones(64)) != 64 * LEVELS**2).any())
