"""Rows of numbers to bytes, in one pass: scaled by channel, rotated, and rounded with a step for each row.

As torch operators these take nearly as long as int8 saves. Numba compiles them, in a second and with no
compiler on the machine. Each loop is a function of its own, or it is not vectorised.
"""

import numpy as np
from numba import njit

ZERO = 128  # oneDNN takes unsigned bytes
LEVELS = 127
GROUP = 4  # a row's width must be a multiple of this
ROUNDS = 4  # of mixing in groups, which spread each channel over 256
compiled = njit(nogil=True, cache=True, fastmath=True)


@compiled
def rounded(rows: np.ndarray, scales: np.ndarray, in_pairs: bool) -> tuple[np.ndarray, np.ndarray]:
    """Give the bytes, each within LEVELS of ZERO, and each row's step.

    With `in_pairs`, the sum of each two neighbours is within that too, give or take one.
    The rotation is a fast Hadamard transform, which leaves the product of any two rows as it was.
    """
    count, width = rows.shape
    result, steps = np.empty((count, width), np.uint8), np.empty((count, 1), np.float32)
    row, spare = np.empty(width, np.float32), np.empty(width, np.float32)
    for number in range(count):
        _scale(rows[number], scales, row)
        for _ in range(ROUNDS // 2):
            _mix(row, spare)
            _mix(spare, row)
        largest = max(_largest(row), _largest(row[::2] + row[1::2])) if in_pairs else _largest(row)
        steps[number, 0] = largest / LEVELS
        _round(row, steps[number, 0], result[number])
    return result, steps


@compiled
def _scale(row: np.ndarray, scales: np.ndarray, scaled: np.ndarray) -> None:
    for at in range(len(row)):
        scaled[at] = row[at] * scales[at]


@compiled
def _mix(row: np.ndarray, mixed: np.ndarray) -> None:
    """Rotate each four channels that lie a quarter of the row apart, and put them side by side."""
    size = len(row) // GROUP
    first, second, third, fourth = row[:size], row[size:], row[2 * size :], row[3 * size :]
    for at in range(size):
        a, b, c, d = first[at], second[at], third[at], fourth[at]
        half_sum = (a + b + c + d) * np.float32(0.5)
        mixed[4 * at], mixed[4 * at + 1] = half_sum - a, half_sum - b
        mixed[4 * at + 2], mixed[4 * at + 3] = half_sum - c, half_sum - d


@compiled
def _largest(row: np.ndarray) -> np.float32:
    """Find the largest magnitude. Without its sign, a float's bits sort as it does, and far sooner."""
    bits, largest = row.view(np.int32), np.int32(2**27)  # that is 4e-34, for a row of zeros
    for at in range(len(bits)):
        largest = max(largest, np.int32(bits[at] & 0x7FFFFFFF))
    return np.int32(largest).view(np.float32)


@compiled
def _round(row: np.ndarray, step: np.float32, result: np.ndarray) -> None:
    inverse = np.float32(1) / step
    for at in range(len(row)):
        result[at] = np.uint8(np.int32(row[at] * inverse + np.float32(ZERO + 0.5)))
