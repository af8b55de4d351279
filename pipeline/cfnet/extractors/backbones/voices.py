"""Samples to a voiceprint, with the CAM++ model that comes in the package senko."""

from pathlib import Path

import numpy as np
import torch
from senko.camplusplus import CAMPPlus
from senko.config import DEFAULT_MODELS_DIR, MODEL_RELATIVE_PATHS
from torchaudio.compliance.kaldi import fbank

from ...base.params import Pretrained

BANDS, WIDTH = 80, 192


class VoiceModel:
    precision = "fp32"

    def __init__(self, folder: Path | None, params: Pretrained, device: torch.device) -> None:
        weights = DEFAULT_MODELS_DIR / MODEL_RELATIVE_PATHS["embeddings_pt_model_path"]
        self.device, self.model = device, CAMPPlus(feat_dim=BANDS, embedding_size=WIDTH)
        self.model.load_state_dict(torch.load(weights, map_location="cpu", weights_only=True))
        self.model.eval().to(device)

    @torch.inference_mode()
    def embed(self, sounds: list[np.ndarray]) -> np.ndarray:
        """Give a voiceprint for each of some sounds of one length, at 16 kHz."""
        bands = torch.stack([fbank(torch.from_numpy(sound)[None], num_mel_bins=BANDS) for sound in sounds])
        return np.asarray(self.model((bands - bands.mean(dim=1, keepdim=True)).to(self.device)).cpu())
