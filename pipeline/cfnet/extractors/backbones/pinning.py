"""Pinning the models that a corpus needs to an exact commit or digest, before any long work."""

from dataclasses import dataclass, replace
from pathlib import Path

from ...base.errors import UserError, say
from ...base.files import digest_of, file_digest, write_json, write_text
from ...base.folders import private_name
from ...base.machine import cache_folder
from ...base.params import NO_MODEL, AudioParams, ExtractionParams, Pretrained, TextParams, TranscribeParams
from ...base.paths import run_folder
from ...base.plugins import find_part
from ...base.provenance import Backbone, write_backbone
from ...base.tables import Tables, read_media, read_spoken_clips
from ..languages import settle_languages
from ..lexicon import ADDED, read_word_lists
from .checks import check_kind, check_languages, check_layer
from .hub import Unavailable, at_hand, download, files_of, own_folder
from .vocabulary import languages_read, require_readable


@dataclass(frozen=True)
class Needs:
    """What a manifest's clips need, as far as their supplied words tell."""

    kinds: dict[str, bool]
    aligners: set[str]  # languages
    given_to_whisper: set[str]
    supplied: list[str]  # the language of each supplied transcript
    with_words: int  # how many clips have words, or may have


def needs_of(tables: Tables, params: TranscribeParams) -> Needs:
    clips = read_spoken_clips(tables.media, tables.supplied_transcripts)
    languages = settle_languages(tables, params.language, heard={})
    untranscribed = [words for clip, words in clips if clip.has_audio and not words.text]
    supplied = [clip for clip, words in clips if words.text]
    timed = {languages[clip.clip_id] for clip in supplied if clip.has_audio and params.time_supplied}
    return Needs(
        kinds={
            "audio": any(clip.has_audio for clip, _ in clips),
            "visual": any(clip.has_video for clip, _ in clips),
            "text": bool(untranscribed or supplied),
            "transcribe": bool(untranscribed or timed - params.aligners.keys()),
        },
        aligners=set(params.aligners) if untranscribed else timed,
        given_to_whisper={code for words in untranscribed if (code := words.language or params.language)},
        supplied=[languages[clip.clip_id] for clip in supplied],
        with_words=len(untranscribed) + len(supplied),
    )


def pin_backbones(tables: Tables, params: ExtractionParams) -> None:
    """Fetch and check what the clips need, and write a file for each kind of backbone."""
    write_json(tables.added_words, read_word_lists(run_folder() / ADDED))
    is_sample = all(clip.synthetic for clip in read_media(tables.media) if not clip.failure)
    needs = needs_of(tables, params.transcribe)
    pinned = {kind: asked_for(kind, getattr(params, kind)) for kind in needs.kinds}
    if needs.kinds["text"]:
        pinned["text"] = _with_languages(pin(pinned["text"]), params.text)
        require_readable(pinned["text"], needs.supplied, needs.with_words)
        check_layer(
            "text", params.text.model, files_of(pinned["text"]), params.text.layer, params.text.tune_layers
        )
    if needs.kinds["audio"]:
        pinned["audio"] = (
            _pin_or_stand_in(pinned["audio"], params.audio) if is_sample else pin(pinned["audio"])
        )
        check_layer("audio", pinned["audio"].model, files_of(pinned["audio"]), params.audio.layer)
    if needs.kinds["visual"]:
        pinned["visual"] = pin(pinned["visual"])
    if needs.kinds["transcribe"]:
        pinned["transcribe"] = pin(pinned["transcribe"])
        check_languages(params.transcribe.model, files_of(pinned["transcribe"]), needs.given_to_whisper)
    aligners = aligners_asked_for(params.transcribe)
    aligners |= {language: pin(each) for language, each in aligners.items() if language in needs.aligners}
    pinned["transcribe"] = replace(pinned["transcribe"], aligners=aligners)
    for kind, backbone in pinned.items():
        write_backbone(tables.backbone(kind), backbone)


def _with_languages(backbone: Backbone, params: TextParams) -> Backbone:
    if isinstance(params.languages, list):
        return replace(backbone, languages=params.languages)
    folder = files_of(backbone)
    if (
        params.languages == "auto"
        and folder
        and (not backbone.plugin or (folder / "tokenizer.json").is_file())
    ):
        return replace(backbone, languages=languages_read(folder))
    return backbone


def aligners_asked_for(params: TranscribeParams) -> dict[str, Backbone]:
    return {language: Backbone("aligner", model, "main") for language, model in params.aligners.items()}


def transcriber_asked_for(params: TranscribeParams) -> Backbone:
    return replace(asked_for("transcribe", params), aligners=aligners_asked_for(params))


def asked_for(kind: str, params: Pretrained, study: Path | None = None) -> Backbone:
    """Give the backbone that a section of params names, with its plug-in's digest but no commit yet."""
    encoder = getattr(params, "encoder", None)
    plugin = find_part(f"{kind}.encoder", encoder, study).digest if encoder else None
    return Backbone(kind, params.model, params.revision, plugin=plugin)


def pin(backbone: Backbone) -> Backbone:
    """Fetch a model unless it is at hand, and name exactly what was found."""
    kind, model, revision = backbone.kind, backbone.model, backbone.revision
    if model == NO_MODEL and not backbone.plugin:
        raise UserError(f"{kind}.model is none, which only an encoder plug-in can do without. Name a model.")
    if model != NO_MODEL:
        private_name(model)  # so that a saved model finds it
        folder = at_hand(kind, model, revision) or download(kind, model, revision)
        if not backbone.plugin:  # a plug-in may read files of any kind
            check_kind(kind, model, folder)
    return replace(backbone, commit=commit_at_hand(backbone))


def commit_at_hand(backbone: Backbone) -> str | None:
    """Name the files that this machine has of a model, without the network."""
    if backbone.model == NO_MODEL:
        return NO_MODEL
    if folder := own_folder(backbone.model):
        return _folder_digest(folder, "**/*" if backbone.plugin else "*")
    folder = at_hand(backbone.kind, backbone.model, backbone.revision)
    return folder.name if folder else None


def restore(backbone: Backbone) -> Backbone:
    """Make sure that a saved model's backbone is here, and is the very one it was trained with."""
    pinned = pin(replace(backbone, revision=backbone.commit or backbone.revision))
    if backbone.commit and pinned.commit != backbone.commit:
        raise UserError(
            f"{backbone.model} has changed since the model was trained. Restore it, or train again."
        )
    return pinned


def restore_transcriber(whisper: Backbone, needs: Needs) -> Backbone:
    """Restore Whisper and its aligners, as far as they are needed. One without a commit is never run."""
    aligners = {
        language: restore(each) if language in needs.aligners else replace(each, commit=None)
        for language, each in whisper.aligners.items()
    }
    pinned = restore(whisper) if needs.kinds["transcribe"] else replace(whisper, commit=None)
    if pinned.commit:
        check_languages(pinned.model, files_of(pinned), needs.given_to_whisper)
    return replace(pinned, aligners=aligners)


def _pin_or_stand_in(asked: Backbone, params: AudioParams) -> Backbone:
    """Pin the sample's audio model. A refusal is remembered, so that later runs stay offline."""
    refused = cache_folder() / "refused" / digest_of(asked.model, asked.revision)
    if not params.stand_in or commit_at_hand(asked):
        return pin(asked)
    if not refused.exists():
        try:
            return pin(asked)
        except Unavailable:
            pass
    pinned = pin(stand_in_for(asked, params.stand_in))
    write_text(refused, asked.model)
    say(f"{asked.model} cannot be had, so {params.stand_in} stands in for it on the synthetic sample.")
    return pinned


def stand_in_for(asked: Backbone, stand_in: str) -> Backbone:
    return replace(asked, model=stand_in, revision="main", stands_in_for=asked.model)


def _folder_digest(folder: Path, pattern: str) -> str:
    """Digest a folder's files. The result is remembered by their sizes and modification times."""
    names = {path: path.relative_to(folder) for path in sorted(folder.glob(pattern)) if path.is_file()}
    files = [path for path, name in names.items() if not any(part.startswith(".") for part in name.parts)]
    stats = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    memo = cache_folder() / "backbones" / digest_of(stats)
    if not (memo.is_file() and memo.read_text()):
        write_text(memo, digest_of([(names[path].as_posix(), file_digest(path)) for path in files]))
    return memo.read_text()
