"""What can be scored without the model. Each maps fitted clips and scored clips to scores."""

from collections import defaultdict
from collections.abc import Callable
from itertools import compress

import numpy as np
from scipy.special import expit
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from sklearn.svm import LinearSVC

from ..model.dataset import Example, labels_of
from ..model.decision import calibrate, is_rare
from ..model.folds import speaker_folds
from ..model.saved import SavedModel
from .metrics import Answers

Baseline = Callable[[list[Example], list[Example]], np.ndarray]
CALIBRATION_FOLDS = 5


def majority(fitted: list[Example], scored: list[Example]) -> np.ndarray:
    return np.full(len(scored), labels_of(fitted).mean())


def prompt(fitted: list[Example], scored: list[Example]) -> np.ndarray:
    """Give the share of A/H among the answers to the same question, with one average clip added."""
    answers, overall = defaultdict(list), labels_of(fitted).mean()
    for example in fitted:
        if example.prompt:
            answers[example.prompt].append(example.label or 0)
    same = [answers.get(example.prompt or "", []) for example in scored]
    return np.array([(sum(labels) + overall) / (len(labels) + 1) for labels in same])


def tfidf(fitted: list[Example], scored: list[Example]) -> np.ndarray:
    """Fit a linear SVM, and squash its margin into a score."""
    vectoriser = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    texts = [example.words for example in fitted]
    labels = labels_of(fitted)
    if len(set(labels)) < 2 or not any(map(vectoriser.build_analyzer(), texts)):
        return majority(fitted, scored)
    svm = LinearSVC(random_state=0, class_weight="balanced" if is_rare(labels.mean()) else None)
    svm.fit(vectoriser.fit_transform(texts), labels)
    margins = svm.decision_function(vectoriser.transform([example.words for example in scored]))
    return np.asarray(expit(margins))


BASELINES: dict[str, Baseline] = {
    "majority": majority,
    "prompt": prompt,
    "tfidf": tfidf,
}


def answers_of(baseline: Baseline, fitted: list[Example], scored: list[Example], balance: bool) -> Answers:
    """Decide and calibrate as a model does, on the baseline's out-of-fold scores of the fitted clips."""
    scores, labels = baseline(fitted, scored), labels_of(fitted)
    folds = np.array(speaker_folds(fitted, CALIBRATION_FOLDS, "baselines"))
    if np.ptp(baseline(fitted, fitted)) < 1e-9 or len(set(folds)) < 2:  # it knows the share, and no more
        return Answers.at(scores)
    out_of_fold = np.zeros(len(fitted))
    for fold in set(folds):
        inside, outside = (list(compress(fitted, chosen)) for chosen in (folds == fold, folds != fold))
        out_of_fold[folds == fold] = baseline(outside, inside)
    calibration = calibrate(out_of_fold, labels, labels.mean(), balance and is_rare(labels.mean()))
    return Answers.at(calibration(scores), calibration.threshold)


def baseline_answers(model: SavedModel, examples: list[Example]) -> dict[str, dict[str, tuple[float, bool]]]:
    """Score the labelled clips with each baseline, which learns from what the model did, fold by fold."""
    clips = [clip for clip in examples if clip.label is not None]
    found: dict[str, dict[str, tuple[float, bool]]] = {name: {} for name in BASELINES}
    for fold in {model.fold_of(clip.identity) for clip in clips}:
        fits = model.fits if fold is None else [model.fits[fold]]
        learned = {identity for fit in fits for identity in fit.fitted}
        fitted = [clip for clip in clips if clip.identity in learned]
        scored = [clip for clip in clips if model.fold_of(clip.identity) == fold]
        for name, baseline in BASELINES.items():
            answers = answers_of(baseline, fitted, scored, model.train.balance)
            for clip, probability, prediction in zip(scored, *answers, strict=True):
                found[name][clip.clip_id] = probability, prediction
    return found
