"""A trained model, and the folder that holds it: JSON and safetensors, with no pickle and no code."""

import json
from collections import defaultdict
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save

from ..base.errors import UserError
from ..base.files import bytes_digest, write_bytes, write_json
from ..base.migrations import migrate_anchor, migrate_model
from ..base.params import UNKNOWN_PART, ModelParams, NormaliseParams, TrainParams
from ..base.paths import run_folder
from ..base.plugins import PLUGINS
from ..base.provenance import Extraction
from ..base.version import source_digest
from .anchor import Anchor
from .batches import Batcher
from .dataset import Example
from .decision import Calibration
from .levels import Probe
from .speakers import Normaliser

FORMAT = "cfnet model"
FORMAT_VERSION = 7
DESCRIPTION, WEIGHTS, CARD = "model.json", "weights.safetensors", "README.md"
Arrays = dict[str, np.ndarray]


class Stored(BaseModel):
    """Fields go to the description, but for the excluded ones, which are arrays in the weights file."""

    model_config = ConfigDict(arbitrary_types_allowed=True)


class Member(Stored):
    """One seed's network."""

    seed: int
    kept_epoch: int
    history: list[dict[str, float]]
    weights: Arrays = Field(default={}, exclude=True)


class Predictor(Stored):
    """Networks that are averaged, with the anchor that their logits are added to."""

    members: list[Member] = []
    terms: list[str] = []
    prompts: list[str] = []
    anchor_arrays: Arrays = Field(default={}, exclude=True)
    calibration: Calibration = Calibration()

    def store_anchor(self, anchor: Anchor) -> None:
        self.terms, self.prompts, self.anchor_arrays = anchor.terms, anchor.prompts, anchor.arrays

    def anchor_logits(self, batcher: Batcher, examples: list[Example]) -> np.ndarray:
        if not self.anchor_arrays:
            return np.zeros(len(examples))
        return Anchor(self.terms, self.prompts, self.anchor_arrays).logits(
            list(map(batcher.summarised, examples))
        )

    def array_groups(self, prefix: str) -> dict[str, Arrays]:
        """Give each dict of arrays, by the prefix of its names in the weights file."""
        networks = {f"{prefix}network{place}/": each.weights for place, each in enumerate(self.members)}
        return {f"{prefix}anchor/": self.anchor_arrays} | networks


class Fit(Predictor):
    """What was learned from one fold. Clips are named by their identity, a digest, and never by their id."""

    fitted: list[str]
    stopping: list[str]
    scored: list[str]
    means: Arrays = Field(default={}, exclude=True)
    probe_arrays: Arrays = Field(default={}, exclude=True)  # "<stream>.<what>"
    timeline: Predictor | None = None  # of windows. Without one, the fit itself scores them
    timeline_calibration: Calibration = Calibration()

    def store_probes(self, probes: dict[str, Probe]) -> None:
        for stream, probe in probes.items():
            self.probe_arrays |= {f"{stream}.{name}": value for name, value in vars(probe).items()}

    def normaliser(self, params: NormaliseParams) -> Normaliser:
        arrays: dict[str, Arrays] = defaultdict(dict)
        for key, value in self.probe_arrays.items():
            stream, name = key.split(".")
            arrays[stream][name] = value
        return Normaliser(params, self.means, {stream: Probe(**each) for stream, each in arrays.items()})

    def calibrate_as(self, other: Fit) -> None:
        self.calibration, self.timeline_calibration = other.calibration, other.timeline_calibration


class SavedModel(Stored):
    cfnet_version: str
    code_digest: str | None
    plugins: dict[str, str]  # digests, by param. An encoder's is with its backbone
    params: ModelParams = Field(alias="model")
    train: TrainParams
    extraction: Extraction
    widths: dict[str, int]
    reads_context: bool = False
    synthetic: bool
    speakers: int
    # Of the fitted clips that have words. None in a model that is older than these records.
    languages: list[str] | None  # the commonest first
    supplied_share: float | None  # the rest are Whisper's
    typical_seconds: float
    longest_seconds: float
    window_seconds: float
    has_timeline: bool  # trained on segments
    threshold: float = 0.5  # that of `calibration`, for people to read
    named_by_id: bool = False  # whether it knows the clips that have no recording by their ids
    fits: list[Fit]

    def fits_for(self, identity: str) -> list[int]:
        """Number the fits that score a clip. A cross-validated one gets only that which never saw it."""
        fold = self.fold_of(identity)
        return list(range(len(self.fits))) if fold is None else [fold]

    def calibration(self, fold: int | None = None, of_timeline: bool = False) -> Calibration:
        """Give the calibration of the clips that a fold holds out, or else of all others."""
        fits = self.fits if fold is None else [self.fits[fold]]
        return Calibration.mean_of(
            [fit.timeline_calibration if of_timeline else fit.calibration for fit in fits]
        )

    def fold_of(self, identity: str) -> int | None:
        """Number the one fit that never saw a cross-validated clip. Give None for any other clip."""
        return self._folds.get(identity)

    def role_of(self, identity: str) -> str | None:
        """Tell whether the fit that scores a clip was "fitted" on it, or was "stopping" on it."""
        return self._roles[self.fold_of(identity) or 0].get(identity)

    @cached_property
    def _folds(self) -> dict[str, int]:
        return {identity: number for number, fit in enumerate(self.fits) for identity in fit.scored}

    @cached_property
    def _roles(self) -> list[dict[str, str]]:
        return [
            dict.fromkeys(fit.stopping, "stopping") | dict.fromkeys(fit.fitted, "fitted") for fit in self.fits
        ]

    def save(self, folder: Path) -> None:
        arrays = {}
        for prefix, group in self._array_groups().items():
            for name, value in group.items():
                arrays[prefix + name] = np.asarray(value, order="C")
        weights = save(arrays)
        (folder / CARD).unlink(missing_ok=True)  # it describes the model that this one replaces
        write_bytes(folder / WEIGHTS, weights)
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "weights_digest": bytes_digest(weights)}
        write_json(folder / DESCRIPTION, header | self.model_dump(mode="json", by_alias=True))

    @classmethod
    def load(cls, folder: Path) -> SavedModel:
        if not (folder / DESCRIPTION).is_file():
            raise UserError(
                f"{folder} holds no model. Train one with `dvc repro` and let it end, "
                "or name another folder with --model."
            )
        try:
            model = cls._read(folder)
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise UserError(_why_unreadable(folder, error)) from None
        if model._uses_study_plugins() and (run_folder() / PLUGINS).is_relative_to(folder.resolve()):
            raise UserError(
                f"The model in {folder} needs a plug-in, and code in a model's own folder is never run. "
                f"Read it, copy it to your study's {PLUGINS}/, and work from there."
            )
        return model

    @classmethod
    def _read(cls, folder: Path) -> SavedModel:
        stored = json.loads((folder / DESCRIPTION).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise UserError(f"{folder} was saved by a newer cfnet. Upgrade cfnet to use it.")
        weights = (folder / WEIGHTS).read_bytes()
        if stored["weights_digest"] != bytes_digest(weights):
            raise ValueError(f"{WEIGHTS} is not the file that was saved")
        model = cls.model_validate(migrate_model(stored))
        groups = model._array_groups()
        for key, value in load(weights).items():
            fit, group, name = key.split("/", 2)
            groups[f"{fit}/{group}/"][name] = value
        for each in model.fits:
            migrate_anchor(each.anchor_arrays)
        return model

    def _array_groups(self) -> dict[str, Arrays]:
        groups = {}
        for number, fit in enumerate(self.fits):
            groups[f"fit{number}/mean/"] = fit.means
            groups[f"fit{number}/probe/"] = fit.probe_arrays
            groups |= fit.array_groups(f"fit{number}/")
            if fit.timeline:
                groups |= fit.timeline.array_groups(f"fit{number}/timeline-")
        return groups

    def _uses_study_plugins(self) -> bool:
        encoders = (self.extraction.visual, self.extraction.audio, self.extraction.text)
        names = [self.params.name, self.params.fusion, *(each.encoder for each in encoders)]
        return any(name.startswith(f"{PLUGINS}.") for name in names)


def model_code_digest() -> str:
    return source_digest("model")


def _why_unreadable(folder: Path, error: Exception) -> str:
    for problem in error.errors() if isinstance(error, ValidationError) else ():
        if problem["type"] == UNKNOWN_PART:
            key = ".".join(map(str, problem["loc"][-2:]))
            return (
                f"The model in {folder} was trained with {key}={problem['input']}, which this cfnet lacks. "
                "Use the cfnet that trained it, or make that class a plug-in and train again."
            )
    return f"The model in {folder} is damaged: {error}. Copy the whole folder again."
