"""Whether a pretrained model fits what the params ask of it, judged from its config files."""

from pathlib import Path

from ...base.errors import UserError
from .hub import config_of, has_preprocessing, has_weights

KINDS = {
    "visual": "an image encoder, such as SigLIP",
    "audio": "a waveform encoder, such as HuBERT",
    "transcribe": "a Whisper model",
    "text": "a text encoder, such as DistilBERT",
}


def check_kind(kind: str, model: str, folder: Path) -> None:
    config = config_of(folder)
    if not (config and has_weights(folder)):
        raise UserError(f"{kind}.model: {model} lacks config.json or weights. Save it with save_pretrained.")
    sees = "vision_config" in config or bool({"image_size", "patch_size", "num_channels"} & set(config))
    hears = "conv_stride" in config
    whisper = config.get("model_type") == "whisper"
    fits = {"visual": sees, "audio": hears, "transcribe": whisper, "text": not (sees or hears or whisper)}
    if not fits[kind]:
        raise UserError(
            f"{kind}.model: {model} is a {config.get('model_type')} model, which is the wrong kind. "
            f"Name {KINDS[kind]}."
        )
    if not has_preprocessing(kind, folder):
        raise UserError(f"{kind}.model: {model} lacks its preprocessor or tokenizer. Save that beside it.")


def check_layer(model: str, folder: Path | None, layer: int) -> None:
    layers = config_of(folder).get("num_hidden_layers")
    if isinstance(layers, int) and layer > layers:
        raise UserError(f"audio.layer is {layer}, but {model} has {layers}. Use 0 to {layers}, or -1.")


def check_language(model: str, folder: Path | None, language: str) -> None:
    known = config_of(folder, "generation_config.json").get("lang_to_id") or ["<|en|>"]
    if f"<|{language}|>" not in known:
        raise UserError(
            f"transcribe.language is {language!r}, which {model} does not know. "
            "Use a code such as en or fr, or null to detect it."
        )
