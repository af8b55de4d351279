"""Silero's voice activity detector, from the weights in its package, on all of a sound's frames at once.

The package's own loader needs TorchScript, which torch no longer has.
"""

from importlib import metadata

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

WEIGHTS = "silero_vad/data/silero_vad_16k.safetensors"
FRAME_SAMPLES, CONTEXT_SAMPLES = 512, 64
HOP_SAMPLES, WIDTH = 128, 128
STRIDES = {"conv1": 1, "conv2": 2, "conv3": 2, "conv4": 1}


class Silero:
    def __init__(self) -> None:
        self.weights = load_file(str(metadata.distribution("silero-vad").locate_file(WEIGHTS)))
        self.lstm = nn.LSTM(WIDTH, WIDTH, device="meta")
        own = {name: self.weights[f"lstm_cell.{name.removesuffix('_l0')}"] for name in self.lstm.state_dict()}
        self.lstm.load_state_dict(own, assign=True)

    @torch.inference_mode()
    def probabilities(self, samples: Tensor) -> Tensor:
        """Give the probability of speech in each frame of a sound at 16 kHz."""
        padded = nn.functional.pad(samples, (CONTEXT_SAMPLES, -len(samples) % FRAME_SAMPLES))
        frames = padded.unfold(0, CONTEXT_SAMPLES + FRAME_SAMPLES, FRAME_SAMPLES)[:, None]
        frames = nn.functional.pad(frames, (0, CONTEXT_SAMPLES), mode="reflect")
        spectrum = nn.functional.conv1d(frames, self.weights["stft_conv.weight"], stride=HOP_SAMPLES)
        features = torch.hypot(*spectrum.chunk(2, dim=1))
        for name, stride in STRIDES.items():
            features = self._convolved(features, name, stride).relu()
        states, _ = self.lstm(features[..., 0])
        return self._convolved(states.relu()[..., None], "final_conv").sigmoid().flatten()

    def _convolved(self, features: Tensor, name: str, stride: int = 1) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return nn.functional.conv1d(features, weight, bias, stride, padding=weight.shape[-1] // 2)
