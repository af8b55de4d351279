"""Samples to the likelihood of each letter at each moment, with a CTC model such as wav2vec 2.0's."""

import unicodedata
from pathlib import Path

import numpy as np
import torch
from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer

from ...base.params import TranscribeParams
from ...base.words import bare
from .frozen import DATA_ONLY, Frozen

LEAST_SAMPLES = 1600


class LetterModel(Frozen):
    def __init__(self, folder: Path, params: TranscribeParams, device: torch.device) -> None:
        super().__init__(AutoModelForCTC, folder, device, "fp32")  # bf16 moves unclear words
        self.extractor = AutoFeatureExtractor.from_pretrained(folder, **DATA_ONLY)
        tokenizer = AutoTokenizer.from_pretrained(folder, **DATA_ONLY)
        self.blank, self.space = tokenizer.pad_token_id, tokenizer.word_delimiter_token_id
        vocabulary = tokenizer.get_vocab()
        self.letters = {
            each.lower(): n for each, n in vocabulary.items() if len(each) == 1 and each.isalpha()
        }

    def spell(self, word: str) -> list[int]:
        """Give a word's letters, without accents where the model has none. A number has no letters."""
        typed = unicodedata.normalize("NFC", word.lower())
        letters = "".join(letter if letter in self.letters else bare(letter) for letter in typed)
        return [self.letters[letter] for letter in letters if letter in self.letters]

    def listen(self, samples: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
        """Give the seconds from the first sample to each step, and the steps' log probabilities."""
        padded = np.pad(samples, (0, max(0, LEAST_SAMPLES - len(samples))))
        values = self.extractor(padded, sampling_rate=rate, return_tensors="pt").input_values
        with self.inference():
            logits = self.model(values.to(self.device)).logits[0]
        seconds = np.arange(len(logits)) * self.model.config.inputs_to_logits_ratio / rate
        return seconds, np.asarray(logits.float().log_softmax(dim=1).cpu())
