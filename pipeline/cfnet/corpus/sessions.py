"""The sessions of a corpus, whether it lists interviews or clips."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..base.params import TurnsParams
from ..base.sessions import Coding, Session, Turn
from ..base.spans import joined
from ..base.tables import Media
from .clip import Clip
from .repeats import CODER


class Digests(NamedTuple):
    turns: str  # of all that interviews' turns are found from
    codes: str  # of who their participants are, and of their coders' marks


@dataclass
class Cut:
    """What is known of a corpus's interviews, besides their clips."""

    rules: TurnsParams
    sessions: list[Session] = field(default_factory=list)
    names: dict[str, list[str]] = field(default_factory=dict)  # the clips in whose transcripts each speaks


def sessions_of_clips(clips: list[Clip], media: list[Media]) -> list[Session]:
    """Make a session of each speaker's clips in each recording, where they are no interview's."""
    groups = defaultdict(list)
    for clip, span in zip(clips, media, strict=True):
        if not (clip.turn_of or clip.interview):
            groups[clip.speaker, clip.apart, clip.file].append((clip, span))
    return [_session(sorted(own, key=lambda each: each[1].start)) for own in groups.values()]


def _session(own: list[tuple[Clip, Media]]) -> Session:
    first = own[0][0]
    turns = [Turn(span.start, span.end, clip.transcript, clip.clip_id) for clip, span in own]
    codings = []
    for coder in dict.fromkeys(coder for clip, _ in own for coder in clip.votes):
        votes, marks, covered = [], [], []
        for clip, span in own:
            vote, segments = clip.votes.get(coder, (None, []))
            votes.append(vote)
            if clip.path and (vote == 0 or (vote and segments)):  # it is known when they saw A/H
                marks += segments if vote else []
                covered.append((span.start, span.end))
        codings.append(Coding(coder, votes, joined(marks), joined(covered)))
    columns = {
        name: cell if all(clip.extra.get(name) == cell for clip, _ in own) else None
        for name, cell in first.extra.items()
        if name != CODER
    }
    return Session(first.speaker, first.path or "", False, turns, [], codings, columns)
