"""Words to embeddings, with a text encoder such as DistilBERT."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from ...base.params import TextParams
from .frozen import DATA_ONLY, Frozen

MAX_TOKENS = 512
BATCH = 16


class TextEncoder(Frozen):
    def __init__(self, folder: Path, params: TextParams, device: torch.device) -> None:
        super().__init__(AutoModel, folder, device, reduced=False)
        self.tokenizer = AutoTokenizer.from_pretrained(folder, **DATA_ONLY)
        positions = getattr(self.model.config, "max_position_embeddings", MAX_TOKENS)
        # RoBERTa's positions begin after its padding index.
        offset = getattr(getattr(self.model, "embeddings", None), "padding_idx", -1) + 1
        self.window = min(MAX_TOKENS, self.tokenizer.model_max_length, positions - offset)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Give each text's mean token. A long text is read in windows, and every token counts alike."""
        windows = self.tokenizer(
            list(texts),
            max_length=self.window,
            truncation=True,
            return_overflowing_tokens=True,
            padding=True,
            return_tensors="pt",
        )
        sums, counts = torch.zeros(len(texts), self.model.config.hidden_size), torch.zeros(len(texts), 1)
        columns = ("input_ids", "attention_mask", "overflow_to_sample_mapping")
        for ids, mask, owner in zip(*(windows[name].split(BATCH) for name in columns), strict=True):
            with self.inference():
                output = self.model(ids.to(self.device), attention_mask=mask.to(self.device))
            sums.index_add_(0, owner, (output.last_hidden_state.cpu() * mask[..., None]).sum(dim=1))
            counts.index_add_(0, owner, mask.sum(dim=1, keepdim=True).float())
        return np.asarray(sums / counts)
