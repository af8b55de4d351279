"""A saved model applied to examples. `evaluate` and `cfnet predict` both score through it."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import torch

from ..base.errors import UserError
from ..base.params import MODALITIES
from ..base.plugins import find_part
from ..model.architecture import Architecture
from ..model.batches import Batch, Batcher
from ..model.dataset import Dataset, Example
from ..model.decision import sigmoid
from ..model.network import CFNet, network_logits
from ..model.saved import SavedModel
from ..model.speakers import Speakers
from ..model.windows import ByClip, Parts
from ..runtime.device import network_device
from .timelines import Stretch, by_second, stretches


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
        device, speakers = network_device(), _speakers_by_piece(data, parts.pieces)
        self._batchers = [Batcher(data.streams, speakers, fit.means, device) for fit in model.fits]
        architecture = Architecture.of(model.params, model.widths)
        self._networks = []
        for fit in model.fits:
            self._networks.append(
                [architecture.trained_network(each.weights).to(device) for each in fit.members]
            )

    def by_seed(self, examples: list[Example]) -> np.ndarray:
        """Give probabilities as [seed, example], with NaN for one that has nothing the model reads."""
        total, count = np.zeros((self.model.train.seeds, len(examples))), np.zeros(len(examples))
        for fold, fit in enumerate(self.model.fits):
            index = [
                n for n, each in enumerate(examples) if each.modalities and fold in self._folds_for(each)
            ]
            chosen = [examples[n] for n in index]
            anchor = fit.anchor_logits(chosen)
            for seed, network in enumerate(self._networks[fold]):
                total[seed, index] += sigmoid(anchor + network_logits(network, self._batchers[fold], chosen))
            count[index] += 1
        return np.asarray(total / np.where(count, count, np.nan))

    def clip_probabilities(self, modalities: Collection[str] = MODALITIES) -> dict[str, np.ndarray]:
        """Give each clip's probability by seed. A long recording's is that of its highest piece."""
        kept = {
            clip: [each.only(modalities) for each in pieces] for clip, pieces in self.parts.pieces.items()
        }
        found = {}
        for clip, scores in self._score_parts(kept).items():
            if not np.isnan(scores).all():
                found[clip.clip_id] = scores[:, np.nanargmax(scores.mean(axis=0))]
        return found

    def piece_probabilities(self) -> dict[str, list[Stretch]]:
        long = {clip: pieces for clip, pieces in self.parts.pieces.items() if len(pieces) > 1}
        found = {}
        for clip, scores in self._score_parts(long).items():
            found[clip.clip_id] = stretches(
                [(each.start, each.end) for each in long[clip]], scores.mean(axis=0)
            )
        return found

    def timelines(self) -> dict[str, list[Stretch]]:
        """Run the model on each clip's windows, with the speaker's statistics fixed."""
        found = {}
        for clip, scores in self._score_parts(self.parts.windows).items():
            spans = [(window.start, window.end) for window in self.parts.windows[clip]]
            found[clip.clip_id] = by_second(spans, scores.mean(axis=0))
        return found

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
        for fold in self._folds_for(example):
            batch = self._batchers[fold]([example])
            pairs += [(network, batch) for network in self._networks[fold]]
        return pairs

    def _folds_for(self, example: Example) -> Collection[int]:
        """Choose the fits that score an example. A cross-validated one gets only that which never saw it."""
        fold = self.model.fold_of(example.identity)
        return range(len(self.model.fits)) if fold is None else [fold]

    def _score_parts(self, parts: ByClip) -> dict[Example, np.ndarray]:
        scores = self.by_seed([part for each in parts.values() for part in each])
        ends = np.cumsum([len(each) for each in parts.values()], dtype=int)
        return dict(zip(parts, np.split(scores, ends, axis=1)[:-1], strict=True))


def _speakers_by_piece(data: Dataset, pieces: ByClip) -> Speakers:
    """Count a long recording, in its speaker's mean, as the clips that it is cut into."""
    speakers = data.speakers.copy()
    for clip, parts in pieces.items():
        if more := len(parts) - 1:
            for name in clip.steps:
                speakers.add(clip.speaker, name, more, more * data.streams[name].means[clip.clip_id])
    return speakers
