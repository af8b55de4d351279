"""Keeping every speaker, and every recording, inside one split."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from ..base.files import digest_of
from .clip import Clip

HELD_OUT_SHARE = 0.15  # of the speakers, for each of val and test
Twins = list[tuple[Clip, Clip]]


def find_twins(spans: list[tuple[Clip, str, float, float]]) -> Twins:
    """Pair the (clip, file digest, start, end) that are mostly the same stretch of the same bytes."""
    by_recording = defaultdict(list)
    for clip, digest, start, end in spans:
        by_recording[digest].append((clip, start, end))
    twins = []
    for shared in by_recording.values():
        for (one, start, end), (other, other_start, other_end) in combinations(shared, 2):
            overlap = min(end, other_end) - max(start, other_start)
            if overlap > min(end - start, other_end - other_start) / 2:
                twins.append((one, other))
    return twins


def settle_splits(clips: list[Clip], twins: Twins, seed: int) -> list[str]:
    """Give each labelled clip a split, and return the problems."""
    labelled = [clip for clip in clips if clip.label is not None]
    twins = [(one, other) for one, other in twins if one.label is not None and other.label is not None]
    if not any(clip.split for clip in clips):
        _draw(labelled, twins, seed)
    problems = list(_speaker_problems(clips))
    for one, other in twins:
        if one.split and other.split and one.split != other.split:
            problems.append(
                f"{one.where} ({one.clip_id}, {one.split}) and {other.where} ({other.clip_id}, "
                f"{other.split}) are the same recording in two splits; remove one"
            )
    return problems


def _draw(labelled: list[Clip], twins: Twins, seed: int) -> None:
    """Draw the speakers' splits. This ignores the labels' values, so correcting one moves nobody."""
    group = {clip.speaker: clip.speaker for clip in labelled}
    for one, other in twins:
        kept, merged = sorted((group[one.speaker], group[other.speaker]))
        group = {speaker: kept if name == merged else name for speaker, name in group.items()}
    order = sorted(set(group.values()), key=lambda name: digest_of(seed, name))
    held_out = max(1, round(HELD_OUT_SHARE * len(order))) if len(order) >= 3 else 0
    split = dict(zip(order, ["test"] * held_out + ["val"] * held_out, strict=False))
    for clip in labelled:
        clip.split = split.get(group[clip.speaker], "train")


def _speaker_problems(clips: list[Clip]) -> Iterator[str]:
    first_rows: dict[str, dict[str, str]] = defaultdict(dict)
    for clip in clips:
        if clip.split:
            first_rows[clip.speaker].setdefault(clip.split, clip.where)
        elif clip.label is not None:
            yield f"{clip.where}: split is empty; write train, val or test, or empty the whole column"
    for speaker, rows in first_rows.items():
        if len(rows) > 1:
            places = " and ".join(f"{split} ({where})" for split, where in rows.items())
            yield f"speaker {speaker!r} is in {places}; keep each speaker in one split"
