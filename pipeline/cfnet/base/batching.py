"""Putting sequences of like length together, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence


def batches_by_length(lengths: Sequence[int], steps: int) -> Iterator[list[int]]:
    """Group indices by length, in batches of about so many padded steps."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    while order:
        size = max(1, steps // max(1, lengths[order[0]]))
        yield order[:size]
        order = order[size:]
