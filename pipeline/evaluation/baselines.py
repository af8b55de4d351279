"""What can be scored without the model. Each maps fitted clips and scored clips to probabilities."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from ..model.dataset import Example, labels_of
from ..model.decision import sigmoid
from .scorer import Scorer


def majority(fitted: list[Example], scored: list[Example]) -> np.ndarray:
    return np.full(len(scored), labels_of(fitted).mean())


def prompt(fitted: list[Example], scored: list[Example]) -> np.ndarray:
    """The share of A/H among the answers to the same question, with one average clip added."""
    answers, overall = defaultdict(list), labels_of(fitted).mean()
    for example in fitted:
        if example.prompt:
            answers[example.prompt].append(example.label or 0)
    same = [answers.get(example.prompt or "", []) for example in scored]
    return np.array([(sum(labels) + overall) / (len(labels) + 1) for labels in same])


def tfidf(fitted: list[Example], scored: list[Example]) -> np.ndarray:
    """A linear SVM. Its margin is squashed into a score, which is not calibrated."""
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


def baseline_probabilities(scorer: Scorer) -> dict[str, dict[str, float]]:
    """Each baseline learns from the clips that the model did, fold by fold."""
    clips, fits = [clip for clip in scorer.data.examples if clip.label is not None], scorer.model.about.fits
    found: dict[str, dict[str, float]] = {name: {} for name in BASELINES}
    for fold in {scorer.folds.get(clip.identity) for clip in clips}:
        learned = {identity for fit in (fits if fold is None else [fits[fold]]) for identity in fit.fitted}
        fitted = [clip for clip in clips if clip.identity in learned]
        scored = [clip for clip in clips if scorer.folds.get(clip.identity) == fold]
        for name, baseline in BASELINES.items():
            found[name].update(
                zip((clip.clip_id for clip in scored), baseline(fitted, scored).tolist(), strict=True)
            )
    return found
