"""Samples to a language and timed words, with Whisper."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream
from transformers import AutoFeatureExtractor, AutoTokenizer, WhisperForConditionalGeneration

from ...base.params import TranscribeParams
from ...base.words import Chunk, has_letters, split_words
from ...media.decode import SAMPLE_RATE
from .checks import whisper_languages
from .frozen import DATA_ONLY, Frozen
from .precision import fast_linear
from .token_times import FRAME_SECONDS, token_starts
from .whisper_steps import Sounds, Steps

# Whisper's own rule: no words where it finds no speech, and is unsure of those that it wrote.
NO_SPEECH, UNSURE = 0.6, -1.0  # a probability, and a mean log probability
TOKENS_PER_SECOND = 40  # more than any script needs, so only a loop is cut off
TAIL_SECONDS = 0.2  # of a full stop's time, which holds the end of its word and then the pause
CAPTION = re.compile(r"\[.*?\]|^\W*\(.*\)\W*$|^\W*\*.*\*\W*$")  # such as [Music]


@dataclass
class Draft:
    """What has been written so far for one sound."""

    seconds: float
    most: int
    no_speech: float
    tokens: list[int] = field(default_factory=list)
    weights: list[np.ndarray] = field(default_factory=list)  # of the alignment heads, as each token is read
    log_probability: float = 0.0
    ended: bool = False

    @property
    def is_silence(self) -> bool:
        return self.no_speech > NO_SPEECH and self.log_probability / (len(self.tokens) + 1) < UNSURE


class Whisper(Frozen):
    def __init__(self, folder: Path, params: TranscribeParams, device: torch.device) -> None:
        super().__init__(WhisperForConditionalGeneration, folder, device, params.precision)
        self.extractor = AutoFeatureExtractor.from_pretrained(folder, **DATA_ONLY)
        self.tokenizer: Tokenizer = AutoTokenizer.from_pretrained(folder, **DATA_ONLY).backend_tokenizer
        self.tokens_of_languages = whisper_languages(folder)
        config, self.generation = self.model.config, self.model.generation_config
        self.multilingual = len(self.tokens_of_languages) > 1
        self.end = self.tokenizer.token_to_id("<|endoftext|>")  # all from here on are signals
        upper_half = range(config.decoder_layers // 2, config.decoder_layers)
        self.alignment_heads = getattr(self.generation, "alignment_heads", None) or [
            [layer, head] for layer in upper_half for head in range(config.decoder_attention_heads)
        ]
        self.barred = torch.zeros(2, config.vocab_size, device=device)  # as the first token, and later
        self.barred[0, self.generation.begin_suppress_tokens or []] = -torch.inf
        self.barred[:, self.generation.suppress_tokens or []] = -torch.inf
        self.barred[:, self.end + 1 :] = -torch.inf

    def adapt(self) -> None:
        # The sound comes transposed, and every sum with it would stay so.
        first = self.model.get_encoder().layers[0]
        first.register_forward_pre_hook(lambda _, given: (given[0].contiguous(), *given[1:]))
        if self.precision == "int8":  # each step reads all of it
            self.model.proj_out = fast_linear(self.model.proj_out, True, torch.float32)

    def listen(self, sounds: list[np.ndarray]) -> Sounds:
        """Encode sounds of up to 30 s."""
        features = self.extractor(sounds, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        dtype = torch.float32 if self.precision == "fp32" else torch.bfloat16
        batches = features.to(self.device).split(1 if self.device.type == "cpu" else len(sounds))
        with self.inference():
            encoded = torch.cat([self.model.get_encoder()(batch).last_hidden_state for batch in batches])
            return Sounds.of(
                self.model.get_decoder(), encoded, [len(each) / SAMPLE_RATE for each in sounds], dtype
            )

    def languages(self, sounds: Sounds) -> list[dict[str, float]]:
        """Give the log probability of each language. A model for English alone has no opinion."""
        if not self.multilingual:
            return [{} for _ in sounds.seconds]
        numbers = [self.generation.lang_to_id[token] for token in self.tokens_of_languages.values()]
        with self.inference():
            found = self._started(sounds)[1][:, numbers].log_softmax(dim=1).tolist()
        return [dict(zip(self.tokens_of_languages, each, strict=True)) for each in found]

    def transcribe(self, sounds: Sounds, languages: list[str]) -> list[tuple[list[Chunk], bool]]:
        """Give each sound's words, timed from its first sample, and whether Whisper came to an end."""
        with self.inference():
            drafts = self._greedy(sounds, languages)
        return [(self._timed(draft), draft.ended) for draft in drafts]

    def _started(self, sounds: Sounds) -> tuple[Steps, torch.Tensor]:
        steps = Steps(self.model, sounds, self.alignment_heads)
        start = torch.full([len(sounds.seconds)], self.generation.decoder_start_token_id, device=self.device)
        return steps, steps.read(start)[0]

    def _prompt(self, language: str) -> list[int]:
        if not self.multilingual:
            return [self.generation.no_timestamps_token_id]
        asked = self.generation.lang_to_id[self.tokens_of_languages[language]]
        return [asked, self.generation.task_to_id["transcribe"], self.generation.no_timestamps_token_id]

    def _greedy(self, sounds: Sounds, languages: list[str]) -> list[Draft]:
        steps, logits = self._started(sounds)
        no_speech = logits.softmax(dim=1)[:, self.generation.no_timestamps_token_id - 1].tolist()
        room = self.model.config.max_target_positions - 8
        going = drafts = [
            Draft(seconds, min(room, round(TOKENS_PER_SECOND * (1 + seconds))), chance)
            for seconds, chance in zip(sounds.seconds, no_speech, strict=True)
        ]
        for tokens in torch.tensor([self._prompt(each) for each in languages], device=self.device).T:
            logits, _ = steps.read(tokens)
        while True:
            scores, tokens = (logits + self.barred[1 if going[0].tokens else 0]).log_softmax(dim=1).max(dim=1)
            for draft, token, score in zip(going, tokens.tolist(), scores.tolist(), strict=True):
                draft.log_probability += score
                draft.ended = token == self.end
            rows = [
                row for row, draft in enumerate(going) if not draft.ended and len(draft.tokens) < draft.most
            ]
            if not rows:
                return drafts
            if len(rows) < len(going):
                steps.keep(rows)
                going, tokens = [going[row] for row in rows], tokens[rows]
            logits, weights = steps.read(tokens)
            for draft, token, own in zip(going, tokens.tolist(), weights.cpu().numpy(), strict=True):
                draft.tokens.append(token)
                draft.weights.append(own[:, : math.ceil(draft.seconds / FRAME_SECONDS)])

    def _timed(self, draft: Draft) -> list[Chunk]:
        if not draft.tokens or draft.is_silence:
            return []
        ends = token_starts(np.array(draft.weights)).tolist()  # as it reads a token, it looks at the next
        if len(ends) > 1:
            ends[0] = max(0.0, ends[1] - TAIL_SECONDS)  # the alignment always starts at 0, and so misses it
        return self._words(draft.tokens, ends)

    def _words(self, tokens: list[int], ends: list[float]) -> list[Chunk]:
        """Gather tokens into words. Each token lasts from the end of the one before."""
        stream, text, spans, start = DecodeStream(skip_special_tokens=True), "", [], 0.0
        for token, end in zip(tokens, ends, strict=True):
            if piece := stream.step(self.tokenizer, token):  # a letter may take several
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
