"""Samples to a language and timed words, with Whisper."""

import copy
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers.decoders import DecodeStream
from transformers import AutoProcessor, WhisperForConditionalGeneration

from ...base.params import TranscribeParams
from ...base.words import Chunk, has_letters, split_words
from .checks import whisper_languages
from .frozen import DATA_ONLY, Frozen

# Greedy, and silent where Whisper itself finds no speech and is unsure of its words.
DECODING = {"temperature": 0.0, "logprob_threshold": -1.0, "no_speech_threshold": 0.6, "task": "transcribe"}
TOKENS_PER_SECOND = 40  # more than any script needs, so only a loop is cut off
TAIL_SECONDS = 0.2  # of a full stop's time, which holds the end of its word and then the pause
CAPTION = re.compile(r"\[.*?\]|^\W*\(.*\)\W*$|^\W*\*.*\*\W*$")  # such as [Music]


def _remembering(encode: Callable[..., Any]) -> Callable[..., Any]:
    """Keep the last encoding, which the language, the silence check and the words all need."""
    last: tuple[torch.Tensor, Any] | None = None

    @wraps(encode)
    def remembered(input_features: torch.Tensor, **options: Any) -> Any:
        nonlocal last
        if (known := last) is None or not torch.equal(known[0], input_features):
            known = last = input_features, encode(input_features, **options | {"output_attentions": False})
        return known[1]

    return remembered


class Whisper(Frozen):
    """Both methods take up to 30 s of sound."""

    def __init__(self, folder: Path, params: TranscribeParams, device: torch.device) -> None:
        super().__init__(WhisperForConditionalGeneration, folder, device, reduced=False)
        self.processor = AutoProcessor.from_pretrained(folder, **DATA_ONLY)
        self.tokens_of_languages = whisper_languages(folder)
        config, self.generation = self.model.config, self.model.generation_config
        self.multilingual = len(self.tokens_of_languages) > 1
        if not getattr(self.generation, "alignment_heads", None):  # then the upper half of them will do
            layers, heads = (
                range(config.decoder_layers // 2, config.decoder_layers),
                config.decoder_attention_heads,
            )
            self.generation.alignment_heads = [[layer, head] for layer in layers for head in range(heads)]
        encoder = self.model.get_encoder()
        encoder.forward = _remembering(encoder.forward)
        # Word times make transformers switch the config to its slow attention, which only the decoder needs.
        own = copy.deepcopy(config)
        for module in encoder.modules():
            if hasattr(module, "config"):
                module.config = own

    def languages(self, samples: np.ndarray, rate: int) -> dict[str, float]:
        """Give the log probability of each language. A model for English alone has no opinion."""
        if not self.multilingual:
            return {}
        start = torch.tensor([[self.generation.decoder_start_token_id]], device=self.device)
        numbers = [self.generation.lang_to_id[token] for token in self.tokens_of_languages.values()]
        with self.inference():
            logits = self.model(self._inputs(samples, rate).input_features, decoder_input_ids=start).logits
        return dict(zip(self.tokens_of_languages, logits[0, 0, numbers].log_softmax(0).tolist(), strict=True))

    def transcribe(self, samples: np.ndarray, rate: int, language: str) -> tuple[list[Chunk], bool]:
        """Give the words, timed from the first sample, and whether Whisper came to an end."""
        options = DECODING | {"language": self.tokens_of_languages[language]}
        if not self.multilingual:
            del options["language"], options["task"]
        most = min(
            self.model.config.max_target_positions - 8, round(TOKENS_PER_SECOND * (1 + len(samples) / rate))
        )
        with self.inference():
            output = self.model.generate(
                **self._inputs(samples, rate), return_token_timestamps=True, max_new_tokens=most, **options
            )
        is_text = output["sequences"][0].cpu() < self.processor.tokenizer.eos_token_id  # the rest are signals
        tokens, ends = (output[name][0].cpu()[is_text].tolist() for name in ("sequences", "token_timestamps"))
        if len(ends) > 1:
            ends[0] = max(0.0, ends[1] - TAIL_SECONDS)  # the alignment always starts at 0, and so misses it
        return self._words(tokens, ends), len(tokens) < most - 1

    def _inputs(self, samples: np.ndarray, rate: int) -> Any:
        inputs = self.processor(samples, sampling_rate=rate, return_attention_mask=True, return_tensors="pt")
        return inputs.to(self.device)

    def _words(self, tokens: list[int], ends: list[float]) -> list[Chunk]:
        """Gather tokens into words. Each token lasts from the end of the one before."""
        tokenizer = self.processor.tokenizer.backend_tokenizer
        stream, text, spans, start = DecodeStream(skip_special_tokens=True), "", [], 0.0
        for token, end in zip(tokens, ends, strict=True):
            if piece := stream.step(tokenizer, token):  # a letter may take several
                text += piece
                spans += [(start, end)] * len(piece)
                start = end
        text = CAPTION.sub(lambda found: " " * len(found[0]), text)
        words, place = [], 0
        for word in filter(has_letters, split_words(text)):
            own = []
            for letter in "".join(word.split()):
                place = text.index(letter, place) + 1
                own.append((letter.isalnum(), *spans[place - 1]))
            spoken = [span for is_letter, *span in own if is_letter]
            end = min(own[-1][2], spoken[-1][1] + TAIL_SECONDS)
            words.append(Chunk(start=spoken[0][0], end=end, text=word))
        return words
