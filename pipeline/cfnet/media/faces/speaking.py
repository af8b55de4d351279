"""Whose face is the one that speaks at given times, by how each mouth moves."""

from dataclasses import dataclass

import cv2
import numpy as np

from .detector import cut, square

PIXELS = 64
MOUTH, ABOVE = np.s_[42:60, 18:46], np.s_[18:38, 14:50]  # of the face's square
LEAST_SECONDS = 1.0
LEAST_MOVEMENT = 0.02  # a photograph has less
LIVELIER, SURELY = 1.25, 2.5  # a ratio of means, and their difference in standard errors
SELDOM = 0.35  # as often as during the turns


def mouth_movement(before: np.ndarray, image: np.ndarray, box: np.ndarray) -> float:
    """Measure how much more a face's mouth has changed between two pictures than the rest of it."""
    earlier, now = (
        cv2.cvtColor(cut(each, square(box), PIXELS), cv2.COLOR_RGB2GRAY).astype(np.float32)
        for each in (before, image)
    )
    # The head's own movement is undone, by where its eyes and nose were.
    fits = cv2.matchTemplate(earlier[10:46, 6:58], now[ABOVE], cv2.TM_SQDIFF)
    down, across = np.unravel_index(fits.argmin(), fits.shape)
    earlier = np.roll(earlier, (8 - int(down), 8 - int(across)), axis=(0, 1))
    change = np.abs(cv2.GaussianBlur(now - earlier, (0, 0), 1))
    return max(0.0, float((change[MOUTH].mean() - change[ABOVE].mean()) / (now[ABOVE].std() + 1)))


@dataclass(frozen=True, eq=False)
class Seen:
    """One person, as far as their faces could be linked."""

    shots: np.ndarray  # the numbers of those that show them
    movements: np.ndarray  # NaN where there is no picture before


def speakers(people: list[Seen], in_turn: np.ndarray, step: float) -> list[Seen]:
    """Choose those who speak in the shots that are `in_turn`. Several are parts of one person.

    Of two who are seen together, the livelier is chosen, or neither if they are alike.
    """
    talking = {each: _mean(each.movements[in_turn[each.shots]]) for each in people}
    likely = [each for each in people if talking[each] >= LEAST_MOVEMENT and _speaks(each, in_turn, step)]
    chosen = []
    for person in likely:
        own = person.shots[in_turn[person.shots]]
        for other in likely:
            together = np.intersect1d(own, other.shots)
            if other is not person and len(together) > len(own) / 4:
                ours, theirs = (
                    _mean(each.movements[np.isin(each.shots, together)]) for each in (person, other)
                )
                if ours < LIVELIER * theirs:
                    break
        else:
            chosen.append(person)
    return chosen


def _speaks(person: Seen, in_turn: np.ndarray, step: float) -> bool:
    during = in_turn[person.shots]
    inside, outside = (
        each[~np.isnan(each)] for each in (person.movements[during], person.movements[~during])
    )
    if len(inside) * step < LEAST_SECONDS:
        return False
    shown_outside = (~during).sum() / max(1, (~in_turn).sum())
    if len(outside) * step < LEAST_SECONDS or shown_outside < SELDOM * during.sum() / in_turn.sum():
        return True  # as in a speaker view, which shows whoever speaks
    error = np.sqrt(inside.var() / len(inside) + outside.var() / len(outside))
    return bool(inside.mean() > max(LIVELIER * outside.mean(), outside.mean() + SURELY * error))


def _mean(movements: np.ndarray) -> float:
    known = movements[~np.isnan(movements)]
    return float(known.mean()) if len(known) else 0.0
