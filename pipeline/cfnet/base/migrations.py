"""Older models and tables, brought up to today's formats as they are read.

A key that a stored thing predates gets the value that gives its old behaviour. Each function takes
the stored JSON through one format after another.
"""

from typing import Any

import numpy as np

from .files import digest_of
from .languages import ENGLISH, language_code
from .words import words_of

Stored = dict[str, Any]
FORMAT_1_EXTRACTORS = ("faces", "visual", "audio", "transcribe", "text", "markers")
BEFORE_FORMAT_3 = {"text": {"languages": "any"}, "transcribe": {"aligners": {}, "time_supplied": False}}
TEXT_BEFORE_FORMAT_7 = {"layer": -1, "tune_layers": 0}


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
    if model["format_version"] < 4:  # a fit's calibration is, by default, one that changes nothing
        stop_by = "log_loss" if model["model"]["name"] == "anchored" else "macro_f1"
        model["train"] |= {"balance": False, "timeline": False, "stop_by": stop_by}
        model |= {"window_seconds": 4.0, "has_timeline": False, "named_by_id": True}
        for fit in model["fits"]:
            fit["prompts"] = list(map(digest_of, fit["prompts"]))
    if model["format_version"] < 5:
        model["extraction"]["transcribe"]["precision"] = "fp32"
    if model["format_version"] < 7:
        model["extraction"]["text"] |= TEXT_BEFORE_FORMAT_7
        model["train"] |= {"speaker_adversary": 0.0, "tune_lr": 2e-5, "tune_pull": 0.0}
    return model


def migrate_anchor(arrays: Stored) -> None:
    """Before format 4, an anchor was the mean of its views times a sharpness. It is now their sum."""
    if "sharpness" not in arrays:
        return
    views = [key.removesuffix(".weights") for key in arrays if key.endswith(".weights")]
    factor = arrays.pop("sharpness") / len(views)
    for view in views:
        arrays |= {f"{view}.{name}": arrays[f"{view}.{name}"] * factor for name in ("weights", "bias")}
        arrays[f"{view}.limits"] = np.array([-np.inf, np.inf])
    arrays["shift"] = np.zeros(1)


def migrate_table_notes(notes: Stored) -> Stored:
    if notes.get("format") == 1:
        notes["version"] = 1
        backbone = notes.get("backbone")
        if backbone and backbone["kind"] != "transcribe":
            notes["settings"] = _format_1_encoder(backbone, notes.get("settings", {}))
    if notes.get("format") in (1, 2) and notes.get("backbone"):
        notes["settings"] |= BEFORE_FORMAT_3.get(notes["backbone"]["kind"], {})
    if notes.get("format") in (1, 2, 3, 4) and (notes.get("backbone") or {}).get("kind") == "transcribe":
        notes["settings"]["precision"] = "fp32"
    if notes.get("format") in range(1, 7) and (notes.get("backbone") or {}).get("kind") == "text":
        notes["settings"] |= TEXT_BEFORE_FORMAT_7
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


def migrate_labels(row: Stored) -> Stored:
    """Before format 4, each speaker was a group."""
    return row | {"speaker_group": row.get("speaker_group") or row["speaker"]}


def _format_1_encoder(backbone: Stored, audio_settings: Stored) -> Stored:
    """Write out an encoder's params. Format 1 stored them only for audio, and knew one encoder."""
    named = {"model": backbone["model"], "revision": backbone["revision"]}
    stored = audio_settings if backbone["kind"] == "audio" else named
    return stored | {"encoder": "transformers", "precision": "auto"}
