"""Products of a row or two with a large matrix, as a decoder's step has them.

They need only read the matrix once. torch's kernels are made for many rows, and take twice as long.
"""

import numpy as np
import torch
from torch import Tensor

from .rounding import compiled


@compiled
def int8_products(rows: np.ndarray, weights: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Multiply rows of int16 with each row of int8 weights, and with that one's step."""
    products = np.empty((len(rows), len(weights)), np.float32)
    for output in range(len(weights)):
        for number in range(len(rows)):
            row, weight, total = rows[number], weights[output], np.int32(0)
            for at in range(len(row)):
                total = np.int32(total + np.int32(row[at]) * np.int32(weight[at]))
            products[number, output] = np.float32(total) * steps[output]
    return products


def bf16_products(rows: Tensor, matrices: Tensor) -> Tensor:
    """Give `rows @ matrices.mT` in fp32, where each bf16 matrix has one fp32 row."""
    bits = matrices.flatten(0, -3).view(torch.uint16).numpy()
    products = _bf16_products(rows.flatten(0, -2).contiguous().numpy(), bits)
    return torch.from_numpy(products).view(*rows.shape[:-1], -1)


@compiled
def _bf16_products(rows: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    products = np.empty(matrices.shape[:2], np.float32)
    for number in range(len(rows)):
        for output in range(matrices.shape[1]):
            row, bits, total = rows[number], matrices[number, output], np.float32(0)
            for at in range(len(row)):  # a bf16 is the upper half of an fp32
                total += row[at] * np.uint32(np.uint32(bits[at]) << 16).view(np.float32)
            products[number, output] = total
    return products
