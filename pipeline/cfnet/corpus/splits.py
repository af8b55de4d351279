"""Keeping every speaker, and every recording, inside one split."""

from collections import defaultdict
from collections.abc import Iterator

from ..base.errors import listed
from ..base.files import digest_of
from ..base.params import DataParams
from ..base.paths import from_study
from ..runtime.ledger import exchange_split
from .clip import Clip
from .groups import Twins

HELD_OUT_SHARE = 0.15  # of the speakers, for each of val and test


def draw_splits(labelled: list[Clip], seed: int) -> None:
    """Draw the groups' splits. This ignores the labels' values, so correcting one moves nobody."""
    order = sorted({clip.speaker_group for clip in labelled}, key=lambda name: digest_of(seed, name))
    held_out = max(1, round(HELD_OUT_SHARE * len(order))) if len(order) >= 3 else 0
    split = dict(zip(order, ["test"] * held_out + ["val"] * held_out, strict=False))
    for clip in labelled:
        clip.split = split.get(clip.speaker_group, "train")


def moved_speakers(clips: list[Clip], params: DataParams) -> str | None:
    """Remember a draw, and say who has moved since the last one of this corpus and seed."""
    draw, moves = f"{from_study(params.root).resolve()} {params.split_seed}", []
    for speaker, split in {clip.speaker: clip.split for clip in clips if clip.split}.items():
        if (before := exchange_split(speaker, draw, split)) not in (None, split):
            moves.append(f"{speaker} was in {before}, and is in {split}")
    heading = (
        "The speakers have changed, and with them the drawn split, so scores cannot be compared with earlier "
        "ones. To fix it for good, give the table a `split` column: reports/predictions.csv has one to copy."
    )
    return listed(heading, moves) if moves else None


def split_problems(clips: list[Clip], twins: Twins) -> list[str]:
    problems = list(_speaker_problems(clips))
    for one, other in twins:
        if one.split and other.split and one.split != other.split:
            problems.append(
                f"{one.where} ({one.clip_id}, {one.split}) and {other.where} ({other.clip_id}, "
                f"{other.split}) are the same recording in two splits; remove one"
            )
    return problems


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
