"""A trained model, and the folder that holds it: JSON and safetensors, with no pickle."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save

from ..backbones.hub import Backbone
from ..base.errors import UserError
from ..base.files import atomic, file_digest, write_json
from ..base.params import (
    AudioParams,
    FacesParams,
    ModelParams,
    NormaliseParams,
    TrainParams,
    TranscribeParams,
)
from .anchor import Anchor

FORMAT = "cfnet model"
FORMAT_VERSION = 1
DESCRIPTION, WEIGHTS, CARD = "model.json", "weights.safetensors", "README.md"
Arrays = dict[str, np.ndarray]


class Extraction(BaseModel):
    """Every setting that turns a recording into this model's inputs."""

    backbones: dict[str, Backbone]
    faces: FacesParams
    audio: AudioParams
    transcribe: TranscribeParams
    normalise: NormaliseParams


class Member(BaseModel):
    seed: int
    kept_epoch: int
    history: list[dict[str, float]]


class FitRecord(BaseModel):
    """Clips are named by their identity, a digest, and never by their id."""

    fitted: list[str]
    stopping: list[str]
    scored: list[str]
    members: list[Member]
    terms: list[str]
    prompts: list[str]


class Description(BaseModel):
    model: ModelParams
    train: TrainParams
    extraction: Extraction
    widths: dict[str, int]
    synthetic: bool
    speakers: int
    typical_seconds: float
    longest_seconds: float
    fits: list[FitRecord]


@dataclass
class Fit:
    """What was learned from one set of fitted clips: one network for each seed."""

    means: Arrays
    anchor: Anchor | None
    networks: list[Arrays]


@dataclass
class SavedModel:
    about: Description
    fits: list[Fit]

    def save(self, folder: Path) -> None:
        arrays: Arrays = {}
        for number, fit in enumerate(self.fits):
            groups = {"mean": fit.means, "anchor": fit.anchor.arrays if fit.anchor else {}}
            for group, named in (
                groups | {f"network{n}": weights for n, weights in enumerate(fit.networks)}
            ).items():
                arrays |= {
                    f"fit{number}/{group}/{name}": np.ascontiguousarray(value)
                    for name, value in named.items()
                }
        (folder / CARD).unlink(missing_ok=True)  # it describes the model that this one replaces
        with atomic(folder / WEIGHTS) as partial:
            partial.write_bytes(save(arrays))
        header = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "weights_digest": file_digest(folder / WEIGHTS),
        }
        write_json(folder / DESCRIPTION, header | self.about.model_dump(mode="json"))

    @classmethod
    def load(cls, folder: Path) -> "SavedModel":
        if not (folder / DESCRIPTION).is_file():
            raise UserError(
                f"{folder} holds no model. Train one with `dvc repro`, or name its folder with --model."
            )
        try:
            content: Any = json.loads((folder / DESCRIPTION).read_bytes())
            if content["format_version"] > FORMAT_VERSION:
                raise UserError(f"{folder} was saved by a newer cfnet. Upgrade cfnet to use it.")
            if content["weights_digest"] != file_digest(folder / WEIGHTS):
                raise ValueError(f"{WEIGHTS} is not the file that was saved")
            about, arrays = Description(**content), load((folder / WEIGHTS).read_bytes())
        except (OSError, ValueError, KeyError, TypeError, ValidationError, SafetensorError) as error:
            raise UserError(
                f"The model in {folder} is damaged: {error}. Copy the whole folder again."
            ) from None

        def group(prefix: str) -> Arrays:
            return {
                name.removeprefix(prefix): value for name, value in arrays.items() if name.startswith(prefix)
            }

        fits = []
        for number, record in enumerate(about.fits):
            anchor = Anchor(record.terms, record.prompts, group(f"fit{number}/anchor/"))
            networks = [group(f"fit{number}/network{n}/") for n in range(len(record.members))]
            fits.append(Fit(group(f"fit{number}/mean/"), anchor if anchor.arrays else None, networks))
        return cls(about, fits)
