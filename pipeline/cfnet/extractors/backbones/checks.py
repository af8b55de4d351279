"""Whether a pretrained model fits what the params ask of it, judged from its config files."""

from pathlib import Path

from ...base.errors import UserError
from ...base.languages import language_code
from .hub import config_of, has_preprocessing, has_weights, param_of
from .vocabulary import has_vocabulary

KINDS = {
    "visual": "an image encoder, such as SigLIP",
    "audio": "a waveform encoder, such as HuBERT",
    "transcribe": "a Whisper model",
    "aligner": "a speech recogniser that spells, such as facebook/wav2vec2-base-960h",
    "text": "a text encoder, such as DistilBERT",
}


def check_kind(kind: str, model: str, folder: Path) -> None:
    config = config_of(folder)
    if not (config and has_weights(folder)):
        raise UserError(
            f"{param_of(kind)}: {model} lacks config.json or weights. Save it with save_pretrained."
        )
    sees = "vision_config" in config or bool({"image_size", "patch_size", "num_channels"} & set(config))
    hears = "conv_stride" in config
    whisper = config.get("model_type") == "whisper"
    spells = hears and any(name.endswith("ForCTC") for name in config.get("architectures") or ())
    reads = not (sees or hears or whisper)
    fits = {"visual": sees, "audio": hears, "transcribe": whisper, "aligner": spells, "text": reads}
    if not fits[kind]:
        raise UserError(
            f"{param_of(kind)}: {model} is a {config.get('model_type')} model, which is the wrong kind. "
            f"Name {KINDS[kind]}."
        )
    if not has_preprocessing(kind, folder) or (kind in ("text", "transcribe") and not has_vocabulary(folder)):
        raise UserError(
            f"{param_of(kind)}: {model} lacks its preprocessor or tokenizer. Save that beside it."
        )


def check_layer(kind: str, model: str, folder: Path | None, layer: int, tuned: int = 0) -> None:
    config = config_of(folder)
    layers = config.get("num_hidden_layers", config.get("n_layers"))
    if not isinstance(layers, int):
        return
    if layer > layers:
        raise UserError(f"{kind}.layer is {layer}, but {model} has {layers}. Use 0 to {layers}, or -1.")
    if tuned > (most := layers if layer == -1 else layer):
        raise UserError(
            f"{kind}.tune_layers is {tuned}, but {model} has {most} up to {kind}.layer. Use 0 to {most}."
        )


def whisper_languages(folder: Path | None) -> dict[str, str]:
    """Give the token of each language that a Whisper model knows, by our spelling of its code."""
    config = config_of(folder, "generation_config.json")
    tokens = (config.get("is_multilingual") and config.get("lang_to_id")) or ["<|en|>"]
    return {language_code(token.strip("<|>")): token for token in tokens}


def check_languages(model: str, folder: Path | None, languages: set[str]) -> None:
    if languages and (unknown := languages - whisper_languages(folder).keys()):
        raise UserError(
            f"transcribe.model: {model} does not know the language {', '.join(sorted(unknown))}. "
            "Supply the transcripts, name another model, or mend transcribe.language or the language column."
        )
