"""The record of what made a table or a model's inputs: settings, weights and extractors' versions."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from .errors import UserError
from .files import write_json
from .folders import private_name
from .params import (
    AudioParams,
    ExtractionParams,
    FacesParams,
    TextParams,
    TranscribeParams,
    TurnsParams,
    VisualParams,
)
from .tables import Tables, read_notes

WordLists = dict[str, dict[str, list[str]]]  # by language, then by marker


@dataclass(frozen=True)
class Backbone:
    """A pretrained model, by hub id or folder, and exactly which files that meant."""

    kind: str
    model: str
    revision: str
    commit: str | None = None  # None if no clip needs it, and its extractor then does nothing
    stands_in_for: str | None = None
    plugin: str | None = None  # the digest of the encoder plug-in that runs it
    languages: list[str] | None = None  # those that a text encoder reads. None is any
    aligners: dict[str, Backbone] = field(default_factory=dict)  # Whisper's companions, by language


class Provenance(BaseModel):
    """The notes of an extractor's table."""

    model_config = ConfigDict(defer_build=True)

    version: int
    settings: FacesParams | VisualParams | AudioParams | TranscribeParams | TextParams | None = None
    backbone: Backbone | None = None
    precisions: list[str] = []  # those that the machines chose
    failures: dict[str, str] = {}  # why, by clip id
    warnings: dict[str, str] = {}
    added_words: WordLists = {}  # to the markers' lists
    made_from: dict[str, str] = {}


class Extraction(ExtractionParams):
    """All that turned recordings into a model's inputs. The dicts are by extractor."""

    backbones: dict[str, Backbone]
    versions: dict[str, int]
    precisions: dict[str, list[str]]
    added_words: WordLists
    turns: TurnsParams | None = None  # the rules, if the clips were cut from interviews

    def without_paths(self) -> Extraction:
        """Give this as it can be shared, with no absolute path to a backbone."""
        return Extraction.model_validate(_without_paths(self.model_dump()))


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_paths(each) for key, each in value.items()}
    return private_name(value) if isinstance(value, str) else value


def read_provenance(table: Path) -> Provenance:
    return Provenance.model_validate(read_notes(table))


def read_extraction(tables: Tables) -> Extraction:
    """Gather the tables' own records, which say what made the features whatever params.yaml says now."""
    found = {name: read_provenance(table) for name, table in tables.extracted.items()}
    sections = {name: each.settings.model_dump() for name, each in found.items() if each.settings}
    return Extraction.model_validate(
        sections
        | {
            "normalise": read_notes(tables.speakers)["settings"],
            "backbones": {name: each.backbone for name, each in found.items() if each.backbone},
            "versions": {name: each.version for name, each in found.items()},
            "precisions": {name: each.precisions for name, each in found.items() if each.precisions},
            "added_words": found["markers"].added_words,
            "turns": read_notes(tables.labels).get("turns"),
        }
    )


def read_backbone(path: Path) -> Backbone:
    return TypeAdapter(Backbone).validate_json(_pinned(path))


def read_added_words(path: Path) -> WordLists:
    return TypeAdapter(WordLists).validate_json(_pinned(path))


def write_backbone(path: Path, backbone: Backbone) -> None:
    write_json(path, asdict(backbone))


def _pinned(path: Path) -> bytes:
    if not path.is_file():
        raise UserError(f"{path} is missing. Run `dvc repro` to make it.")
    return path.read_bytes()
