"""A pretrained model's files: in a folder, in the hub's cache, or fetched from the hub."""

import json
import os
import re
from pathlib import Path
from typing import Any

lazy from huggingface_hub import snapshot_download, try_to_load_from_cache
lazy from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

from ...base.errors import UserError, say
from ...base.folders import PREFIX, folder_named
from ...base.params import NO_MODEL
from ...base.provenance import Backbone

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
SMALL_FILES = ["*.json", "*.txt", "*.model"]
# In order of preference. Names such as model.fp32-00001-of-00002.safetensors are second copies.
WEIGHTS = (["model.safetensors", "model-*.safetensors"], ["pytorch_model.bin", "pytorch_model-*.bin"])
PROCESSOR, VOCABULARY = ("*processor_config.json",), ("tokenizer.json", "vocab*", "*.model")
PREPROCESSING: dict[str, list[tuple[str, ...]]] = {
    "visual": [PROCESSOR],
    "audio": [PROCESSOR],
    "transcribe": [PROCESSOR, VOCABULARY],
    "aligner": [PROCESSOR, VOCABULARY],
    "text": [VOCABULARY],
}


class Unavailable(UserError):
    """The hub does not give this model."""


def files_of(backbone: Backbone) -> Path | None:
    """Find a pinned model's folder, offline. A plug-in that needs no weights has none."""
    if backbone.model == NO_MODEL:
        return None
    folder = at_hand(backbone.kind, backbone.model, backbone.commit or backbone.revision)
    if not folder:
        raise UserError(f"{backbone.model} is not on this machine. Run `dvc repro`, which fetches it.")
    return folder


def param_of(kind: str) -> str:
    return "transcribe.aligners" if kind == "aligner" else f"{kind}.model"


def own_folder(model: str) -> Path | None:
    folder = folder_named(model)
    return folder if folder.is_dir() else None


def at_hand(kind: str, model: str, revision: str) -> Path | None:
    """Find a model that is a folder, or is whole in the hub's cache."""
    if folder := own_folder(model):
        return folder
    if model.startswith(PREFIX):
        raise UserError(
            f"The model was trained with a folder as its {param_of(kind)}, which is not on this machine. "
            f"Copy that folder to {folder_named(model)}."
        )
    try:
        config = try_to_load_from_cache(model, "config.json", revision=revision)
    except ValueError:  # not the form of a hub id, such as the path of a missing folder
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return folder if has_weights(folder) and has_preprocessing(kind, folder) else None


def download(kind: str, model: str, revision: str) -> Path:
    say(f"Fetching {model}")
    mend = "Check the name and the network"
    try:
        # Weights last: once they are there, the model is whole.
        for patterns in (SMALL_FILES, *WEIGHTS):
            folder = Path(snapshot_download(model, revision=revision, allow_patterns=patterns))
            if has_weights(folder):
                return folder
        cause = "it has no PyTorch weights"
    except Exception as error:  # the client raises its own, its HTTP library's and the system's
        cause = re.split(r"\n|\. ", str(error))[0].rstrip(".")
        if isinstance(error, GatedRepoError):
            cause = "it is gated"
            mend = f"Accept its terms at https://huggingface.co/{model} and log in with `hf auth login`"
        elif isinstance(error, RepositoryNotFoundError):
            mend = "Check the name, and if the model is private, log in with `hf auth login`"
    raise Unavailable(
        f"{param_of(kind)}: {model} (revision {revision}) is not a folder, and cannot be had from the model "
        f"hub: {cause}. {mend}, or set {param_of(kind)} to another model or to a folder."
    )


def config_of(folder: Path | None, name: str = "config.json") -> dict[str, Any]:
    """Read one of a model's JSON files, which is empty if it has none."""
    return json.loads((folder / name).read_bytes()) if folder and (folder / name).is_file() else {}


def has_weights(folder: Path) -> bool:
    for index in ("model.safetensors.index.json", "pytorch_model.bin.index.json"):
        shards = config_of(folder, index).get("weight_map", {}).values()
        if shards and all((folder / shard).exists() for shard in shards):
            return True
    return (folder / "model.safetensors").exists() or (folder / "pytorch_model.bin").exists()


def has_preprocessing(kind: str, folder: Path) -> bool:
    return all(any(any(folder.glob(pattern)) for pattern in patterns) for patterns in PREPROCESSING[kind])
