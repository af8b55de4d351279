"""Words to embeddings, with a text encoder such as DistilBERT."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from ...base.batching import batches_by_length
from ...base.params import TextParams
from .frozen import DATA_ONLY, Frozen

MAX_TOKENS = 512
TOKENS_ON_A_CORE, TOKENS_ON_A_CARD = 384, 2**15  # in a batch


class TextEncoder(Frozen):
    spared_blocks = 0

    def __init__(self, folder: Path, params: TextParams, device: torch.device) -> None:
        super().__init__(AutoModel, folder, device, params.precision)
        self.layer, self.tune_layers = params.layer, params.tune_layers
        self.tokenizer = AutoTokenizer.from_pretrained(folder, **DATA_ONLY)
        positions = getattr(self.model.config, "max_position_embeddings", MAX_TOKENS)
        # RoBERTa's positions begin after its padding index.
        offset = getattr(getattr(self.model, "embeddings", None), "padding_idx", -1) + 1
        self.window = min(MAX_TOKENS, self.tokenizer.model_max_length, positions - offset)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Give each text's mean token. A long text is read in windows, and every token counts alike."""
        return np.array([np.concatenate(windows).mean(axis=0) for windows in self._states(texts, 0)])

    def states(self, texts: Sequence[str]) -> list[list[np.ndarray]]:
        """Give each text's windows, as [token, width], before the layers that are tuned."""
        return self._states(texts, self.tune_layers)

    def _states(self, texts: Sequence[str], below: int) -> list[list[np.ndarray]]:
        windows = self.tokenizer(
            list(texts),
            max_length=self.window,
            truncation=True,
            return_overflowing_tokens=True,
        )
        ids, layer, states = windows["input_ids"], self.layer - below, {}
        most = TOKENS_ON_A_CORE if self.device.type == "cpu" else TOKENS_ON_A_CARD
        for batch in batches_by_length([len(each) for each in ids], most):
            padded = self.tokenizer.pad({"input_ids": [ids[number] for number in batch]}, return_tensors="pt")
            with self.inference():
                output = self.model(
                    padded["input_ids"].to(self.device),
                    attention_mask=padded["attention_mask"].to(self.device),
                    output_hidden_states=layer != -1,
                )
            tokens = (output.last_hidden_state if layer == -1 else output.hidden_states[layer]).float().cpu()
            for number, own, mask in zip(batch, tokens, padded["attention_mask"], strict=True):
                states[number] = own[mask.bool()].numpy()
        by_text: list[list[np.ndarray]] = [[] for _ in texts]
        for number, owner in enumerate(windows["overflow_to_sample_mapping"]):
            by_text[owner].append(states[number])
        return by_text
