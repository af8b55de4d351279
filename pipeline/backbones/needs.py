"""Which models a corpus needs, fetched and checked before any long work."""

import json

from ..base.errors import UserError
from ..base.params import Params
from ..base.tables import Tables, read_media, read_transcripts
from .hub import Backbone, config_of, files_of, pin, pin_or_stand_in, write_backbone


def needed_kinds(tables: Tables) -> dict[str, bool]:
    media, transcripts = read_media(tables.media), read_transcripts(tables.supplied_transcripts)
    untranscribed = any(
        clip.has_audio and not words.text for clip, words in zip(media, transcripts, strict=True)
    )
    return {
        "audio": any(clip.has_audio for clip in media),
        "visual": any(clip.has_video for clip in media),
        "text": untranscribed or any(words.text for words in transcripts),
        "transcribe": untranscribed,
    }


def pin_backbones(tables: Tables, params: Params) -> None:
    is_sample = all(clip.synthetic for clip in read_media(tables.media) if not clip.failure)
    pinned = {}
    for kind, needed in needed_kinds(tables).items():
        asked = getattr(params, kind)
        if not needed:
            pinned[kind] = Backbone(kind, asked.model, asked.revision)
        elif kind == "audio" and is_sample and asked.stand_in:
            pinned[kind] = pin_or_stand_in(asked.model, asked.revision, asked.stand_in)
        else:
            pinned[kind] = pin(kind, asked.model, asked.revision)
    if pinned["audio"].commit:
        _check_layer(pinned["audio"], params.audio.layer)
    if pinned["transcribe"].commit and params.transcribe.language:
        _check_language(pinned["transcribe"], params.transcribe.language)
    for kind, backbone in pinned.items():
        write_backbone(tables.backbone(kind), backbone)


def _check_layer(backbone: Backbone, layer: int) -> None:
    layers = config_of(files_of(backbone)).get("num_hidden_layers")
    if isinstance(layers, int) and layer > layers:
        raise UserError(
            f"audio.layer is {layer}, but {backbone.model} has {layers}. Use 0 to {layers}, or -1."
        )


def _check_language(backbone: Backbone, language: str) -> None:
    config = files_of(backbone) / "generation_config.json"
    known = json.loads(config.read_bytes()).get("lang_to_id") if config.is_file() else None
    if f"<|{language}|>" not in (known or ["<|en|>"]):
        raise UserError(
            f"transcribe.language is {language!r}, which {backbone.model} does not know. "
            "Use a code such as en or fr, or null to detect it."
        )
