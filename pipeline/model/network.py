"""CF-Net (sections 3.2 to 3.4 of the paper)."""

import torch
from torch import Tensor, nn

from ..base.params import ModelParams
from .batches import Batch, Steps
from .fusion import FUSIONS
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


class Head(nn.Module):
    """Equation 2 before its sigmoid, and equation 3: W_out ReLU(W_hidden f + b) + b."""

    def __init__(self, inputs: int, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.hidden, self.dropout, self.out = (
            nn.Linear(inputs, width),
            nn.Dropout(dropout),
            nn.Linear(width, 1),
        )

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


class CFNet(nn.Module):
    def __init__(self, widths: dict[str, int], params: ModelParams) -> None:
        super().__init__()
        self.width = params.width
        self.encoders = nn.ModuleDict(
            {
                name: (VectorEncoder if name == "text" else StreamEncoder)(width, params)
                for name, width in widths.items()
            }
        )
        self.fusion = FUSIONS[params.fusion]()
        self.fused_width = self.fusion([torch.zeros(1, params.width)] * len(widths)).shape[-1]
        head = GatedResidual if params.name == "anchored" else Head
        self.classifier = head(self.fused_width, params.head_width, params.dropout)

    def fuse(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The fused vector f, and each stream's attention as [time, clip]."""
        missing = self.classifier.out.bias.new_zeros(batch.size, self.width)
        embeddings, attention = dict.fromkeys(self.encoders, missing), {}
        for name, states in self._states(batch).items():
            embeddings[name], attention[name] = self.encoders[name](states, batch.streams[name])
        if batch.has_text is not None:
            embeddings["text"] = self.encoders["text"](batch.text) * batch.has_text[:, None]
        return self.fusion(list(embeddings.values())), attention

    def forward(self, batch: Batch) -> Tensor:
        logits: Tensor = self.classifier(self.fuse(batch)[0])
        return logits

    def _states(self, batch: Batch) -> dict[str, Tensor]:
        pairs = [
            (bigru, steps)
            for name, steps in batch.streams.items()
            if isinstance(bigru := self.encoders[name].bigru, BiGRU)
        ]
        states = run_bigrus(pairs) if pairs else [steps.values for steps in batch.streams.values()]
        return dict(zip(batch.streams, states, strict=True))
