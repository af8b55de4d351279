"""Words to embeddings, with a text encoder such as DistilBERT."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from ...base.params import TextParams
from .frozen import DATA_ONLY, Frozen

MAX_TOKENS = 512
TOKENS_ON_A_CORE, TOKENS_ON_A_CARD = 384, 2**15  # in a batch


class TextEncoder(Frozen):
    def __init__(self, folder: Path, params: TextParams, device: torch.device) -> None:
        super().__init__(AutoModel, folder, device, params.precision)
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
        )
        ids, owners = windows["input_ids"], torch.tensor(windows["overflow_to_sample_mapping"])
        sums, counts = torch.zeros(len(texts), self.model.config.hidden_size), torch.zeros(len(texts), 1)
        for batch in self._batches([len(each) for each in ids]):
            padded = self.tokenizer.pad({"input_ids": [ids[number] for number in batch]}, return_tensors="pt")
            mask = padded["attention_mask"].to(self.device)
            with self.inference():
                tokens = self.model(
                    padded["input_ids"].to(self.device), attention_mask=mask
                ).last_hidden_state
            sums.index_add_(0, owners[batch], (tokens.float() * mask[..., None]).sum(dim=1).cpu())
            counts.index_add_(0, owners[batch], mask.sum(dim=1, keepdim=True).float().cpu())
        return np.asarray(sums / counts)

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Put windows of like length together, so that little is padding."""
        most = TOKENS_ON_A_CORE if self.device.type == "cpu" else TOKENS_ON_A_CARD
        longest_first = sorted(range(len(lengths)), key=lambda number: -lengths[number])
        while longest_first:
            count = max(1, most // lengths[longest_first[0]])
            yield longest_first[:count]
            del longest_first[:count]
