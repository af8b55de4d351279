"""The anchor: a blend of linear models over the words, the context, the markers and the streams."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
lazy from sklearn.feature_extraction.text import CountVectorizer
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.preprocessing import normalize

from ..base.files import digest_of
from ..base.params import STREAMS
from ..extractors.hesitancy import MARKERS
from .dataset import Example, labels_of
from .decision import log_losses
from .exchange import SIDES, components_and_products, has_exchanges, principal_axes
from .folds import speaker_folds
from .objective import balanced_weight

LEAST_SPEAKERS = 5  # a rarer term may give its speaker away, and teaches nothing
INNER_FOLDS = 5
INNER_REPEATS, MANY_EXAMPLES = 2, 2000
# Inverse regularisation. Every view has rows of about unit length, so one grid serves them all.
STRENGTHS = (0.1, 1.0, 10.0, 100.0)
# The streams' centres already know the direction of A/H, which would flatter a weaker one in every fold.
STREAM_STRENGTHS = (100.0,)
USUAL_FACTOR = 1.0  # in log odds, for each standard deviation of a view's logits
STANDARD_DEVIATIONS = 4.0
EXCHANGE_VIEWS = ("context", "exchange")


def _counter(terms: list[str] | None = None) -> Any:
    return CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+(?:'\w+)?", vocabulary=terms)


def _plain(example: Example) -> str:
    return example.words.replace("\u2019", "'")


@dataclass
class Anchor:
    terms: list[str]
    prompts: list[str]  # digests, since a question may be personal
    arrays: dict[str, np.ndarray]  # "<view>.<what>", and "shift"

    @property
    def views(self) -> list[str]:
        return [key.removesuffix(".weights") for key in sorted(self.arrays) if key.endswith(".weights")]

    def logits(self, examples: list[Example]) -> np.ndarray:
        """Sum the views' logits. A view that a clip lacks has no say."""
        total = np.zeros(len(examples))
        for view in self.views if examples else ():
            rows, present = self.design(view, examples)
            weights, bias, limits = (self.arrays[f"{view}.{name}"] for name in ("weights", "bias", "limits"))
            total += present * np.clip(rows @ weights + bias, *limits)
        return np.asarray(total + self.arrays["shift"])

    def design(self, view: str, examples: list[Example]) -> tuple[Any, np.ndarray]:
        """Give a view's rows, and which clips have it."""
        if view == "tfidf":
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
        if view in EXCHANGE_VIEWS:
            return self._exchanges(examples)[EXCHANGE_VIEWS.index(view)]
        if view in STREAMS:
            missing = np.full(width, np.nan)
            return np.array([each.means[view] if view in each.steps else missing for each in examples], float)
        markers = np.array([[each.markers.get(name) for name in MARKERS] for each in examples], float)
        digests = [digest_of(each.prompt) for each in examples]
        asked = [[own == known if own in self.prompts else None for known in self.prompts] for own in digests]
        return np.hstack([np.log1p(markers), np.array(asked, float)])

    def _exchanges(self, examples: list[Example]) -> tuple[np.ndarray, np.ndarray]:
        axes = {
            key.removeprefix("axes."): each for key, each in self.arrays.items() if key.startswith("axes.")
        }
        missing = np.full(len(axes["text_mean"]), np.nan)
        sides = (
            [getattr(each, side) if each.has_context else missing for each in examples] for side in SIDES
        )
        return components_and_products(axes, *map(np.array, sides))


def fit_anchor(examples: list[Example], widths: dict[str, int]) -> tuple[Anchor, np.ndarray]:
    """Fit the anchor, and give its out-of-fold logits for these clips, which a `Batcher` has summarised."""
    analyse = _counter().build_analyzer()
    terms = _widely_used(examples, lambda example: analyse(_plain(example)))
    prompts = _widely_used(examples, lambda example: [example.prompt] if example.prompt else [])
    anchor = Anchor(terms, list(map(digest_of, prompts)), {})
    dense = {"markers": 0} | {name: 2 * widths[name] for name in STREAMS if name in widths}
    if "text" in widths:
        dense["embedding"] = widths["text"]
    if has_exchanges(examples):
        anchor.arrays |= {f"axes.{name}": each for name, each in principal_axes(examples).items()}
        dense |= dict.fromkeys(EXCHANGE_VIEWS, 0)
    views = [*dense, "tfidf"] if terms else list(dense)
    labels, out_of_fold = labels_of(examples), []
    repeats = range(INNER_REPEATS if len(examples) < MANY_EXAMPLES else 1)
    folds = np.array([speaker_folds(examples, INNER_FOLDS, f"anchor {n}") for n in repeats])
    for view in views:
        if view == "tfidf":
            used_in = _counter(terms).transform(map(_plain, examples)).getnnz(axis=0)
            anchor.arrays["tfidf.idf"] = 1 + np.log((1 + len(examples)) / (1 + used_in))
        else:
            raw = np.ma.masked_invalid(anchor.raw(view, examples, dense[view]))
            spread = raw.std(axis=0).filled(0)
            anchor.arrays[f"{view}.centre"] = raw.mean(axis=0).filled(0)
            anchor.arrays[f"{view}.scale"] = np.where(spread > 1e-6, spread, np.inf)
        rows, present = anchor.design(view, examples)
        strengths = STREAM_STRENGTHS if view in STREAMS else STRENGTHS
        trials = {strength: _cross_validate(rows, labels, present, folds, strength) for strength in strengths}
        # What counts is how well a strength ranks the clips, since its logits are scaled afterwards.
        strength = min(trials, key=lambda each: _blend(labels, trials[each][None])[1])
        weights, bias = _logistic(rows, labels, present, strength)
        anchor.arrays |= {f"{view}.weights": weights, f"{view}.bias": bias}
        out_of_fold.append(trials[strength])
    (*factors, shift), _ = _blend(labels, np.array(out_of_fold))
    for view, factor, logits in zip(views, factors, out_of_fold, strict=True):
        # However strange a clip is, a view says no more of it than it has said of any other.
        anchor.arrays[f"{view}.limits"] = factor * np.array([logits.min(), logits.max()])
        anchor.arrays[f"{view}.weights"] *= factor
        anchor.arrays[f"{view}.bias"] *= factor
    anchor.arrays |= {"shift": np.array([shift])}
    return anchor, np.tensordot(factors, out_of_fold, 1).mean(axis=0) + shift


def _blend(labels: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, float]:
    """Find a factor, from 0 up, for each view's [repeat, clip] logits, and a shift. Give their loss too."""
    spreads = np.maximum(logits.std(axis=(1, 2)), 1e-6)
    standard, weights = logits / spreads[:, None, None], balanced_weight(labels)
    # The loss is only as sure as the rarer class is large, and so the factors are drawn towards 0.
    pull = 1 / (2 * np.bincount(labels).min() * USUAL_FACTOR**2)

    def loss(values: np.ndarray) -> float:
        blended = np.tensordot(values[:-1], standard, 1) + values[-1]
        return float((log_losses(labels, blended) * weights).mean() + pull * values[:-1] @ values[:-1] / 2)

    best = minimize(loss, np.zeros(len(logits) + 1), bounds=[(0, None)] * len(logits) + [(None, None)])
    return best.x / [*spreads, 1], float(best.fun)


def _widely_used(examples: list[Example], terms_of: Callable[[Example], list[str]]) -> list[str]:
    users = defaultdict(set)
    for example in examples:
        for term in terms_of(example):
            users[term].add(example.group)
    return sorted(term for term, speakers in users.items() if len(speakers) >= LEAST_SPEAKERS)


def _logistic(
    rows: Any, labels: np.ndarray, chosen: np.ndarray, strength: float
) -> tuple[np.ndarray, np.ndarray]:
    if len(set(labels[chosen])) < 2:
        return np.zeros(rows.shape[1]), np.zeros(1)
    fitted = LogisticRegression(alpha=1 / strength, class_weight="balanced", max_iter=500, tol=1e-6)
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
