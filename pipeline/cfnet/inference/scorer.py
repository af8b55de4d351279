"""A saved model applied to examples. `evaluate` and `cfnet predict` both score through it."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import torch

from ..base.errors import UserError
from ..base.params import MODALITIES
from ..base.plugins import find_part
from ..model.architecture import Architecture
from ..model.batches import Batch, Batcher
from ..model.dataset import ByClip, Dataset, Example, Parts
from ..model.ensemble import mean_of_pieces, raw_scores, readable
from ..model.network import CFNet
from ..model.saved import Predictor, SavedModel
from ..model.tuning import Tuning
from ..runtime.device import network_device
from .timelines import Stretch, by_second, stretch


class Estimate(NamedTuple):
    probability: float
    by_seed: np.ndarray  # what each seed would give alone


def check_plugins(model: SavedModel) -> None:
    """Make sure that the plug-ins at hand are the very ones that the model was trained with."""
    for part in Architecture.of(model.params, model.widths).parts:
        part.require_digest(model.plugins.get(part.key))
    for modality in model.widths:
        part = find_part(f"{modality}.encoder", getattr(model.extraction, modality).encoder)
        part.require_digest(model.extraction.backbones[modality].plugin)


class Scorer:
    """It only reads: it extracts nothing, and leaves the dataset as it was."""

    def __init__(self, model: SavedModel, data: Dataset, parts: Parts) -> None:
        if any(data.widths.get(name, width) != width for name, width in model.widths.items()):
            raise UserError("The features are not those that the model was trained on. Run `dvc repro`.")
        check_plugins(model)
        self.model, self.data, self.parts = model, data, parts
        self.clips = list(parts.pieces)
        tuning = Tuning.of(model.extraction, model.widths)
        self._architecture = Architecture.of(model.params, model.widths, model.reads_context, tuning)
        self._networks = [self._networks_of(fit) for fit in model.fits]
        self._batchers = []
        for fit in model.fits:
            centres = fit.normaliser(model.extraction.normalise).centres(parts.pieces)
            self._batchers.append(Batcher(data, centres, network_device()))

    def estimates(self, modalities: Collection[str] = MODALITIES) -> dict[str, Estimate]:
        """Give each clip's probability. A long recording's is the mean of its pieces', by duration."""
        kept = {
            clip: [each.only(modalities) for each in pieces] for clip, pieces in self.parts.pieces.items()
        }
        means = mean_of_pieces(kept, self._probabilities(kept))
        return {
            clip.clip_id: Estimate(float(mean[0]), mean[1:])
            for clip, mean in zip(kept, means.T, strict=True)
            if not np.isnan(mean[0])
        }

    def piece_probabilities(self) -> dict[str, list[Stretch]]:
        return self._stretches(
            {clip: pieces for clip, pieces in self.parts.pieces.items() if len(pieces) > 1}
        )

    def timelines(self) -> dict[str, list[Stretch]]:
        """Run the model on each clip's windows, with the speaker's statistics fixed."""
        windows = self._stretches(self.parts.windows, of_timeline=True)
        return {
            clip.clip_id: by_second(clip.start, clip.end, windows[clip.clip_id])
            for clip in self.parts.windows
        }

    @torch.no_grad()
    def attention(self, clip: Example) -> dict[str, list[dict[str, float]]]:
        """Give the pooling weight of each step of each stream, averaged over the ensemble."""
        found: dict[str, list[dict[str, float]]] = {name: [] for name in clip.steps}
        for piece in self.parts.pieces[clip]:
            attended = [network.encode(batch).attention for network, batch in self._members_with(piece)]
            for name, rows in piece.steps.items():
                weights = torch.stack([each[name][: len(rows), 0] for each in attended]).mean(dim=0)
                times = self.data.streams[name].times_of(clip.clip_id, rows)
                steps = zip(times.tolist(), weights.tolist(), strict=True)
                found[name] += [{"time": time, "weight": weight} for time, weight in steps]
        return found

    @torch.no_grad()
    def fusion_weights(self, clip: Example) -> dict[str, float]:
        """Give the fusion's named weights, if it has any, averaged over the ensemble and the pieces."""
        if not hasattr(self._networks[0][0].fusion, "named_weights"):
            return {}
        found = defaultdict(list)
        for piece in self.parts.pieces[clip]:
            for network, batch in self._members_with(piece):
                for name, weight in network.fusion.named_weights(network.encode(batch).embeddings).items():
                    found[name].append(float(weight))
        return {name: float(np.mean(weights)) for name, weights in found.items()}

    def _members_with(self, example: Example) -> list[tuple[CFNet, Batch]]:
        """Pair each network that scores an example with the example as its input."""
        pairs = []
        for fold in self.model.fits_for(example.identity):
            batch = self._batchers[fold]([example])
            pairs += [(network, batch) for network in self._networks[fold]]
        return pairs

    def _networks_of(self, predictor: Predictor) -> list[CFNet]:
        return [
            self._architecture.trained_network(each.weights).to(network_device())
            for each in predictor.members
        ]

    def _stretches(self, parts: ByClip, of_timeline: bool = False) -> dict[str, list[Stretch]]:
        found: dict[str, list[Stretch]] = {clip.clip_id: [] for clip in parts}
        for part, probability in zip(
            readable(parts), self._probabilities(parts, of_timeline)[0], strict=True
        ):
            found[part.clip_id].append(stretch(part.start, part.end, probability))
        return found

    def _probabilities(self, parts: ByClip, of_timeline: bool = False) -> np.ndarray:
        """Score the `readable` parts. The first row is the ensemble's, and the others are its seeds'."""
        examples = readable(parts)
        scores, fits = np.zeros((self.model.train.seeds, len(examples))), np.zeros(len(examples))
        for fold, fit in enumerate(self.model.fits):
            if index := [n for n, each in enumerate(examples) if fold in self.model.fits_for(each.identity)]:
                chosen, predictor = [examples[n] for n in index], (of_timeline and fit.timeline) or fit
                networks = self._networks[fold] if predictor is fit else self._networks_of(predictor)
                anchor = predictor.anchor_logits(self._batchers[fold], chosen)
                scores[:, index] += raw_scores(networks, self._batchers[fold], chosen, anchor)
                fits[index] += 1
        scores = np.vstack([scores.mean(axis=0), scores]) / fits
        folds = np.array([self.model.fold_of(each.identity) for each in examples])
        for fold in set(folds):
            scores[:, folds == fold] = self.model.calibration(fold, of_timeline)(scores[:, folds == fold])
        return np.asarray(scores)
