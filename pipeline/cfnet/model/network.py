"""CF-Net (sections 3.2 to 3.4 of the paper)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..base.errors import UserError
from ..base.params import ModelParams
from .batches import Batch, Batcher, Steps, scoring_batches
from .dataset import Example
from .exchange import COMPONENTS, SIDES, components_and_products
from .gru import BiGRU, in_grid, run_bigrus


class MILAttention(nn.Module):
    """A softmax over each step's compatibility with a learned query. Unlearned, it is the mean."""

    def __init__(self, width: int, learned: bool) -> None:
        super().__init__()
        query = torch.randn(width) / width**0.5 if learned else torch.zeros(width)
        self.query = nn.Parameter(query, requires_grad=learned)

    def forward(self, grid: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        scores = (grid @ self.query).masked_fill(~real, torch.finfo(grid.dtype).min)
        weights = scores.softmax(dim=0) * real
        return (weights[..., None] * grid).sum(dim=0), weights


class StreamEncoder(nn.Module):
    """Projects and pools the states of its BiGRU, which `CFNet` runs along with the other stream's."""

    def __init__(self, inputs: int, params: ModelParams) -> None:
        super().__init__()
        self.bigru = BiGRU(inputs, params.width) if params.temporal == "bigru" else None
        self.project = nn.Linear(2 * params.width if self.bigru else inputs, params.width)
        self.attention = MILAttention(params.width, learned=params.pooling == "attention")

    def forward(self, states: Tensor, steps: Steps) -> tuple[Tensor, Tensor]:
        pooled, weights = self.attention(in_grid(self.project(states), steps.forward), steps.real)
        return pooled, weights


class VectorEncoder(nn.Sequential):
    def __init__(self, inputs: int, params: ModelParams) -> None:
        super().__init__(nn.Linear(inputs, params.width), nn.ReLU(), nn.Dropout(params.dropout))


class ExchangeEncoder(nn.Module):
    """Reads a clip's context, and how it goes with the clip's own words. Its axes are set, not learned."""

    def __init__(self, inputs: int, params: ModelParams) -> None:
        super().__init__()
        for side in SIDES:
            self.register_buffer(f"{side}_mean", torch.zeros(inputs))
            self.register_buffer(f"{side}_axes", torch.zeros(inputs, COMPONENTS))
        self.encoder = VectorEncoder(COMPONENTS + COMPONENTS**2, params)

    def forward(self, context: Tensor, text: Tensor) -> Tensor:
        return self.encoder(
            torch.cat(components_and_products(dict(self.named_buffers()), context, text), dim=1)
        )


class Head(nn.Module):
    """Equation 2 before its sigmoid, and equation 3: W_out ReLU(W_hidden f + b) + b."""

    def __init__(self, inputs: int, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, width)
        self.dropout = nn.Dropout(dropout)
        self.out = nn.Linear(width, 1)

    def forward(self, fused: Tensor) -> Tensor:
        value: Tensor = self.out(self.dropout(self.hidden(fused).relu()))
        return value.squeeze(-1)


class GatedResidual(Head):
    """The anchored model's correction to the anchor's logit. It starts at zero."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__(inputs, width, dropout)
        self.gate = nn.Linear(inputs, 1)
        for weight in self.out.parameters():
            nn.init.zeros_(weight)

    def forward(self, fused: Tensor) -> Tensor:
        return torch.sigmoid(self.gate(fused)).squeeze(-1) * super().forward(fused)


class Encoded(NamedTuple):
    embeddings: dict[str, Tensor]  # [clip, width] for each modality
    attention: dict[str, Tensor]  # [time, clip] for each stream


class CFNet(nn.Module):
    """An encoder for each modality, a fusion of their embeddings, and a classifier."""

    def __init__(
        self,
        widths: dict[str, int],
        params: ModelParams,
        fusion: Callable[[int, int], nn.Module],
        classifier: Callable[[int], nn.Module],
        reads_context: bool = False,
        tuned: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.width = params.width
        self.tuned = tuned  # the text encoder's top layers, which then give the text's vector
        self.encoders = nn.ModuleDict()
        for name, width in widths.items():
            self.encoders[name] = (
                VectorEncoder(width, params) if name == "text" else StreamEncoder(width, params)
            )
        self.fusion: Any = fusion(params.width, len(widths))
        self.exchange = ExchangeEncoder(widths["text"], params) if reads_context else None
        self.fused_width = _fused_width(self.fusion, params, len(widths)) + reads_context * params.width
        self.classifier = classifier(self.fused_width)

    def encode(self, batch: Batch) -> Encoded:
        missing = next(self.encoders.parameters()).new_zeros(batch.size, self.width)
        embeddings, attention = dict.fromkeys(self.encoders, missing), {}
        for name, states in self._states(batch).items():
            embeddings[name], attention[name] = self.encoders[name](states, batch.streams[name])
        if batch.has_text is not None:
            text = self.tuned(batch.tokens) if self.tuned else batch.text
            embeddings["text"] = self.encoders["text"](text) * batch.has_text[:, None]
        return Encoded(embeddings, attention)

    def fuse(self, batch: Batch) -> Tensor:
        """Give the fused vector f, followed by the context's embedding in a network that reads one."""
        fused = self.fusion(list(self.encode(batch).embeddings.values()))
        if self.exchange is None:
            return fused
        exchange = fused.new_zeros(batch.size, self.width)
        if batch.has_context is not None:
            exchange = self.exchange(batch.context, batch.text) * batch.has_context[:, None]
        return torch.cat([fused, exchange], dim=1)

    def forward(self, batch: Batch) -> Tensor:
        return self.classifier(self.fuse(batch))

    def _states(self, batch: Batch) -> dict[str, Tensor]:
        """Run the streams through their BiGRUs, if they have them."""
        pairs = []
        for name, steps in batch.streams.items():
            if isinstance(bigru := self.encoders[name].bigru, BiGRU):
                pairs.append((bigru, steps))
        states = run_bigrus(pairs) if pairs else [steps.values for steps in batch.streams.values()]
        return dict(zip(batch.streams, states, strict=True))


@torch.no_grad()
def network_logits(network: CFNet, batcher: Batcher, examples: list[Example]) -> np.ndarray:
    network.eval()
    logits = np.zeros(len(examples))
    for batch in scoring_batches(examples):
        logits[batch] = network(batcher([examples[index] for index in batch])).cpu().numpy()
    return logits


@torch.no_grad()
def _fused_width(fusion: nn.Module, params: ModelParams, count: int) -> int:
    """Try a fusion on one empty clip, in evaluation mode so that it learns nothing from that."""
    shape = tuple(fusion.eval()([torch.zeros(1, params.width)] * count).shape)
    fusion.train()
    if len(shape) != 2 or shape[0] != 1:
        raise UserError(
            f"model.fusion: {params.fusion} gave the shape {shape} for one clip. Make it [batch, any]."
        )
    return shape[1]
