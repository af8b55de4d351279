"""Fine-tuning the text encoder's top layers, from the cached states below them."""

import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
lazy from transformers import AutoModel

from ..base.batching import batches_by_length
from ..base.errors import UserError
from ..base.provenance import Extraction
from ..extractors.backbones.hub import files_of
lazy from ..extractors.backbones.frozen import DATA_ONLY

TOKENS_AT_ONCE = 1024


class TunedLayers(nn.Module):
    """Maps texts, each as its windows' states, to the mean of their tokens after these layers."""

    def __init__(self, layers: nn.ModuleList, width: int) -> None:
        super().__init__()
        self.layers, self.width = layers, width

    def forward(self, texts: list[list[np.ndarray]]) -> Tensor:
        device = next(self.parameters()).device
        windows = [window for text in texts for window in text]
        owners = torch.tensor([number for number, text in enumerate(texts) for _ in text], device=device)
        sums = torch.zeros(len(texts), self.width, device=device)
        for batch in batches_by_length(list(map(len, windows)), TOKENS_AT_ONCE):
            own = [torch.tensor(windows[number], device=device) for number in batch]
            states = nn.utils.rnn.pad_sequence(own, batch_first=True)
            real = nn.utils.rnn.pad_sequence([each.new_ones(len(each)) for each in own], batch_first=True)
            mask = (1 - real[:, None, None]) * torch.finfo(states.dtype).min
            for layer in self.layers:
                states = layer(states, mask)
            sums = sums.index_add(0, owners[batch], (states * real[..., None]).sum(dim=1))
        return sums / sums.new_tensor([[max(1, sum(map(len, text)))] for text in texts])


@dataclass(frozen=True)
class Tuning:
    """Which layers are tuned: `count` of them, up to the one whose output is used."""

    folder: Path
    layer: int
    count: int

    @classmethod
    def of(cls, extraction: Extraction, widths: dict[str, int]) -> Tuning | None:
        params = extraction.text
        folder = params.tune_layers and "text" in widths and files_of(extraction.backbones["text"])
        return cls(folder, params.layer, params.tune_layers) if folder else None

    def pretrained(self) -> TunedLayers:
        return copy.deepcopy(_pretrained(self))


@cache
def _pretrained(tuning: Tuning) -> TunedLayers:
    """Take the layers out of their model, and make sure that they do there what they did in it."""
    with torch.random.fork_rng(devices=[]):  # or a process's first network would have other weights
        model = AutoModel.from_pretrained(tuning.folder, dtype=torch.float32, **DATA_ONLY).eval()
    depth = model.config.num_hidden_layers
    top = depth if tuning.layer == -1 else tuning.layer
    stacks = (each for each in model.modules() if isinstance(each, nn.ModuleList) and len(each) == depth)
    tuned = TunedLayers(next(stacks, nn.ModuleList())[top - tuning.count : top], model.config.hidden_size)
    with torch.no_grad():
        states = model(torch.arange(4, 12)[None], output_hidden_states=True).hidden_states
        try:
            ours = tuned([[states[top - tuning.count][0].numpy()]])
        except TypeError, ValueError, RuntimeError, StopIteration:
            ours = None
    if ours is None or not torch.allclose(ours, states[top].mean(dim=1), atol=1e-3):
        raise UserError(
            f"text.tune_layers: the layers of a {model.config.model_type} model do not run by themselves. "
            "Set it to 0, or set text.model to a BERT, DistilBERT or RoBERTa."
        )
    return tuned
