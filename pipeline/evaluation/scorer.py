"""A saved model applied to a dataset. `evaluate` and `cfnet predict` both score through it."""

from collections.abc import Collection
from typing import Any, TypedDict

import numpy as np
import torch

from ..base.errors import UserError
from ..base.params import MODALITIES
from ..model.batches import Batcher
from ..model.dataset import Dataset, Example
from ..model.decision import sigmoid
from ..model.network import CFNet
from ..model.saved import SavedModel
from ..model.training import network_logits
from ..runtime.device import choose_device
from .windows import Span, by_second, cut, piece_spans, window_spans


class Stretch(TypedDict):
    start: float
    end: float
    probability: float


class Scorer:
    def __init__(self, model: SavedModel, data: Dataset) -> None:
        self.model, self.data, about, device = model, data, model.about, choose_device()
        if any(data.widths.get(name, width) != width for name, width in about.widths.items()):
            raise UserError("The features are not those that the model was trained on. Run `dvc repro`.")
        self.batchers = [Batcher(data.streams, data.speakers, fit.means, device) for fit in model.fits]
        self.networks = [
            [self._network(weights).to(device) for weights in fit.networks] for fit in model.fits
        ]
        self.folds = {identity: fold for fold, record in enumerate(about.fits) for identity in record.scored}
        self.clips = data.usable(about.widths)
        self._text = about.extraction.backbones["text"]
        spans = {clip: piece_spans(clip.start, clip.end, about) for clip in self.clips}
        self.pieces = cut(data, spans, self._text, pieces=True)
        for clip, pieces in self.pieces.items():
            # In its speaker's mean, a long recording counts as the clips that it is cut into.
            for name in clip.steps if (more := len(pieces) - 1) else ():
                data.speakers.add(clip.speaker, name, more, more * data.streams[name].means[clip.clip_id])

    def by_seed(self, examples: list[Example]) -> np.ndarray:
        """Probabilities as [seed, example]. NaN where an example has nothing that the model reads."""
        total, count = np.zeros((self.model.about.train.seeds, len(examples))), np.zeros(len(examples))
        for fold, fit in enumerate(self.model.fits):
            index = [n for n, each in enumerate(examples) if each.modalities and fold in self._fits_for(each)]
            if chosen := [examples[n] for n in index]:
                anchor = fit.anchor.logits(chosen) if fit.anchor else 0.0
                for seed, network in enumerate(self.networks[fold]):
                    logits = network_logits(network, self.batchers[fold], chosen)
                    total[seed, index] += sigmoid(anchor + logits)
                count[index] += 1
        return np.asarray(total / np.where(count, count, np.nan))

    def clip_probabilities(self, modalities: Collection[str] = MODALITIES) -> dict[str, np.ndarray]:
        """Each clip's probability by seed. A long recording's is that of its highest piece."""
        parts = {clip: [piece.only(modalities) for piece in pieces] for clip, pieces in self.pieces.items()}
        return {
            clip.clip_id: scores[:, np.nanargmax(scores.mean(axis=0))]
            for clip, scores in self._score_parts(parts).items()
            if not np.isnan(scores).all()
        }

    def piece_probabilities(self) -> dict[str, list[Stretch]]:
        long = {clip: pieces for clip, pieces in self.pieces.items() if len(pieces) > 1}
        return {
            clip.clip_id: _stretches([(piece.start, piece.end) for piece in long[clip]], scores.mean(axis=0))
            for clip, scores in self._score_parts(long).items()
        }

    def timelines(self, clips: list[Example]) -> dict[str, list[Stretch]]:
        """The model run on windows, with the speaker's statistics fixed."""
        spans = {clip: window_spans(clip.start, clip.end) for clip in clips if clip.end}
        scores = self._score_parts(cut(self.data, spans, self._text, pieces=False))
        return {
            clip.clip_id: _stretches(*by_second(spans[clip], scores[clip].mean(axis=0))) for clip in spans
        }

    @torch.no_grad()
    def attention(self, clip: Example) -> dict[str, list[dict[str, float]]]:
        """The pooling weight of each step of each stream, averaged over the ensemble."""
        members = [(net, self.batchers[fold]) for fold in self._fits_for(clip) for net in self.networks[fold]]
        found: dict[str, list[dict[str, float]]] = {name: [] for name in clip.steps}
        for piece in self.pieces[clip]:
            attended = [network.fuse(batcher([piece]))[1] for network, batcher in members]
            for name, rows in piece.steps.items():
                weights = torch.stack([each[name][: len(rows), 0] for each in attended]).mean(dim=0)
                times = self.data.streams[name].times_of(clip.clip_id, rows)
                steps = zip(times.tolist(), weights.tolist(), strict=True)
                found[name] += [{"time": time, "weight": weight} for time, weight in steps]
        return found

    def _fits_for(self, example: Example) -> Collection[int]:
        """A cross-validated clip is scored only by the fit that never saw it."""
        fold = self.folds.get(example.identity)
        return range(len(self.model.fits)) if fold is None else [fold]

    def _score_parts(self, parts: dict[Example, list[Example]]) -> dict[Example, np.ndarray]:
        scores = self.by_seed([part for each in parts.values() for part in each])
        ends = np.cumsum([len(each) for each in parts.values()], dtype=int)
        return dict(zip(parts, np.split(scores, ends, axis=1)[:-1], strict=True))

    def _network(self, weights: dict[str, Any]) -> CFNet:
        network = CFNet(self.model.about.widths, self.model.about.model)
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
        return network.eval()


def _stretches(spans: list[Span], probabilities: np.ndarray) -> list[Stretch]:
    return [
        Stretch(start=round(start, 3), end=round(end, 3), probability=probability)
        for (start, end), probability in zip(spans, probabilities.tolist(), strict=True)
        if not np.isnan(probability)
    ]
