"""How far coders agree with each other, and a model with them: by turn, time, event and participant."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from ..base.sessions import Coding, Session
from ..base.spans import Span, joined, shared
from ..base.tables import Row
from ..inference.timelines import Stretch, episodes
from ..model.decision import ratio
from .metrics import Resamples
from .reliability import cohens_kappa, icc, krippendorffs_alpha, linked_events

Values = dict[str, np.ndarray]  # each measure, in each resample
BIN_SECONDS = 1.0
SYMMETRIC = ("kappa", "time_kappa", "event_f1", "icc")
MODEL = "\0model"  # no coder's name


class Raters:
    """The coders of some sessions. Intervals resample participants, each with all their sessions."""

    def __init__(self, sessions: list[Session], resamples: int) -> None:
        blind = [
            replace(each, codings=[own for own in each.codings if not own.saw_model]) for each in sessions
        ]
        self.sessions = [each for each in blind if len(each.codings) > 1]
        self.speakers = list(dict.fromkeys(each.speaker for each in self.sessions))
        self.resamples = Resamples(len(self.speakers), resamples)
        together = (combinations(sorted(own.coder for own in each.codings), 2) for each in self.sessions)
        self.pairs = sorted({pair for each in together for pair in each})
        self.coders = sorted({coder for pair in self.pairs for coder in pair})

    def between(self, one: str, other: str, amounts: dict[str, float] | None = None) -> Values:
        """Compare `other` with `one`. `amounts` stand for one's votes in the counts, by clip id."""
        count, weights = len(self.speakers), self.resamples.weights
        by_turn, by_time, events = np.zeros((count, 2, 2)), np.zeros((count, 2, 2)), np.zeros((count, 3))
        totals = np.zeros((count, 2))
        for session in self.sessions:
            codings, place = (
                {each.coder: each for each in session.codings},
                self.speakers.index(session.speaker),
            )
            if one not in codings or other not in codings:
                continue
            ours, theirs = codings[one], codings[other]
            for turn, first, second in zip(session.turns, ours.votes, theirs.votes, strict=True):
                if first is not None and second is not None:
                    by_turn[place, first, second] += 1
                    totals[place] += amounts[str(turn.clip_id)] if amounts else first, second
            covered = shared(ours.covered, theirs.covered)
            marks = shared(ours.marks, covered), shared(theirs.marks, covered)
            by_time[place] += _bins(covered, *marks)
            events[place] += linked_events(*marks), len(marks[0]), len(marks[1])
        linked, first_made, second_made = (weights @ events).T
        return {
            "turns": weights @ by_turn.sum(axis=(1, 2)),
            "kappa": cohens_kappa(np.tensordot(weights, by_turn, 1)),
            "time_kappa": cohens_kappa(np.tensordot(weights, by_time, 1)),
            "event_precision": ratio(linked, second_made),
            "event_recall": ratio(linked, first_made),
            "event_f1": ratio(2 * linked, first_made + second_made),
            "icc": icc(totals, weights * by_turn.any(axis=(1, 2))),
        }

    def of_all(self) -> Values:
        """Give alpha over all turns, and the ICC of the counts of those turns that every coder coded."""
        blocks, owners = [], []
        for session in self.sessions:
            votes = {each.coder: each.votes for each in session.codings}
            none = [None] * len(session.turns)
            blocks.append(np.array([votes.get(coder, none) for coder in self.coders], float).T)
            owners += [self.speakers.index(session.speaker)] * len(session.turns)
        all_votes, weights = np.vstack(blocks), self.resamples.weights
        is_whole, totals = ~np.isnan(all_votes).any(axis=1), np.zeros((len(self.speakers), len(self.coders)))
        np.add.at(totals, np.array(owners)[is_whole], all_votes[is_whole])
        has_any = np.isin(range(len(totals)), np.array(owners)[is_whole])
        # Turns with the same votes count alike, which keeps the weights small.
        units = np.column_stack([owners, np.sort(np.nan_to_num(all_votes, nan=-1), axis=1)])
        units, counts = np.unique(units, axis=0, return_counts=True)
        unit_weights = weights[:, units[:, 0].astype(int)] * counts
        return {
            "turns": unit_weights @ ((units[:, 1:] >= 0).sum(axis=1) > 1),
            "alpha": krippendorffs_alpha(units[:, 1:], unit_weights),
            "icc": icc(totals, weights * has_any),
        }

    def summary(self, values: Values, prefix: str = "") -> dict[str, float]:
        found: dict[str, float] = {}
        for name, each in values.items():
            found |= {name: int(each[0])} if name == "turns" else self.resamples.summary(prefix + name, each)
        return found


def among_coders(sessions: list[Session], resamples: int) -> dict[str, Any]:
    """Give the coders' agreement, as a whole and for each pair. Without two who share a turn, it is empty."""
    raters = Raters(sessions, resamples)
    pairs = {pair: values for pair in raters.pairs if (values := raters.between(*pair))["turns"][0]}
    if not pairs:
        return {}
    means = _means(pairs.values(), SYMMETRIC[:-1])
    return {
        "coders": raters.coders,
        "participants": len(raters.speakers),
        **raters.summary(raters.of_all() | means),
        "pairs": [{"coders": list(pair), **raters.summary(values)} for pair, values in pairs.items()],
    }


def model_beside_coders(
    sessions: list[Session], rows: list[Row], timelines: dict[str, list[Stretch]], resamples: int
) -> dict[str, float]:
    """Compare the model's mean agreement with a coder and theirs with each other, on the clips of `rows`."""
    by_id = {row["clip_id"]: row for row in rows}
    blind = [replace(each, codings=[own for own in each.codings if not own.saw_model]) for each in sessions]
    several = [each for each in blind if len(each.codings) > 1]  # both figures are then of the same people
    judged = [
        _with_model(each, by_id, timelines) for each in several or blind if by_id.keys() & each.clip_ids
    ]
    raters, amounts = Raters(judged, resamples), {key: row["probability"] for key, row in by_id.items()}
    if not raters.pairs:
        return {}
    ours = [raters.between(*pair, amounts) for pair in raters.pairs if MODEL in pair]
    theirs = [raters.between(*pair) for pair in raters.pairs if MODEL not in pair]
    model = _means(ours, SYMMETRIC)
    found = {"participants": len(raters.speakers), **raters.summary(model, "model_")}
    if theirs:
        coders = _means(theirs, SYMMETRIC)
        found |= raters.summary(coders, "coders_")
        found |= raters.summary({f"{name}_diff": model[name] - coders[name] for name in SYMMETRIC})
    return found


def _with_model(session: Session, rows: dict[str, Row], timelines: dict[str, list[Stretch]]) -> Session:
    """Add the model as a coder, and keep the others to the turns that it judged."""
    own = [rows.get(turn.clip_id or "") for turn in session.turns]
    marks, timed = [], []
    for row in filter(None, own):
        timeline = timelines.get(row["clip_id"], [])
        marks += [(each["start"], each["end"]) for each in episodes(timeline, row["timeline_threshold"])]
        timed += [(each["start"], each["end"]) for each in timeline]
    codings = [
        Coding(MODEL, [row["prediction"] if row else None for row in own], joined(marks), joined(timed))
    ]
    for each in session.codings:
        votes = [vote if row else None for vote, row in zip(each.votes, own, strict=True)]
        codings.append(replace(each, votes=votes, covered=shared(each.covered, joined(timed))))
    return replace(session, codings=codings)


def _means(pairs: Iterable[Values], names: Iterable[str]) -> Values:
    """Average each measure over the pairs for which it is defined."""
    stacks = {name: np.array([each[name] for each in pairs]) for name in names}
    return {
        name: ratio(np.nansum(each, axis=0), (~np.isnan(each)).sum(axis=0)) for name, each in stacks.items()
    }


def _bins(covered: list[Span], one: list[Span], other: list[Span]) -> np.ndarray:
    """Count the covered seconds by whether each of two coders marked their middle."""
    middles = np.arange(BIN_SECONDS / 2, covered[-1][1] if covered else 0, BIN_SECONDS)
    inside, first, second = (
        np.searchsorted(np.ravel(each), middles, "right") % 2 for each in (covered, one, other)
    )
    return np.bincount(2 * first + second, inside, 4).reshape(2, 2)
