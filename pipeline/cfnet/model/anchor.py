"""The anchor: the mean logit of linear models over the text embedding, TF-IDF and the markers."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..extractors.hesitancy import MARKERS
from .dataset import Example, labels_of
from .decision import log_losses
from .folds import speaker_folds
from .objective import balanced_weight

LEAST_SPEAKERS = 5  # a rarer term may give its speaker away, and teaches nothing
INNER_FOLDS = 5
INNER_REPEATS = 2
# Inverse regularisation. Every view has rows of about unit length, so one grid serves them all.
STRENGTHS = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0)
SHARPNESS = np.linspace(0.25, 4, 16)
STANDARD_DEVIATIONS = 4.0


def _counter(terms: list[str] | None = None) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+(?:'\w+)?", vocabulary=terms)


def _plain(example: Example) -> str:
    return example.words.replace("\u2019", "'")


@dataclass
class Anchor:
    terms: list[str]
    prompts: list[str]
    arrays: dict[str, np.ndarray]  # "<view>.<what>", and "sharpness"

    @property
    def views(self) -> list[str]:
        return [key.removesuffix(".weights") for key in sorted(self.arrays) if key.endswith(".weights")]

    def logits(self, examples: list[Example]) -> np.ndarray:
        """Average the views' logits. A view that a clip lacks has no say."""
        total = np.zeros(len(examples))
        for view in self.views if examples else ():
            rows, present = self.design(view, examples)
            total += present * (rows @ self.arrays[f"{view}.weights"] + self.arrays[f"{view}.bias"])
        return np.asarray(total * self.arrays["sharpness"] / max(1, len(self.views)))

    def design(self, view: str, examples: list[Example]) -> tuple[Any, np.ndarray]:
        """Give a view's rows, and which clips have it."""
        if view == "tfidf":
            from sklearn.preprocessing import normalize

            counts = _counter(self.terms).transform(map(_plain, examples)).astype(float)
            counts.data = 1 + np.log(counts.data)
            rows = normalize(counts.multiply(self.arrays["tfidf.idf"]).tocsr())
            return rows, np.array([bool(example.words) for example in examples])
        centre, scale = self.arrays[f"{view}.centre"], self.arrays[f"{view}.scale"]
        raw = self.raw(view, examples, len(centre))
        standard = np.clip(np.nan_to_num((raw - centre) / scale), -STANDARD_DEVIATIONS, STANDARD_DEVIATIONS)
        return standard / np.sqrt(len(centre)), ~np.isnan(raw).all(axis=1)

    def raw(self, view: str, examples: list[Example], width: int = 0) -> np.ndarray:
        """Give a dense view's values before scaling, with NaN where one is missing."""
        if view == "embedding":
            return np.array(
                [np.full(width, np.nan) if each.text is None else each.text for each in examples], float
            )
        markers = np.array([[each.markers.get(name) for name in MARKERS] for each in examples], float)
        asked = [
            [each.prompt == prompt if each.prompt in self.prompts else None for prompt in self.prompts]
            for each in examples
        ]
        return np.hstack([np.log1p(markers), np.array(asked, float)])


def fit_anchor(examples: list[Example], text_width: int) -> tuple[Anchor, np.ndarray]:
    """Fit the anchor, and give its out-of-fold logits for these clips."""
    analyse = _counter().build_analyzer()
    terms = _widely_used(examples, lambda example: analyse(_plain(example)))
    prompts = _widely_used(examples, lambda example: [example.prompt] if example.prompt else [])
    anchor = Anchor(terms, prompts, {})
    views = [
        view for view, there in (("markers", True), ("embedding", text_width), ("tfidf", terms)) if there
    ]
    labels, out_of_fold = labels_of(examples), []
    folds = np.array([speaker_folds(examples, INNER_FOLDS, f"anchor {n}") for n in range(INNER_REPEATS)])
    for view in views:
        if view == "tfidf":
            used_in = _counter(terms).transform(map(_plain, examples)).getnnz(axis=0)
            anchor.arrays["tfidf.idf"] = 1 + np.log((1 + len(examples)) / (1 + used_in))
        else:
            raw = np.ma.masked_invalid(anchor.raw(view, examples, text_width))
            spread = raw.std(axis=0).filled(0)
            anchor.arrays[f"{view}.centre"] = raw.mean(axis=0).filled(0)
            anchor.arrays[f"{view}.scale"] = np.where(spread > 1e-6, spread, np.inf)
        rows, present = anchor.design(view, examples)
        trials = {strength: _cross_validate(rows, labels, present, folds, strength) for strength in STRENGTHS}
        strength = min(trials, key=lambda each: _loss(labels, trials[each]))
        weights, bias = _logistic(rows, labels, present, strength)
        anchor.arrays |= {f"{view}.weights": weights, f"{view}.bias": bias}
        out_of_fold.append(trials[strength])
    # A mean of shrunken models is too timid. One factor mends that, and moves no decision.
    mean = np.mean(out_of_fold, axis=0)
    anchor.arrays["sharpness"] = np.array([min(SHARPNESS, key=lambda factor: _loss(labels, factor * mean))])
    return anchor, mean.mean(axis=0) * anchor.arrays["sharpness"]


def _widely_used(examples: list[Example], terms_of: Callable[[Example], list[str]]) -> list[str]:
    users = defaultdict(set)
    for example in examples:
        for term in terms_of(example):
            users[term].add(example.speaker)
    return sorted(term for term, speakers in users.items() if len(speakers) >= LEAST_SPEAKERS)


def _logistic(
    rows: Any, labels: np.ndarray, chosen: np.ndarray, strength: float
) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.linear_model import LogisticRegression

    if len(set(labels[chosen])) < 2:
        return np.zeros(rows.shape[1]), np.zeros(1)
    fitted = LogisticRegression(C=strength, class_weight="balanced", max_iter=500, tol=1e-6)
    fitted.fit(rows[chosen], labels[chosen])
    return fitted.coef_[0], fitted.intercept_


def _cross_validate(
    rows: Any, labels: np.ndarray, present: np.ndarray, folds: np.ndarray, strength: float
) -> np.ndarray:
    logits = np.zeros(folds.shape)
    for repeat, fold_of in enumerate(folds):
        for fold in set(fold_of):
            weights, bias = _logistic(rows, labels, present & (fold_of != fold), strength)
            logits[repeat, fold_of == fold] = rows[fold_of == fold] @ weights + bias
    return np.asarray(logits * present)


def _loss(labels: np.ndarray, logits: np.ndarray) -> float:
    return float((log_losses(labels, logits) * balanced_weight(labels)).mean())
