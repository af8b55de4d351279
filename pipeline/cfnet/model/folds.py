"""Which clips each fit learns from, and which it stops and is calibrated on."""

from dataclasses import dataclass

from ..base.errors import UserError
from ..base.files import digest_of
from ..base.params import TrainParams
from .dataset import Example

STOPPING_PARTS = 6  # within a fold, one speaker in this many is kept for early stopping
REHEARSAL_PARTS = 4


@dataclass(frozen=True)
class Fold:
    """Without cross-validation, a model has just one."""

    fitted: list[Example]
    stopping: list[Example]
    scored: list[Example]  # those that it holds out, when cross-validating
    calibrating: list[Example]


def speaker_folds(examples: list[Example], folds: int, salt: str) -> list[int]:
    """Number each example's fold. That depends on their groups alone, so all experiments share it."""
    order = sorted({example.group for example in examples}, key=lambda group: digest_of(salt, group))
    fold = {group: place % folds for place, group in enumerate(order)}
    return [fold[example.group] for example in examples]


def make_folds(examples: list[Example], params: TrainParams) -> list[Fold]:
    fitted = [example for example in examples if example.split in params.fit_on]
    stopping = [example for example in examples if example.split == params.stop_on]
    if params.folds == 1:
        return [Fold(fitted, stopping, [], stopping)]
    folds = []
    for number in range(params.folds):
        scored, rest = _part(fitted + stopping, params.folds, number, "scored")
        inner: list[Example] = []
        if params.stop_on != "none":
            inner, rest = _part(rest, STOPPING_PARTS, 0, f"stopping {number}")
        if not scored or len({example.label for example in rest}) < 2:
            raise UserError(
                f"train.folds is {params.folds}, which leaves a fold empty or with one class to learn from. "
                "Change it, or add labelled speakers."
            )
        folds.append(Fold(rest, inner, scored, inner))
    return folds


def rehearsal_of(fold: Fold) -> Fold | None:
    """For a fold that holds nothing out, make one that does, whose calibration it can borrow."""
    calibrating, rest = _part(fold.fitted, REHEARSAL_PARTS, 0, "rehearsal")
    if fold.calibrating or len({example.label for example in rest}) < 2:
        return None
    return Fold(rest, [], [], calibrating)


def _part(examples: list[Example], parts: int, chosen: int, salt: str) -> tuple[list[Example], list[Example]]:
    """Part the examples by speaker, and give those of the chosen part and the rest."""
    pairs = list(zip(examples, speaker_folds(examples, parts, salt), strict=True))
    return [each for each, fold in pairs if fold == chosen], [each for each, fold in pairs if fold != chosen]
