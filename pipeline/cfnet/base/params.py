"""The schema of params.yaml. A new study's values are in defaults.yaml."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from .errors import UserError, listed
from .languages import Language
from .plugins import BUILT_IN, is_plugin

DEFAULTS = Path(__file__).with_name("defaults.yaml")
NO_MODEL = "none"  # for an encoder plug-in that needs no weights
UNKNOWN_PART = "unknown_part"

Modality = Literal["visual", "audio", "text"]
Split = Literal["train", "val", "test"]
MODALITIES: tuple[Modality, ...] = get_args(Modality)
STREAMS: tuple[Modality, ...] = ("visual", "audio")  # the modalities that unfold in time
SPLITS: tuple[Split, ...] = get_args(Split)

Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Amount = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Name = Annotated[str, Field(min_length=1)]
# DVC's -S turns a typed `none` into a null on some inputs, and users type either.
NullIsNone = BeforeValidator(lambda value: "none" if value in (None, "None") else value)
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Languages = Annotated[list[Language], OneOrMore, Field(min_length=1)]


def without_nulls(value: Any) -> Any:
    """Take an entry that was set to null as removed, which is how `dvc exp run -S` can remove one."""
    if isinstance(value, dict):
        return {key: each for key, each in value.items() if each not in (None, "none", "None")}
    return {} if value in (None, "none", "None") else value


def as_texts(value: Any) -> Any:
    """Take one value for a list of it, and YAML's numbers and booleans for what was typed."""
    if value is None:
        return None
    return [str(each) for each in (value if isinstance(value, list) else [value])]


def built_in_or_plugin(key: str) -> AfterValidator:
    """Allow the names that are built in for a param, and any `module:Class`."""

    def check(name: str) -> str:
        if name not in BUILT_IN[key] and not is_plugin(name):
            message = "use {names}, or a plug-in such as plugins.mine:MyClass"
            raise PydanticCustomError(UNKNOWN_PART, message, {"names": ", ".join(BUILT_IN[key])})
        return name

    return AfterValidator(check)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


class DataParams(Section):
    root: Name
    unlabelled: str | None
    use_video: bool
    split_seed: Seed
    max_failed: Annotated[float, Field(ge=0, le=1)]


class TurnsParams(Section):
    people: Annotated[int, Field(ge=1, le=10)]
    join_seconds: Amount
    backchannel_seconds: Amount
    min_seconds: Annotated[float, Field(ge=0.1)]
    max_seconds: Annotated[float, Field(ge=2)]
    context_words: Annotated[int, Field(ge=0)]


class CodesParams(Section):
    tiers: Name
    positive: Annotated[list[Name] | None, BeforeValidator(as_texts)]
    min_seconds: Amount


class Sampled(Section):
    fps: Annotated[float, Field(gt=0, le=50)]
    max_frames: Count

    def step(self, duration: float, thinned: bool) -> float:
        """Give the seconds between samples. Past `max_frames`, they are spread over the whole clip."""
        return max(1 / self.fps, duration / self.max_frames if thinned else 0)


class FacesParams(Sampled):
    size: Annotated[int, Field(ge=32, le=1024)]
    margin: Annotated[float, Field(ge=0, le=2)]
    smooth_seconds: Annotated[float, Field(ge=0, le=2)]


class Pretrained(Section):
    model: Name
    revision: Name
    precision: Literal["auto", "fp32", "bf16", "int8"]


class EncoderParams(Pretrained):
    model: Annotated[Name, NullIsNone]
    encoder: str


class VisualParams(EncoderParams):
    encoder: Annotated[str, built_in_or_plugin("visual.encoder")]


class TextParams(EncoderParams):
    encoder: Annotated[str, built_in_or_plugin("text.encoder")]
    languages: Annotated[Literal["auto", "any"] | Languages, Field(union_mode="left_to_right")]
    layer: Annotated[int, Field(ge=-1)]
    tune_layers: Annotated[int, Field(ge=0)]

    @model_validator(mode="after")
    def only_transformers_are_tuned(self) -> Self:
        if self.tune_layers and is_plugin(self.encoder):
            raise ValueError(
                f"text.tune_layers is {self.tune_layers}, but text.encoder is a plug-in; "
                "set the first to 0, or the second to transformers"
            )
        return self


class AudioParams(EncoderParams, Sampled):
    encoder: Annotated[str, built_in_or_plugin("audio.encoder")]
    stand_in: str | None
    layer: Annotated[int, Field(ge=-1)]


class TranscribeParams(Pretrained):
    language: Language | None
    aligners: Annotated[dict[Language, Name], BeforeValidator(without_nulls)]
    time_supplied: bool


class NormaliseParams(Section):
    method: Annotated[Literal["offset", "speaker", "none"], NullIsNone]
    prior_clips: Amount


class ModelParams(Section):
    name: Annotated[str, built_in_or_plugin("model.name")]
    modalities: Annotated[list[Modality], OneOrMore, Field(min_length=1)]
    temporal: Annotated[Literal["bigru", "none"], NullIsNone]
    pooling: Literal["attention", "mean"]
    fusion: Annotated[str, built_in_or_plugin("model.fusion")]
    width: Count
    head_width: Count
    dropout: Share


class TrainParams(Section):
    lr: Annotated[float, Field(gt=0)]
    weight_decay: Amount
    batch_size: Count
    length_buckets: Count
    epochs: Count
    patience: Count
    focal_gamma: Amount
    certainty_weight: bool
    certainty_loss: Amount
    mixup_alpha: Amount
    modality_dropout: Share
    speaker_adversary: Amount
    tune_lr: Annotated[float, Field(gt=0)]
    tune_pull: Share
    balance: bool
    timeline: bool
    seed: Seed
    seeds: Count
    folds: Count
    fit_on: Annotated[list[Split], OneOrMore, Field(min_length=1)]
    stop_on: Annotated[Split | Literal["none"], NullIsNone]
    stop_by: Literal["log_loss", "macro_f1"]

    @model_validator(mode="after")
    def stopping_clips_are_not_fitted(self) -> Self:
        if self.stop_on in self.fit_on:
            raise ValueError(
                f"train.stop_on ({self.stop_on}) is also in train.fit_on; "
                "for a final fit, set train.stop_on to none"
            )
        return self


class EvaluateParams(Section):
    resamples: Annotated[int, Field(ge=100, le=100_000)]
    splits: Annotated[list[Split], OneOrMore, Field(min_length=1)]


class ExtractionParams(Section):
    """The sections that turn a recording into a model's inputs."""

    faces: FacesParams
    visual: VisualParams
    audio: AudioParams
    transcribe: TranscribeParams
    text: TextParams
    normalise: NormaliseParams


class Params(ExtractionParams):
    data: DataParams
    turns: TurnsParams
    codes: CodesParams
    model: ModelParams
    train: TrainParams
    evaluate: EvaluateParams

    @model_validator(mode="after")
    def a_sealed_test_set_is_not_learned_from(self) -> Self:
        if "test" not in self.evaluate.splits and "test" in (*self.train.fit_on, self.train.stop_on):
            raise ValueError(
                "evaluate.splits seals test, but train.fit_on or train.stop_on names it; "
                "add it to the first, or take it out of the others"
            )
        return self


def read_yaml(path: Path) -> Any:
    """Read YAML 1.2, as DVC does: `1e-05` is a number, and `no` is a language."""
    try:
        return YAML(typ="safe").load(path)
    except YAMLError as error:
        raise UserError(f"{path} is not valid YAML. Mend it here:\n{error}") from None


def load_params(path: Path) -> Params:
    return _checked(read_yaml(path), path)


def _checked(values: Any, path: Path) -> Params:
    try:
        return Params.model_validate(values)
    except ValidationError as error:
        problems = [_describe(problem) for problem in error.errors()]
        raise UserError(
            listed(f"Mend these in {path} (the manual's page on params explains them):", problems)
        ) from None


def params_at_hand(path: Path) -> Params:
    """Load a study's params, with defaults for those that it predates. Outside a study, give the defaults."""
    own, defaults = read_yaml(path) if path.is_file() else None, read_yaml(DEFAULTS)
    if not (isinstance(own, dict) and {"turns", "codes", "transcribe"} <= own.keys()):
        return _checked(defaults, DEFAULTS)
    filled = {
        name: defaults.get(name, {}) | section for name, section in own.items() if isinstance(section, dict)
    }
    return _checked(own | filled, path)


def _describe(problem: Any) -> str:
    key = ".".join(part for part in problem["loc"][:2] if isinstance(part, str))
    match problem["type"]:
        case "extra_forbidden":
            return f"{key} is not a known param"
        case "missing":
            return f"{key} is missing"
        case "value_error":
            return str(problem["ctx"]["error"])
    return f"{key} is {problem['input']!r}: {problem['msg']}"
