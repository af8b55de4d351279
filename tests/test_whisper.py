"""Our pass over Whisper's decoder, against transformers' own."""

import numpy as np
import pytest
import torch
import transformers as tf
from hypothesis import given
from hypothesis import strategies as st
from transformers.models.whisper.generation_whisper import _dynamic_time_warping

from cfnet.base.provenance import Backbone
from cfnet.extractors.backbones.hub import files_of
from cfnet.extractors.backbones.pinning import pin
from cfnet.extractors.backbones.token_times import first_frames, token_starts
from cfnet.extractors.backbones.whisper import Whisper
from cfnet.media.decode import SAMPLE_RATE

from .corpora import params_with
from .recordings import sound_of, spoken


@given(tokens=st.integers(1, 12), frames=st.integers(1, 30), seed=st.integers(0, 99))
def test_time_is_warped_as_transformers_warps_it(tokens, frames, seed):
    costs = np.random.default_rng(seed).normal(size=(tokens, frames))
    rows, columns = _dynamic_time_warping(costs)
    assert first_frames(costs).tolist() == columns[np.diff(rows, prepend=-1) > 0].tolist()


def test_a_batch_gives_the_tokens_and_times_that_transformers_gives_each_sound(real):
    folder = files_of(pin(Backbone("transcribe", "openai/whisper-tiny", "main")))
    whisper = Whisper(folder, params_with(transcribe__precision="fp32").transcribe, torch.device("cpu"))
    sounds = [sound_of(real / "talking/bbaf2n.mpg"), sound_of(real / "awkward/portrait-spanish.mp4")[:64_000]]
    sounds.append(spoken("01_exercise"))
    listened, languages = whisper.listen(sounds), ["en", "es", "en"]
    assert [max(each, key=each.get) for each in whisper.languages(listened)] == languages
    with whisper.inference():
        drafts = whisper._greedy(listened, languages)
    plain, processor = (
        tf.WhisperForConditionalGeneration.from_pretrained(folder),
        tf.AutoProcessor.from_pretrained(folder),
    )
    for sound, language, draft in zip(sounds, languages, drafts, strict=True):
        inputs = processor(sound, sampling_rate=SAMPLE_RATE, return_attention_mask=True, return_tensors="pt")
        expected = plain.generate(
            **inputs, language=language, task="transcribe", return_token_timestamps=True
        )
        is_text = expected["sequences"][0] < whisper.end
        assert draft.tokens == expected["sequences"][0][is_text].tolist()
        times = expected["token_timestamps"][0][is_text].tolist()
        assert token_starts(np.array(draft.weights))[:-1] == pytest.approx(times[:-1], abs=0.05)
