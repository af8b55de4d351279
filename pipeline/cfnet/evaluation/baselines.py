"""What can be scored without the model. Each maps fitted clips and scored clips to probabilities."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from ..model.dataset import Example, labels_of
from ..model.decision import sigmoid
from ..model.saved import SavedModel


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
    """Fit a linear SVM. Its margin is squashed into a score, which is not calibrated."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    vectoriser = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    texts = [example.words for example in fitted]
    if not any(map(vectoriser.build_analyzer(), texts)):
        return majority(fitted, scored)
    svm = LinearSVC(random_state=0).fit(vectoriser.fit_transform(texts), labels_of(fitted))
    return sigmoid(svm.decision_function(vectoriser.transform([example.words for example in scored])))


BASELINES: dict[str, Callable[[list[Example], list[Example]], np.ndarray]] = {
    "majority": majority,
    "prompt": prompt,
    "tfidf": tfidf,
}


def baseline_probabilities(model: SavedModel, examples: list[Example]) -> dict[str, dict[str, float]]:
    """Score the labelled clips with each baseline, which learns from what the model did, fold by fold."""
    clips = [clip for clip in examples if clip.label is not None]
    found: dict[str, dict[str, float]] = {name: {} for name in BASELINES}
    for fold in {model.fold_of(clip.identity) for clip in clips}:
        fits = model.fits if fold is None else [model.fits[fold]]
        learned = {identity for fit in fits for identity in fit.fitted}
        fitted = [clip for clip in clips if clip.identity in learned]
        scored = [clip for clip in clips if model.fold_of(clip.identity) == fold]
        for name, baseline in BASELINES.items():
            for clip, probability in zip(scored, baseline(fitted, scored).tolist(), strict=True):
                found[name][clip.clip_id] = probability
    return found
