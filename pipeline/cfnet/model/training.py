"""Training one network, with early stopping."""

import copy
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from ..base.errors import UserError
from ..base.params import TrainParams
from ..runtime.progress import progress
from .adversary import SpeakerAdversary
from .architecture import Architecture
from .batches import Batcher, training_batches
from .dataset import ByClip, Example, labels_of
from .decision import cut_for_share, is_rare, log_losses, logits_of, macro_f1
from .ensemble import mean_of_pieces, raw_scores, readable
from .exchange import has_exchanges, principal_axes
from .network import Head
from .objective import Targets, balanced_weight, certainty_weight, drop_modalities, mix, total_loss
from .optimiser import Adam
from .saved import Member

STEPS_PER_SECOND, STEPS_BESIDES = 20_000, 6  # the rest of the network costs as much as so many
STEP_WIDTH = 200  # a token in a tuned layer of this width costs as much as a step


class Lesson(NamedTuple):
    """What a network learns from. Its logits are added to the anchor's, which are zeros for plain CF-Net."""

    fitted: list[Example]
    fitted_anchor: np.ndarray
    stopping: ByClip  # in pieces
    stopping_anchor: np.ndarray
    batch_size: int


class Trainer:
    """Trains networks on one lesson. It makes them only in `train`, so a worker can be sent it before."""

    def __init__(
        self, architecture: Architecture, params: TrainParams, batcher: Batcher, lesson: Lesson
    ) -> None:
        self.architecture, self.params, self.batcher, self.lesson = architecture, params, batcher, lesson
        self.share = float(labels_of(lesson.fitted).mean())
        self.balancing = params.balance and is_rare(self.share)
        self.stopping_labels = labels_of(list(lesson.stopping))

    @property
    def rough_seconds(self) -> float:
        """Guess how long one core takes for all the epochs, which tells whether workers pay."""
        steps = sum(example.length + STEPS_BESIDES for example in self.lesson.fitted)
        if tuning := self.architecture.tuning:
            tokens = sum(self.batcher.tokens.count(example.words) for example in self.lesson.fitted)
            steps += round(tokens * tuning.count * (self.batcher.tokens.width / STEP_WIDTH) ** 2)
        return self.params.epochs * steps / STEPS_PER_SECOND

    def train(self, seed: int) -> Member:
        self._start(seed)
        untrained, stopping = self._weights(), self.lesson.stopping
        member = Member(seed=seed, kept_epoch=0, history=[], weights=untrained)
        anchor_alone = logits_of(mean_of_pieces(stopping, expit(self.lesson.stopping_anchor)))
        best, best_logits = (-np.inf, -np.inf), anchor_alone
        for epoch in progress(range(1, self.params.epochs + 1), self.params.epochs, f"seed {seed}", "epoch"):
            scores = {"epoch": epoch, "train_loss": self._epoch()}
            logits = self._stopping_logits()
            if not np.isfinite([scores["train_loss"], *logits]).all():
                raise UserError(
                    f"Training diverged in epoch {epoch}. Set train.lr lower than {self.params.lr:g}."
                )
            merit = float(epoch), 0.0  # with nothing to stop on, the last epoch is the best
            if stopping:
                f1, loss = self._stopping_f1(logits), float(self._stopping_losses(logits).mean())
                scores |= {"val_macro_f1": f1, "val_log_loss": loss}
                merit = (f1, -loss) if self.params.stop_by == "macro_f1" else self.kind.merit(f1, loss)
            member.history.append({name: float(value) for name, value in scores.items()})
            if merit > best:
                best, best_logits = merit, logits
                member.kept_epoch, member.weights = epoch, self._weights()
            elif epoch - member.kept_epoch >= self.params.patience:
                break
        gains = self._stopping_losses(anchor_alone) - self._stopping_losses(best_logits)
        if stopping and not self.kind.keeps_network(gains):
            member.kept_epoch, member.weights = 0, untrained
        return member

    def _start(self, seed: int) -> None:
        """Make a new network, its optimiser and its targets."""
        device, params = self.batcher.device, self.params
        self.kind = self.architecture.kind()
        torch.manual_seed(seed)
        self.rng = np.random.default_rng(seed)
        self.network = self.architecture.network().to(device)
        if self.network.exchange and has_exchanges(self.lesson.fitted):
            axes = {name: torch.tensor(each) for name, each in principal_axes(self.lesson.fitted).items()}
            self.network.exchange.load_state_dict(axes, strict=False)
        self.certainty_head = Head(self.network.fused_width, self.architecture.params.head_width).to(device)
        self._start_adversary()
        self._start_optimiser()

        labels = labels_of(self.lesson.fitted)
        certainty = np.array([example.certainty for example in self.lesson.fitted], dtype=float)
        weight = self._class_weights(labels)
        if params.certainty_weight:
            weight = weight * certainty_weight(certainty)
        self.targets = Targets(self._tensor(labels), self._tensor(weight), self._tensor(certainty))
        self.fitted_anchor = self._tensor(self.lesson.fitted_anchor)

    def _start_adversary(self) -> None:
        self.adversary = None
        if strength := self.params.speaker_adversary:
            names, numbers = np.unique([each.speaker for each in self.lesson.fitted], return_inverse=True)
            widths = self.network.fused_width, self.architecture.params.head_width
            self.adversary = SpeakerAdversary(*widths, len(names), strength).to(self.batcher.device)
            self.speakers = torch.from_numpy(numbers).to(self.batcher.device)

    def _start_optimiser(self) -> None:
        """Pretrained layers have a rate of their own, and a pull towards their start in place of decay."""
        params, named = self.params, self.network.named_parameters()
        weights = [each for name, each in named if not name.startswith("tuned.")]
        weights += [
            each for head in (self.certainty_head, self.adversary) if head for each in head.parameters()
        ]
        self.optimisers = [Adam(weights, params.lr, params.weight_decay)]
        if self.network.tuned:
            self.optimisers.append(
                Adam(self.network.tuned.parameters(), params.tune_lr, pull=params.tune_pull)
            )

    def _epoch(self) -> float:
        self.network.train()
        lengths = np.array([example.length for example in self.lesson.fitted])
        losses = []
        for batch in training_batches(lengths, self.lesson.batch_size, self.params.length_buckets, self.rng):
            loss = self._loss(batch)
            loss.backward()
            for optimiser in self.optimisers:
                optimiser.step()
            losses.append(loss.detach())
        return float(torch.stack(losses).mean())

    def _loss(self, batch: np.ndarray) -> Tensor:
        """Give a batch's loss, with modality dropout, and each clip mixed up with a partner."""
        params, rng, device = self.params, self.rng, self.batcher.device
        examples = [
            drop_modalities(self.lesson.fitted[index], params.modality_dropout, rng) for index in batch
        ]
        share = float(rng.beta(params.mixup_alpha, params.mixup_alpha)) if params.mixup_alpha else 1.0
        own = torch.from_numpy(batch).to(device)
        partner = torch.from_numpy(rng.permutation(len(batch))).to(device)
        unmixed = self.network.fuse(self.batcher(examples))
        fused = mix(unmixed, share, partner)
        logits = mix(self.fitted_anchor[own], share, partner) + self.network.classifier(fused)
        certainty, gamma = self.certainty_head(fused), self.kind.focal_gamma(params)
        as_own = total_loss(logits, certainty, self.targets.take(own), gamma, params.certainty_loss)
        as_partner = total_loss(
            logits, certainty, self.targets.take(own[partner]), gamma, params.certainty_loss
        )
        loss = share * as_own + (1 - share) * as_partner
        if self.adversary:
            adversarys = self.adversary(unmixed, self.targets.label[own], self.speakers[own])
            return loss + adversarys - adversarys.detach()  # it has a gradient, but is no part of the curve
        return loss

    def _class_weights(self, labels: np.ndarray) -> np.ndarray:
        weights = self.kind.class_weights(labels)
        return balanced_weight(labels) if self.balancing and len(set(weights)) == 1 else weights

    def _stopping_logits(self) -> np.ndarray:
        pieces, anchor = self.lesson.stopping, self.lesson.stopping_anchor
        (scores,) = raw_scores([self.network], self.batcher, readable(pieces), anchor)
        return logits_of(mean_of_pieces(pieces, scores))

    def _stopping_f1(self, logits: np.ndarray) -> float:
        labels = self.stopping_labels
        cut = cut_for_share(logits, labels, self.share) if self.balancing else 0.0
        return float(macro_f1(labels, logits >= cut, np.ones(len(labels))))

    def _stopping_losses(self, logits: np.ndarray) -> np.ndarray:
        return log_losses(self.stopping_labels, logits) * self._class_weights(self.stopping_labels)

    def _weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in copy.deepcopy(self.network.state_dict()).items()}

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.batcher.device)
