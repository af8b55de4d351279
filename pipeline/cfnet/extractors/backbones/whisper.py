"""Samples to timed words, with Whisper."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoProcessor, WhisperForConditionalGeneration

from ...base.params import TranscribeParams
from ...base.tables import Chunk
from .frozen import DATA_ONLY, Frozen

# Whisper's own guards against loops and invented words.
DECODING = {
    "temperature": (0.0, 0.2, 0.4),
    "compression_ratio_threshold": 1.35,
    "logprob_threshold": -1.0,
    "no_speech_threshold": 0.6,
    "condition_on_prev_tokens": False,
}
CAPTION = re.compile(r"\[.*?\]|^\W*\(.*\)\W*$|^\W*\*.*\*\W*$")  # such as [Music]


def _remembering(encode: Callable[..., Any]) -> Callable[..., Any]:
    """Keep the last window's encoding, which the language, the silence check and each retry all need."""
    last: tuple[torch.Tensor, Any] | None = None

    @wraps(encode)
    def remembered(input_features: torch.Tensor, **options: Any) -> Any:
        nonlocal last
        if (known := last) is None or not torch.equal(known[0], input_features):
            known = last = input_features, encode(input_features, **options)
        return known[1]

    return remembered


class Whisper(Frozen):
    def __init__(self, folder: Path, params: TranscribeParams, device: torch.device) -> None:
        super().__init__(WhisperForConditionalGeneration, folder, device, reduced=False)
        self.processor = AutoProcessor.from_pretrained(folder, **DATA_ONLY)
        encoder = self.model.get_encoder()
        encoder.forward = _remembering(encoder.forward)

    def transcribe(self, samples: np.ndarray, rate: int, language: str | None) -> tuple[str, list[Chunk]]:
        """Give the language of up to 30 s of sound, and its chunks, timed from the first sample."""
        inputs = self.processor(samples, sampling_rate=rate, return_attention_mask=True, return_tensors="pt")
        features, mask = inputs.input_features.to(self.device), inputs.attention_mask.to(self.device)
        options = dict(DECODING)
        torch.manual_seed(0)  # a retry at a higher temperature samples
        with self.inference():
            if getattr(self.model.generation_config, "is_multilingual", False):
                if not language:
                    language = self.processor.decode(self.model.detect_language(features)).strip("<|>")
                options |= {"language": language, "task": "transcribe"}
            output = self.model.generate(
                features, attention_mask=mask, return_timestamps=True, return_segments=True, **options
            )
        chunks = []
        for segment in output["segments"][0]:
            text = CAPTION.sub("", self.processor.decode(segment["tokens"], skip_special_tokens=True)).strip()
            if re.search(r"\w", text):
                chunks.append(Chunk(start=float(segment["start"]), end=float(segment["end"]), text=text))
        return language or "en", chunks
