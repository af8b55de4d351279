"""Who must stay together: speakers who share a recording, as one person does under two ids."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .clip import Clip

Twins = list[tuple[Clip, Clip]]
SHORTEST_SHARED_SECONDS = 5.0  # less is an interjection, or two people speaking at once
NEARLY_ALL = 0.9


class Stretch(NamedTuple):
    clip: Clip
    start: float
    end: float


def find_twins(by_recording: dict[str, list[Stretch]]) -> Twins:
    """Pair the labelled clips that are mostly the same stretch of the same bytes."""
    twins = []
    for stretches in by_recording.values():
        ongoing: list[Stretch] = []
        for one in sorted(stretches, key=lambda each: each.start):
            if one.clip.label is not None:
                ongoing = [other for other in ongoing if other.end > one.start]
                twins += [(other.clip, one.clip) for other in ongoing if _is_same(other, one)]
                ongoing.append(one)
    return twins


def _is_same(one: Stretch, other: Stretch) -> bool:
    shared = min(one.end, other.end) - max(one.start, other.start)
    shorter, longer = sorted((one.end - one.start, other.end - other.start))
    if one.clip.file != other.clip.file and shared >= longer / 2:  # a copy of the file
        return True
    return shared > NEARLY_ALL * longer or shared > max(shorter / 2, SHORTEST_SHARED_SECONDS)


def name_groups(clips: list[Clip], twins: Twins) -> None:
    """Give each clip its `speaker_group`, which is the first id of the speakers that twins join."""
    members = {clip.speaker: {clip.speaker} for clip in clips}
    for one, other in twins:
        if members[one.speaker] is not members[other.speaker]:
            joined = members[one.speaker] | members[other.speaker]
            members |= dict.fromkeys(joined, joined)
    names = {speaker: min(group) for speaker, group in members.items()}
    for clip in clips:
        clip.speaker_group = names[clip.speaker]


def lookalike_speakers(clips: list[Clip]) -> Iterator[str]:
    """Name the ids that are probably one person's, typed in two ways."""
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for clip in clips:
        plain = " ".join(unicodedata.normalize("NFKC", clip.speaker).casefold().split())
        spellings[re.sub(r"^(\d+)[.,]0+$", r"\1", plain)].setdefault(clip.speaker, clip.where)
    for rows in spellings.values():
        if len(rows) > 1:
            places = " and ".join(f"{speaker!r} ({where})" for speaker, where in rows.items())
            yield f"the speakers {places} look alike; spell one person one way, or rename the other"
