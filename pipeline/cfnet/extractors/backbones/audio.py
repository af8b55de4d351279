"""Samples to embeddings, with an encoder of the wav2vec 2.0 family such as HuBERT or WavLM."""

import math
from pathlib import Path

import numpy as np
import torch
from transformers import AutoFeatureExtractor, AutoModel

from ...base.params import AudioParams
from .frozen import DATA_ONLY, Frozen


class AudioEncoder(Frozen):
    def __init__(self, folder: Path, params: AudioParams, device: torch.device) -> None:
        self.layer = params.layer
        super().__init__(AutoModel, folder, device, params.precision)
        self.extractor = AutoFeatureExtractor.from_pretrained(folder, **DATA_ONLY)
        strides, kernels = self.model.config.conv_stride, self.model.config.conv_kernel
        self.stride = math.prod(strides)
        self.field = 1 + sum((kernel - 1) * math.prod(strides[:n]) for n, kernel in enumerate(kernels))

    def adapt(self) -> None:
        if self.layer >= 0:
            # One more is kept, because some encoders normalise the output of their last layer.
            self.model.encoder.layers = self.model.encoder.layers[: self.layer + 1]

    def embed(self, samples: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
        """Give the seconds from the first sample to the middle of each step, and the steps' embeddings."""
        offsets, steps = self.embed_alike([samples], rate)
        return offsets, steps[0]

    def embed_alike(self, sounds: list[np.ndarray], rate: int) -> tuple[np.ndarray, np.ndarray]:
        """Embed sounds of one length together. The encoder's group norm would let padding change them."""
        if len(sounds[0]) < self.field:
            return np.empty(0), np.empty((len(sounds), 0, self.model.config.hidden_size), np.float32)
        values = self.extractor(sounds, sampling_rate=rate, return_tensors="pt").input_values
        with self.inference():
            output = self.model(values.to(self.device), output_hidden_states=self.layer >= 0)
        steps = output.hidden_states[self.layer] if self.layer >= 0 else output.last_hidden_state
        offsets = (np.arange(steps.shape[1]) * self.stride + self.field / 2) / rate
        return offsets, np.asarray(steps.float().cpu())
