"""What is learned from one fold: a normaliser, a predictor of clips and perhaps one of windows."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from ..runtime.device import network_device
from .architecture import Architecture
from .batches import Batcher
from .dataset import ByClip, Dataset, Example, Parts, labels_of
from .decision import calibrate, is_rare
from .ensemble import mean_of_pieces, raw_scores, readable
from .folds import Fold
from .saved import Fit, Predictor, SavedModel
from .speakers import Centres, fit_normaliser
from .training import Lesson, Trainer

MOST_BATCH_GROWTH = 16


class FoldFitting:
    """Prepares a fold's `trainers`, each with the predictor that its networks join. Then call `finish`."""

    def __init__(
        self, data: Dataset, model: SavedModel, architecture: Architecture, parts: Parts, fold: Fold
    ) -> None:
        self.data, self.model, self.architecture = data, model, architecture
        self.parts, self.fold = parts, fold
        self.normaliser, centres = fit_normaliser(model.extraction.normalise, fold.fitted, model.widths)
        # A held-out speaker's mean has their uncoded clips too, as it does when they are scored.
        people = {clip.person for clip in fold.calibrating}
        theirs = {clip: pieces for clip, pieces in parts.pieces.items() if clip.person in people}
        self.batcher = self._batcher(centres | self.normaliser.centres(theirs))
        self.fit = Fit(
            fitted=_identities(fold.fitted),
            stopping=_identities(fold.stopping),
            scored=_identities(fold.scored),
            means=self.normaliser.means,
        )
        self.fit.store_probes(self.normaliser.probes)
        self.trainers: list[tuple[Predictor, Trainer]] = []
        self._add(self.fit, fold.fitted, self._pieces(fold.stopping), model.train.batch_size)
        windows = self._labelled_windows(fold.fitted)
        if model.has_timeline and len(set(labels_of(windows))) == 2:
            self.fit.timeline = Predictor()
            stopping = {window: [window] for window in self._labelled_windows(fold.stopping)}
            # Larger batches keep the steps of an epoch near those for clips.
            size = model.train.batch_size * min(MOST_BATCH_GROWTH, max(1, len(windows) // len(fold.fitted)))
            self._add(self.fit.timeline, windows, stopping, size)

    def finish(self) -> Fit:
        """Calibrate the trained predictors."""
        fit, fold = self.fit, self.fold
        self._calibrate(fit, self._pieces(fold.calibrating))
        if fit.timeline:
            self._calibrate(
                fit.timeline, {window: [window] for window in self._labelled_windows(fold.calibrating)}
            )
        timeline = fit.timeline or fit
        # Clips without A/H are normalised by themselves here, like those of somebody who never shows it.
        negatives = self._pieces([clip for clip in fold.calibrating if clip.label == 0])
        windows = readable({clip: self.parts.windows.get(clip, []) for clip in negatives})
        scores = self._scores(timeline, self._batcher(self.normaliser.centres(negatives)), windows)
        fit.timeline_calibration = timeline.calibration.sparing(scores)
        return fit

    def _add(self, predictor: Predictor, fitted: list[Example], stopping: ByClip, batch_size: int) -> None:
        summaries = list(map(self.batcher.summarised, fitted))
        anchor, out_of_fold = self.architecture.kind().fit_anchor(summaries, self.model.widths)
        if anchor:
            predictor.store_anchor(anchor)
        stopping_anchor = predictor.anchor_logits(self.batcher, readable(stopping))
        lesson = Lesson(fitted, out_of_fold, stopping, stopping_anchor, batch_size)
        self.trainers.append((predictor, Trainer(self.architecture, self.model.train, self.batcher, lesson)))

    def _calibrate(self, predictor: Predictor, held_out: ByClip) -> None:
        lesson = next(trainer.lesson for own, trainer in self.trainers if own is predictor)
        scores = mean_of_pieces(held_out, self._scores(predictor, self.batcher, readable(held_out)))
        labels, fitted = labels_of(list(held_out)), labels_of(lesson.fitted)
        everything = np.concatenate([labels, fitted])
        # An anchor has out-of-fold scores too. It was tuned on them, which flatters it if a class is rare.
        if predictor.anchor_arrays and not is_rare(fitted.mean()):
            scores, labels = np.concatenate([scores, expit(lesson.fitted_anchor)]), everything
        by_count = self.model.train.balance and is_rare(fitted.mean())
        predictor.calibration = calibrate(scores, labels, everything.mean(), by_count)

    def _scores(self, predictor: Predictor, batcher: Batcher, examples: list[Example]) -> np.ndarray:
        networks = [
            self.architecture.trained_network(each.weights).to(batcher.device) for each in predictor.members
        ]
        return np.asarray(
            raw_scores(networks, batcher, examples, predictor.anchor_logits(batcher, examples)).mean(axis=0)
        )

    def _pieces(self, clips: list[Example]) -> ByClip:
        return {clip: self.parts.pieces[clip] for clip in clips}

    def _labelled_windows(self, clips: list[Example]) -> list[Example]:
        """Label the windows of the clips whose times are known. A/H must fill half of one."""
        known = {clip: self.parts.windows.get(clip, []) for clip in clips if clip.has_known_times}
        return [replace(window, label=int(window.marked_share >= 0.5)) for window in readable(known)]

    def _batcher(self, centres: Centres) -> Batcher:
        return Batcher(self.data, centres, network_device())


def _identities(examples: list[Example]) -> list[str]:
    return sorted({example.identity for example in examples})
