"""Examples to speaker-normalised tensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..base.batching import batches_by_length
from .dataset import Dataset, Example
from .speakers import Centres

SCORING_STEPS = 4096  # padded steps in a batch that is only scored
RESIDENT_SHARE = 0.15  # of a GPU's memory, for features; four seeds may share the GPU


@dataclass(frozen=True)
class Steps:
    """The steps of a batch's clips, end to end, and their places in a padded [time, clip] grid."""

    values: Tensor  # [steps, width]
    real: Tensor  # [time, clip]: false on padding, which always follows a clip's steps
    forward: Tensor  # [time, clip]: each clip's steps in order
    backward: Tensor  # [time, clip]: the same from last to first
    from_forward: Tensor  # [steps]: where each lies in the flattened grid
    from_backward: Tensor

    @classmethod
    def of(cls, values: Tensor, lengths: Sequence[int], longest: int) -> Steps:
        counts, time = np.array(lengths), np.arange(longest)[:, None]
        starts, real = np.cumsum(counts) - counts, time < counts
        clip = np.repeat(np.arange(len(counts)), counts)
        place = np.arange(len(clip)) - starts[clip]
        grids = real, (starts + time) * real, (starts + counts - 1 - time) * real
        places = place * len(counts) + clip, (counts[clip] - 1 - place) * len(counts) + clip
        return cls(values, *(torch.from_numpy(each).to(values.device) for each in (*grids, *places)))


@dataclass(frozen=True)
class Batch:
    """A network's input. A modality that no clip of the batch has is absent."""

    size: int
    streams: dict[str, Steps]
    text: Tensor | None = None
    has_text: Tensor | None = None
    context: Tensor | None = None
    has_context: Tensor | None = None
    tokens: list[list[np.ndarray]] = field(default_factory=list)  # each text's windows, if layers are tuned


class Batcher:
    """Makes batches of examples. On a GPU, it keeps as many clips there as it has room for."""

    def __init__(self, data: Dataset, centres: Centres, device: torch.device) -> None:
        self.streams, self.tokens, self.centres, self.device = data.streams, data.tokens, centres, device
        self._resident: dict[tuple[str, range], Tensor] = {}

    @cached_property
    def _room(self) -> float:
        """The bytes that may still be kept, as first measured by the process that trains."""
        return RESIDENT_SHARE * torch.cuda.mem_get_info(self.device)[0] if self.device.type == "cuda" else 0.0

    def __call__(self, examples: Sequence[Example]) -> Batch:
        longest = max(example.length for example in examples)
        streams = {}
        for name in self.streams:
            if having := [example for example in examples if name in example.steps]:
                lengths = [len(example.steps.get(name, ())) for example in examples]
                values = torch.cat([self._centred(each, name) for each in having])
                streams[name] = Steps.of(values, lengths, longest)
        text = self._stacked([example.text for example in examples])
        context = self._stacked([example.context if example.has_context else None for example in examples])
        return Batch(
            len(examples), streams, *text, *context, self.tokens.read(each.words for each in examples)
        )

    def _stacked(self, vectors: list[np.ndarray | None]) -> tuple[Tensor | None, Tensor | None]:
        """Stack vectors, with zeros for the missing ones, and say which are there."""
        some = next((each for each in vectors if each is not None), None)
        if some is None:
            return None, None
        rows = np.stack([np.zeros_like(some) if each is None else each for each in vectors])
        is_there = torch.tensor([each is not None for each in vectors], device=self.device)
        return torch.from_numpy(rows).to(self.device), is_there

    def summarised(self, example: Example) -> Example:
        """Give an example as an anchor reads it: with each stream's centred mean, and then its deviation."""
        summaries = {}
        for name, rows in example.steps.items():
            centred = example.means[name] - self.centres[example.person, name]
            summaries[name] = np.concatenate([centred, self.streams[name].read(rows).std(axis=0)])
        return replace(example, means=summaries)

    def _centred(self, example: Example, name: str) -> Tensor:
        key = (name, example.steps[name])
        if key in self._resident:
            return self._resident[key]
        centre = self.centres[example.person, name]
        centred = np.subtract(self.streams[name].read(example.steps[name]), centre)
        steps = torch.from_numpy(centred).to(self.device)
        if steps.nbytes <= self._room:
            self._resident[key] = steps
            self._room -= steps.nbytes
        return steps


def training_batches(
    lengths: np.ndarray, size: int, buckets: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Shuffle clips into batches. Every `buckets` of them share out theirs by length, to save padding."""
    order = rng.permutation(len(lengths))
    pools = np.split(order, range(size * buckets, len(order), size * buckets))
    order = np.concatenate([pool[np.argsort(lengths[pool], kind="stable")] for pool in pools])
    batches = np.split(order, range(size, len(order), size))
    return [batches[index] for index in rng.permutation(len(batches))]


def scoring_batches(examples: Sequence[Example]) -> Iterator[list[int]]:
    return batches_by_length([example.length for example in examples], SCORING_STEPS)
