"""The small files in data/versions, through which DVC sees that a stage's code has changed."""

from typing import Any

from ..base.files import write_json
from ..base.params import Params
from ..base.plugins import find_part
from ..base.tables import Tables
from ..base.version import source_digest
from ..extractors import quality
from ..extractors.order import EXTRACTORS

# These stages are cheap, so any edit to the code that they stand on reruns them.
SOURCES = {
    "turns": ("formats", "corpus", "extractors/turns"),  # what takes long in it is cached
    "manifest": ("base", "formats", "corpus"),
    "normalise": ("model/clip_means.py",),
    "train": ("base", "model"),
    "evaluate": ("base", "formats", "model", "inference", "evaluation"),
}


def stage_versions(params: Params) -> dict[str, dict[str, Any]]:
    versions: dict[str, dict[str, Any]] = {kind.stage: {"version": kind.version} for kind in EXTRACTORS}
    versions["quality"] = {"version": quality.VERSION}
    for stage, parts in SOURCES.items():
        versions[stage] = {"code": source_digest(*parts)}
    for key, name in (("model.name", params.model.name), ("model.fusion", params.model.fusion)):
        if digest := find_part(key, name).digest:
            versions["train"][key] = versions["evaluate"][key] = digest
    return versions


def write_stage_versions(tables: Tables, params: Params) -> None:
    for stage, version in stage_versions(params).items():
        write_json(tables.version(stage), version)
