"""Training one network, with early stopping."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..base.errors import UserError
from ..base.params import ModelParams, TrainParams
from ..features.speakers import Speakers
from ..features.store import Stream
from ..runtime.device import choose_device
from ..runtime.progress import progress
from .batches import Batcher, scoring_batches, training_batches
from .dataset import Example, labels_of
from .decision import log_losses, macro_f1, sigmoid
from .network import CFNet, Head
from .objective import Targets, balanced_weight, certainty_weight, drop_modalities, mix, total_loss

Epoch = dict[str, float]


@dataclass(frozen=True)
class Run:
    """All that decides a network's weights. The anchor's logits are zeros for plain CF-Net."""

    model: ModelParams
    train: TrainParams
    seed: int
    widths: dict[str, int]
    streams: dict[str, Stream]
    speakers: Speakers
    means: dict[str, np.ndarray]
    fitted: list[Example]
    stopping: list[Example]
    fitted_anchor: np.ndarray
    stopping_anchor: np.ndarray


@dataclass(frozen=True)
class Trained:
    seed: int
    weights: dict[str, np.ndarray]
    history: list[Epoch]
    kept_epoch: int


@torch.no_grad()
def network_logits(network: CFNet, batcher: Batcher, examples: list[Example]) -> np.ndarray:
    network.eval()
    logits = np.zeros(len(examples))
    for batch in scoring_batches(examples):
        logits[batch] = network(batcher([examples[index] for index in batch])).cpu().numpy()
    return logits


def train_network(run: Run) -> Trained:
    trainer = Trainer(run)
    history: list[Epoch] = []
    untrained = trainer.snapshot()
    best, kept, kept_epoch, kept_logits = (-np.inf, -np.inf), untrained, 0, run.stopping_anchor
    for epoch in progress(range(1, run.train.epochs + 1), run.train.epochs, f"seed {run.seed}", "epoch"):
        history.append({"epoch": epoch, "train_loss": trainer.epoch()})
        logits, merit = run.stopping_anchor, (float(epoch), 0.0)
        if run.stopping:
            logits = run.stopping_anchor + network_logits(trainer.network, trainer.batcher, run.stopping)
            f1 = float(macro_f1(labels_of(run.stopping), sigmoid(logits), np.ones(len(logits))))
            loss = float(_stopping_losses(run, logits).mean())
            history[-1] |= {"val_macro_f1": f1, "val_log_loss": loss}
            merit = (-loss, f1) if run.model.name == "anchored" else (f1, -loss)
        if not np.isfinite(list(history[-1].values())).all():
            raise UserError(f"Training diverged in epoch {epoch}. Set train.lr lower than {run.train.lr:g}.")
        if merit > best:
            best, kept, kept_epoch, kept_logits = merit, trainer.snapshot(), epoch, logits
        elif epoch - kept_epoch >= run.train.patience:
            break
    if run.model.name == "anchored" and run.stopping and not _beats_anchor(run, kept_logits):
        kept, kept_epoch = untrained, 0
    return Trained(run.seed, {name: value.cpu().numpy() for name, value in kept.items()}, history, kept_epoch)


def _stopping_losses(run: Run, logits: np.ndarray) -> np.ndarray:
    labels = labels_of(run.stopping)
    return np.asarray(
        log_losses(labels, logits) * (balanced_weight(labels) if run.model.name == "anchored" else 1)
    )


def _beats_anchor(run: Run, logits: np.ndarray) -> bool:
    """By a standard error, since the best of many epochs beats it on a few clips by luck alone."""
    gains = _stopping_losses(run, run.stopping_anchor) - _stopping_losses(run, logits)
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))


class Trainer:
    def __init__(self, run: Run) -> None:
        self.run, self.device = run, choose_device()
        torch.manual_seed(run.seed)
        self.rng = np.random.default_rng(run.seed)
        self.batcher = Batcher(run.streams, run.speakers, run.means, self.device)
        self.network = CFNet(run.widths, run.model).to(self.device)
        self.certainty_head = Head(self.network.fused_width, run.model.head_width).to(self.device)
        weights = [*self.network.parameters(), *self.certainty_head.parameters()]
        self.optimiser = torch.optim.Adam(
            weights, run.train.lr, weight_decay=run.train.weight_decay, fused=True
        )

        labels = labels_of(run.fitted)
        certainty = np.array([example.certainty for example in run.fitted], dtype=float)
        weight = certainty_weight(certainty) if run.train.certainty_weight else np.ones(len(labels))
        # Focal loss would only teach a residual to shrink the anchor, and unbalanced classes to shift it.
        anchored = run.model.name == "anchored"
        self.gamma = 0.0 if anchored else run.train.focal_gamma
        weight = weight * balanced_weight(labels) if anchored else weight
        self.targets = Targets(*map(self._tensor, (labels, weight, certainty)))
        self.anchor = self._tensor(run.fitted_anchor)

    def epoch(self) -> float:
        self.network.train()
        params, lengths = self.run.train, np.array([example.length for example in self.run.fitted])
        losses = []
        for batch in training_batches(lengths, params.batch_size, params.length_buckets, self.rng):
            loss = self.loss(batch)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            losses.append(loss.detach())
        return float(torch.stack(losses).mean())

    def loss(self, batch: np.ndarray) -> Tensor:
        params, rng = self.run.train, self.rng
        examples = [drop_modalities(self.run.fitted[index], params.modality_dropout, rng) for index in batch]
        share = float(rng.beta(params.mixup_alpha, params.mixup_alpha)) if params.mixup_alpha else 1.0
        own, partner = (
            torch.from_numpy(each).to(self.device) for each in (batch, rng.permutation(len(batch)))
        )
        fused = mix(self.network.fuse(self.batcher(examples))[0], share, partner)
        logits = mix(self.anchor[own], share, partner) + self.network.classifier(fused)
        certainty = self.certainty_head(fused)
        as_own, as_partner = (
            total_loss(logits, certainty, self.targets.take(index), self.gamma, params.certainty_loss)
            for index in (own, own[partner])
        )
        return share * as_own + (1 - share) * as_partner

    def snapshot(self) -> dict[str, Tensor]:
        return copy.deepcopy(self.network.state_dict())

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)
