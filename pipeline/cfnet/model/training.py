"""Training one network, with early stopping."""

import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..base.errors import UserError
from ..base.params import TrainParams
from ..runtime.progress import progress
from .architecture import Architecture
from .batches import Batcher, training_batches
from .dataset import labels_of
from .decision import log_losses, macro_f1, sigmoid
from .folds import Fold
from .network import Head, network_logits
from .objective import Targets, certainty_weight, drop_modalities, mix, total_loss
from .saved import Member


class AnchorLogits(NamedTuple):
    """What the network's logits are added to. They are zeros for plain CF-Net."""

    fitted: np.ndarray
    stopping: np.ndarray


class Trainer:
    """Trains networks on one fold. It makes them only in `train`, so a worker can be sent it before."""

    def __init__(
        self,
        architecture: Architecture,
        params: TrainParams,
        batcher: Batcher,
        fold: Fold,
        anchor: AnchorLogits,
    ) -> None:
        self.architecture, self.params = architecture, params
        self.batcher, self.fold, self.anchor = batcher, fold, anchor

    def train(self, seed: int) -> Member:
        self._start(seed)
        untrained = self._weights()
        member = Member(seed=seed, kept_epoch=0, history=[], weights=untrained)
        best, best_logits = (-np.inf, -np.inf), self.anchor.stopping
        for epoch in progress(range(1, self.params.epochs + 1), self.params.epochs, f"seed {seed}", "epoch"):
            scores = {"epoch": epoch, "train_loss": self._epoch()}
            logits = self.anchor.stopping
            merit = float(epoch), 0.0  # with nothing to stop on, the last epoch is the best
            if self.fold.stopping:
                logits = logits + network_logits(self.network, self.batcher, self.fold.stopping)
                f1 = float(macro_f1(labels_of(self.fold.stopping), sigmoid(logits), np.ones(len(logits))))
                loss = float(self._stopping_losses(logits).mean())
                scores |= {"val_macro_f1": f1, "val_log_loss": loss}
                merit = self.kind.merit(f1, loss)
            if not np.isfinite(list(scores.values())).all():
                raise UserError(
                    f"Training diverged in epoch {epoch}. Set train.lr lower than {self.params.lr:g}."
                )
            member.history.append({name: float(value) for name, value in scores.items()})
            if merit > best:
                best, best_logits = merit, logits
                member.kept_epoch, member.weights = epoch, self._weights()
            elif epoch - member.kept_epoch >= self.params.patience:
                break
        if self.fold.stopping:
            gains = self._stopping_losses(self.anchor.stopping) - self._stopping_losses(best_logits)
            if not self.kind.keeps_network(gains):
                member.kept_epoch, member.weights = 0, untrained
        return member

    def _start(self, seed: int) -> None:
        """Make a new network, its optimiser and its targets."""
        device, params = self.batcher.device, self.params
        self.kind = self.architecture.kind()
        torch.manual_seed(seed)
        self.rng = np.random.default_rng(seed)
        self.network = self.architecture.network().to(device)
        self.certainty_head = Head(self.network.fused_width, self.architecture.params.head_width).to(device)
        weights = [*self.network.parameters(), *self.certainty_head.parameters()]
        self.optimiser = torch.optim.Adam(weights, params.lr, weight_decay=params.weight_decay, fused=True)

        labels = labels_of(self.fold.fitted)
        certainty = np.array([example.certainty for example in self.fold.fitted], dtype=float)
        weight = self.kind.class_weights(labels)
        if params.certainty_weight:
            weight = weight * certainty_weight(certainty)
        self.targets = Targets(self._tensor(labels), self._tensor(weight), self._tensor(certainty))
        self.fitted_anchor = self._tensor(self.anchor.fitted)

    def _epoch(self) -> float:
        self.network.train()
        lengths = np.array([example.length for example in self.fold.fitted])
        losses = []
        for batch in training_batches(lengths, self.params.batch_size, self.params.length_buckets, self.rng):
            loss = self._loss(batch)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            losses.append(loss.detach())
        return float(torch.stack(losses).mean())

    def _loss(self, batch: np.ndarray) -> Tensor:
        """Give a batch's loss, with modality dropout, and each clip mixed up with a partner."""
        params, rng, device = self.params, self.rng, self.batcher.device
        examples = [drop_modalities(self.fold.fitted[index], params.modality_dropout, rng) for index in batch]
        share = float(rng.beta(params.mixup_alpha, params.mixup_alpha)) if params.mixup_alpha else 1.0
        own = torch.from_numpy(batch).to(device)
        partner = torch.from_numpy(rng.permutation(len(batch))).to(device)
        fused = mix(self.network.fuse(self.batcher(examples)), share, partner)
        logits = mix(self.fitted_anchor[own], share, partner) + self.network.classifier(fused)
        certainty, gamma = self.certainty_head(fused), self.kind.focal_gamma(params)
        as_own = total_loss(logits, certainty, self.targets.take(own), gamma, params.certainty_loss)
        as_partner = total_loss(
            logits, certainty, self.targets.take(own[partner]), gamma, params.certainty_loss
        )
        return share * as_own + (1 - share) * as_partner

    def _stopping_losses(self, logits: np.ndarray) -> np.ndarray:
        labels = labels_of(self.fold.stopping)
        return log_losses(labels, logits) * self.kind.class_weights(labels)

    def _weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in copy.deepcopy(self.network.state_dict()).items()}

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.batcher.device)
