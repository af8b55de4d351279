"""Older models and tables, brought up to today's formats as they are read.

A key that a stored thing predates gets the value that gives its old behaviour. Each function takes
the stored JSON through one format after another.
"""

from typing import Any

from .languages import ENGLISH, language_code
from .words import words_of

Stored = dict[str, Any]
FORMAT_1_EXTRACTORS = ("faces", "visual", "audio", "transcribe", "text", "markers")
BEFORE_FORMAT_3 = {"text": {"languages": "any"}, "transcribe": {"aligners": {}, "time_supplied": False}}


def migrate_model(model: Stored) -> Stored:
    if model["format_version"] < 2:
        extraction = model["extraction"]
        for kind in ("visual", "audio", "text"):
            extraction[kind] = _format_1_encoder(extraction["backbones"][kind], extraction["audio"])
        extraction |= {"versions": dict.fromkeys(FORMAT_1_EXTRACTORS, 1), "precisions": {}}
        model |= {"cfnet_version": "0.1.0", "code_digest": None, "plugins": {}}
    if model["format_version"] < 3:
        extraction = model["extraction"]
        for kind, settings in BEFORE_FORMAT_3.items():
            extraction[kind] |= settings
        extraction["added_words"] = {}
        never_needed_whisper = extraction["backbones"]["transcribe"]["commit"] is None
        model |= {"languages": None, "supplied_share": 1.0 if never_needed_whisper else None}
    return model


def migrate_table_notes(notes: Stored) -> Stored:
    if notes.get("format") == 1:
        notes["version"] = 1
        backbone = notes.get("backbone")
        if backbone and backbone["kind"] != "transcribe":
            notes["settings"] = _format_1_encoder(backbone, notes.get("settings", {}))
    if notes.get("format") in (1, 2) and notes.get("backbone"):
        notes["settings"] |= BEFORE_FORMAT_3.get(notes["backbone"]["kind"], {})
    return notes


def migrate_transcript(row: Stored) -> Stored:
    """Before format 3, words had only their phrases' times, and a text of no language was read as English."""
    if "words" not in row:
        row["words"] = words_of(row["chunks"])
        try:
            row["language"] = language_code(row["language"] or ENGLISH)
        except ValueError:
            row["language"] = ENGLISH
    return row


def _format_1_encoder(backbone: Stored, audio_settings: Stored) -> Stored:
    """Write out an encoder's params. Format 1 stored them only for audio, and knew one encoder."""
    named = {"model": backbone["model"], "revision": backbone["revision"]}
    stored = audio_settings if backbone["kind"] == "audio" else named
    return stored | {"encoder": "transformers", "precision": "auto"}
