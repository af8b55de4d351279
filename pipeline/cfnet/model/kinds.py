"""The kinds of model that `model.name` chooses between. All that differs between them is here."""

import numpy as np
from torch import nn

from ..base.params import ModelParams, TrainParams
from .anchor import Anchor, fit_anchor
from .dataset import Example
from .network import GatedResidual, Head
from .objective import balanced_weight


class ModelKind:
    """CF-Net, as the paper has it. Another kind is a subclass that overrides what it does otherwise."""

    def __init__(self, params: ModelParams) -> None:
        self.params = params

    def classifier(self, inputs: int) -> nn.Module:
        """Build the module that maps fused vectors, [batch, inputs], to logits, [batch]."""
        return Head(inputs, self.params.head_width, self.params.dropout)

    def fit_anchor(self, fitted: list[Example], widths: dict[str, int]) -> tuple[Anchor | None, np.ndarray]:
        """Fit what the network's logit is added to, and give its out-of-fold logits for these clips."""
        return None, np.zeros(len(fitted))

    def focal_gamma(self, train: TrainParams) -> float:
        return train.focal_gamma

    def class_weights(self, labels: np.ndarray) -> np.ndarray:
        """Give each clip a weight for its class, in the training loss and the stopping loss alike."""
        return np.ones(len(labels))

    def merit(self, macro_f1: float, log_loss: float) -> tuple[float, float]:
        """Rank an epoch by its scores on the stopping clips. The highest is kept."""
        return -log_loss, macro_f1

    def keeps_network(self, gains: np.ndarray) -> bool:
        """Tell whether to keep the trained network, from how it lowers each stopping clip's loss."""
        return True


class Anchored(ModelKind):
    """Linear models decide, and CF-Net only corrects them."""

    def classifier(self, inputs: int) -> nn.Module:
        return GatedResidual(inputs, self.params.head_width, self.params.dropout)

    def fit_anchor(self, fitted: list[Example], widths: dict[str, int]) -> tuple[Anchor | None, np.ndarray]:
        return fit_anchor(fitted, widths)

    def focal_gamma(self, train: TrainParams) -> float:
        return 0.0  # focal loss would only teach the residual to shrink the anchor

    def class_weights(self, labels: np.ndarray) -> np.ndarray:
        return balanced_weight(labels)  # and unbalanced classes, to shift it

    def keeps_network(self, gains: np.ndarray) -> bool:
        """Ask for a standard error's gain, since the best of many epochs beats the anchor by luck alone."""
        return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))
