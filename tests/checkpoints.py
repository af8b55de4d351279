"""Tiny randomly initialised checkpoints, each of another width."""

import json
import string

import torch
import transformers as tf
from tokenizers import Tokenizer, models, pre_tokenizers, processors

SHAPE = {"num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
SOUND = SHAPE | {"conv_dim": [16] * 7, "num_conv_pos_embeddings": 16, "num_conv_pos_embedding_groups": 2}
WIDTHS = {"siglip": 16, "dinov2": 20, "hubert": 24, "wavlm": 28, "distilbert": 12, "roberta": 32}


def letter_tokenizer():
    vocabulary = {token: n for n, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", *string.printable])}
    tokenizer = Tokenizer(models.BPE(vocabulary, [], unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    return tf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>")


def make_checkpoints(folder):
    torch.manual_seed(0)
    square = {"height": 32, "width": 32}
    sight = SHAPE | {"image_size": 32, "patch_size": 8}
    towers = tf.SiglipConfig(
        vision_config=sight | {"hidden_size": 16}, text_config=SHAPE | {"hidden_size": 16, "vocab_size": 8}
    )
    words = tf.DistilBertConfig(vocab_size=110, dim=12, n_layers=1, n_heads=2, hidden_dim=16)
    roberta = tf.RobertaConfig(vocab_size=110, hidden_size=32, max_position_embeddings=66, **SHAPE)
    parts = {
        "siglip": (tf.SiglipModel(towers), tf.SiglipImageProcessor(size=square)),
        "dinov2": (
            tf.Dinov2Model(tf.Dinov2Config(hidden_size=20, **sight)),
            tf.BitImageProcessor(size={"shortest_edge": 36}, crop_size=square),
        ),
        "hubert": (tf.HubertModel(tf.HubertConfig(hidden_size=24, **SOUND)), tf.Wav2Vec2FeatureExtractor()),
        "wavlm": (tf.WavLMModel(tf.WavLMConfig(hidden_size=28, **SOUND)), tf.Wav2Vec2FeatureExtractor()),
        "distilbert": (tf.DistilBertModel(words), letter_tokenizer()),
        "roberta": (tf.RobertaForMaskedLM(roberta), letter_tokenizer()),
    }
    for name, pair in parts.items():
        for part in pair:
            part.save_pretrained(folder / name)
    return folder


def make_whisper(folder, **shape):
    """A Whisper that writes random letters, in English or Spanish."""
    signals = "endoftext startoftranscript en es transcribe nospeech notimestamps".split()
    letters = ["\u0120", *string.ascii_lowercase]  # the first is a space
    tokens = {token: n for n, token in enumerate(letters + [f"<|{name}|>" for name in signals])}
    end, start = tokens["<|endoftext|>"], tokens["<|startoftranscript|>"]
    numbers = {"bos_token_id": end, "eos_token_id": end, "pad_token_id": end, "decoder_start_token_id": start}
    torch.manual_seed(0)
    model = tf.WhisperForConditionalGeneration(
        tf.WhisperConfig(vocab_size=len(tokens), begin_suppress_tokens=[end], **numbers, **shape)
    )
    model.generation_config = tf.GenerationConfig(
        is_multilingual=True,
        lang_to_id={token: tokens[token] for token in ("<|en|>", "<|es|>")},
        task_to_id={"transcribe": tokens["<|transcribe|>"]},
        no_timestamps_token_id=tokens["<|notimestamps|>"],
        **numbers,
    )
    for part in (model, tf.WhisperTokenizer(tokens, []), tf.WhisperFeatureExtractor()):
        part.save_pretrained(folder)
    return folder


def make_aligner(folder):
    folder.mkdir()
    tokens = ["<pad>", "<s>", "</s>", "<unk>", "|", *string.ascii_uppercase]
    (folder / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    torch.manual_seed(0)
    model = tf.Wav2Vec2ForCTC(tf.Wav2Vec2Config(vocab_size=len(tokens), hidden_size=24, **SOUND))
    for part in (model, tf.Wav2Vec2CTCTokenizer(folder / "vocab.json"), tf.Wav2Vec2FeatureExtractor()):
        part.save_pretrained(folder)
    return folder
