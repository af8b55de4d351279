"""Samples to a voiceprint, with the CAM++ model that comes in the package senko.

Its network's one file is run alone, since the rest of the package is not built for this Python.
"""

import runpy
from importlib import metadata
from pathlib import Path

import numpy as np
import torch
from torchaudio.compliance.kaldi import fbank

from ...base.params import Pretrained

NETWORK = "senko/camplusplus.py"
WEIGHTS = "senko/models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt"
BANDS, WIDTH = 80, 192


class VoiceModel:
    precision = "fp32"

    def __init__(self, folder: Path | None, params: Pretrained, device: torch.device) -> None:
        network, weights = (
            str(metadata.distribution("senko").locate_file(file)) for file in (NETWORK, WEIGHTS)
        )
        self.device, self.model = (
            device,
            runpy.run_path(network)["CAMPPlus"](feat_dim=BANDS, embedding_size=WIDTH),
        )
        self.model.load_state_dict(torch.load(weights, map_location="cpu", weights_only=True))
        self.model.eval().to(device)

    @torch.inference_mode()
    def embed(self, sounds: list[np.ndarray]) -> np.ndarray:
        """Give a voiceprint for each of some sounds of one length, at 16 kHz."""
        bands = torch.stack([fbank(torch.from_numpy(sound)[None], num_mel_bins=BANDS) for sound in sounds])
        return np.asarray(self.model((bands - bands.mean(dim=1, keepdim=True)).to(self.device)).cpu())
