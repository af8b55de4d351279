"""Pinning pretrained models to an exact commit or digest, and finding their files offline."""

import json
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from ..base.errors import UserError, say
from ..base.files import digest_of, file_digest, write_json, write_text
from ..base.machine import anchored, cache_folder

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
SMALL_FILES = ["*.json", "*.txt", "*.model"]
WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"])  # in order of preference
PREPROCESSING = {
    "visual": ("*processor_config.json",),
    "audio": ("*processor_config.json",),
    "transcribe": ("*processor_config.json",),
    "text": ("tokenizer*", "vocab*", "*.model"),
}


@dataclass(frozen=True)
class Backbone:
    """A model by hub id or folder. `commit` is None if it is not needed, and its stage then skips it."""

    kind: str
    model: str
    revision: str
    commit: str | None = None
    stands_in_for: str | None = None

    @property
    def own_folder(self) -> Path | None:
        return folder if (folder := anchored(self.model)).is_dir() else None


class Unavailable(UserError):
    pass


def read_backbone(path: Path) -> Backbone:
    if not path.is_file():
        raise UserError(f"{path} is missing. Run `dvc repro` to make it.")
    return Backbone(**json.loads(path.read_bytes()))


def write_backbone(path: Path, backbone: Backbone) -> None:
    write_json(path, asdict(backbone))


def pin(kind: str, model: str, revision: str) -> Backbone:
    """Fetch the model unless it is at hand, and name exactly what was found."""
    if anchored(model).is_dir():
        folder = anchored(model)
        commit = _folder_digest(folder)
    else:
        folder = _at_hand(kind, model, revision) or _download(kind, model, revision)
        commit = folder.name
    _check_kind(kind, model, folder)
    return Backbone(kind, model, revision, commit)


def pin_or_stand_in(model: str, revision: str, stand_in: str) -> Backbone:
    """For the synthetic sample alone. A refusal is remembered, so that later runs stay offline."""
    refused = cache_folder() / "refused" / digest_of(model, revision)
    if anchored(model).is_dir() or _at_hand("audio", model, revision) or not refused.exists():
        try:
            return pin("audio", model, revision)
        except Unavailable:
            pass
    pinned = pin("audio", stand_in, "main")
    write_text(refused, model)
    say(f"{model} cannot be had, so {stand_in} stands in for it on the synthetic sample.")
    return Backbone("audio", stand_in, "main", pinned.commit, stands_in_for=model)


def restore(backbone: Backbone) -> Backbone:
    """Make sure that a saved model's backbone is here, and is the very one it was trained with."""
    exact = backbone.revision if backbone.own_folder else backbone.commit or backbone.revision
    pinned = pin(backbone.kind, backbone.model, exact)
    if backbone.commit and pinned.commit != backbone.commit:
        raise UserError(
            f"{backbone.model} has changed since the model was trained. Restore it, or train again."
        )
    return pinned


def files_of(backbone: Backbone) -> Path:
    folder = backbone.own_folder or _at_hand(
        backbone.kind, backbone.model, backbone.commit or backbone.revision
    )
    if not folder:
        raise UserError(f"{backbone.model} is not on this machine. Run `dvc repro`, which fetches it.")
    return folder


def config_of(folder: Path) -> dict[str, object]:
    return dict(json.loads((folder / "config.json").read_bytes()))


def _has_weights(folder: Path) -> bool:
    for index in folder.glob("*.index.json"):
        if all((folder / shard).exists() for shard in json.loads(index.read_bytes())["weight_map"].values()):
            return True
    return (folder / "model.safetensors").exists() or (folder / "pytorch_model.bin").exists()


def _has_preprocessing(kind: str, folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in PREPROCESSING[kind])


def _at_hand(kind: str, model: str, revision: str) -> Path | None:
    """The hub's cache is read directly, which spares an idle run the import of its client."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "--".join(["models", *model.split("/")]))
    reference = repository / "refs" / revision
    folder = repository / "snapshots" / (reference.read_text().strip() if reference.is_file() else revision)
    whole = (folder / "config.json").exists() and _has_weights(folder) and _has_preprocessing(kind, folder)
    return folder if whole else None


def _download(kind: str, model: str, revision: str) -> Path:
    from huggingface_hub import snapshot_download

    say(f"Fetching {model}")
    try:
        # Weights last: once they are there, the model is whole.
        for patterns in (SMALL_FILES, *WEIGHTS):
            folder = Path(snapshot_download(model, revision=revision, allow_patterns=patterns))
            if _has_weights(folder):
                return folder
        cause = "it has no PyTorch weights"
    except Exception as error:  # the client raises its own, its HTTP library's and the system's
        cause = re.split(r"\n|\. ", str(error))[0].rstrip(".")
    raise Unavailable(
        f"{kind}.model: {model} (revision {revision}) is not a folder, and cannot be had from the model "
        f"hub: {cause}. Check the name and the network, or set {kind}.model to another model or to a folder."
    )


def _folder_digest(folder: Path) -> str:
    files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    stats = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    memo = cache_folder() / "backbones" / digest_of(stats)
    if not (memo.is_file() and memo.read_text()):
        write_text(memo, digest_of([(path.name, file_digest(path)) for path in files]))
    return memo.read_text()


def _check_kind(kind: str, model: str, folder: Path) -> None:
    if not ((folder / "config.json").is_file() and _has_weights(folder)):
        raise UserError(f"{kind}.model: {model} lacks config.json or weights. Save it with save_pretrained.")
    config = config_of(folder)
    sees = "vision_config" in config or bool({"image_size", "patch_size", "num_channels"} & set(config))
    hears = "conv_stride" in config
    whisper = config.get("model_type") == "whisper"
    fits = {"visual": sees, "audio": hears, "transcribe": whisper, "text": not (sees or hears or whisper)}
    if not fits[kind]:
        raise UserError(
            f"{kind}.model: {model} is a {config.get('model_type')} model, which is the wrong kind. "
            "docs/params.md lists the kinds that fit."
        )
    if not _has_preprocessing(kind, folder):
        raise UserError(f"{kind}.model: {model} lacks its preprocessor or tokenizer. Save that beside it.")
