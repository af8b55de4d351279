"""Rows of a table that describe one clip, as they do when each coder has a row."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from statistics import mean

from ..base.words import split_words
from .clip import Clip
from .votes import consensus

CODER = "coder"
LEAST_UNIQUE_WORDS = 8  # anybody says "Yes, I do" twice


def merge_coders(table: list[tuple[Clip, str]]) -> list[Clip]:
    """Make one clip of the rows that different coders have for it. Each row comes with its coder, or ""."""
    rows: dict[Hashable, list[Clip]] = defaultdict(list)
    seen: Counter[Hashable] = Counter()
    for clip, coder in table:
        content = _content(clip), clip.split
        seen[coder, content] += 1
        rows[(content, seen[coder, content]) if coder else clip.where].append(clip)
    return [_by_majority(each) if len(each) > 1 else each[0] for each in rows.values()]


def repeated_rows(clips: list[Clip]) -> Iterator[str]:
    """Name the labelled rows that repeat an earlier one, and would count it twice."""
    first_rows: dict[Hashable, Clip] = {}
    for clip in clips:
        is_certain = (
            clip.path or clip.start is not None or len(split_words(clip.transcript)) >= LEAST_UNIQUE_WORDS
        )
        if clip.typed and clip.label is not None and is_certain:
            first = first_rows.setdefault(_content(clip), clip)
            if first.clip_id != clip.clip_id:  # a repeated id is named as such
                yield (
                    f"{clip.where}: this repeats {first.where}. If each is one coder's, name them in a "
                    f"column `{CODER}`; if it was said twice, give each its start; or else remove one"
                )


def _content(clip: Clip) -> Hashable:
    place = clip.path, clip.start, clip.end, tuple(clip.region or ()), clip.audio
    return clip.speaker, place, clip.transcript, clip.prompt, clip.context


def _by_majority(rows: list[Clip]) -> Clip:
    """Take the coders' consensus. A certainty that they gave themselves goes before their agreement."""
    votes = {coder: vote for row in rows for coder, vote in row.votes.items()}
    label, certainty, segments = consensus(list(votes.values()))
    given = [row.certainty for row in rows if label is not None and row.label == label and row.certainty]
    return replace(
        rows[0],
        label=label,
        certainty=mean(given) if given else certainty,
        segments=segments,
        votes=votes,
        extra=rows[0].extra | {CODER: "; ".join(str(row.extra[CODER]) for row in rows)},
    )
