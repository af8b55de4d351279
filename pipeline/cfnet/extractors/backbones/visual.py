"""Face crops to embeddings, with an image encoder such as SigLIP2."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

from ...base.params import VisualParams
from .frozen import DATA_ONLY, Frozen
from .hub import config_of
from .pooling import ProbeAttention

# Two-tower checkpoints load as their vision tower alone. SigLIP2 at a fixed size is a "siglip".
VISION_TOWERS = {"siglip": "SiglipVisionModel", "siglip2": "Siglip2VisionModel", "clip": "CLIPVisionModel"}


class VisualEncoder(Frozen):
    def __init__(self, folder: Path, params: VisualParams, device: torch.device) -> None:
        tower = VISION_TOWERS.get(config_of(folder)["model_type"], "AutoModel")
        super().__init__(getattr(transformers, tower), folder, device, params.precision)
        self.processor = transformers.AutoImageProcessor.from_pretrained(folder, **DATA_ONLY)

    def adapt(self) -> None:
        if self.model.config.model_type == "siglip_vision_model":
            # The patches come transposed, and every sum with them would stay so.
            self.model.embeddings.register_forward_hook(lambda _, __, tokens: tokens.contiguous())
            if hasattr(self.model, "head"):
                self.model.head.attention = ProbeAttention(self.model.head)

    def embed(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """Embed uint8 RGB crops: with the model's own pooling, or else as the mean token."""
        pixels = torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2)
        # The processor then works on the GPU, which is sent a quarter of the bytes.
        pixels = pixels.to(self.device) if self.device.type == "cuda" else pixels
        inputs = self.processor(images=pixels, return_tensors="pt").to(self.device)
        with self.inference():
            output = self.model(**inputs)
        pooled = None if self.untrained_pooler else output.get("pooler_output")
        if pooled is None:
            pooled = output.last_hidden_state.mean(dim=1)
        return np.asarray(pooled.flatten(1).float().cpu())
