"""Drawing the turns to be coded, and dealing them out to coders."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import zip_longest

from ..base.errors import UserError
from ..base.files import digest_of
from ..base.sessions import Session
from .judgements import span_of


@dataclass(frozen=True)
class Sampling:
    turns: int | None = None  # None is all
    coders: list[str] = field(default_factory=list)
    shared: float | None = None  # of the turns, which every coder gets. None is all
    seed: int = 0

    def __post_init__(self) -> None:
        if self.shared is not None and len(self.coders) < 2:
            raise UserError("--shared needs two coders or more. Name them, as in --coders ann,bo.")


def draw(sessions: list[Session], keys: dict[str, str], sampling: Sampling) -> dict[str, list[str]]:
    """Give the coders of each drawn turn, by clip id. Participants give turns in rounds, so equally many."""
    lots = defaultdict(list)
    for session in sessions:
        for turn in session.turns:
            if turn.clip_id:
                lot = digest_of(sampling.seed, keys[turn.clip_id], span_of(turn))
                lots[session.speaker].append((lot, turn.clip_id))
    rounds = zip_longest(*map(sorted, lots.values()))
    drawn = [clip_id for each in rounds for _, clip_id in sorted(filter(None, each))][: sampling.turns]
    coders = sampling.coders
    for_all = len(drawn) if sampling.shared is None else round(sampling.shared * len(drawn))
    given = dict.fromkeys(drawn[:for_all], coders)
    # Dealt participant by participant, so that no coder's habits are taken for a participant's.
    rest = set(drawn[for_all:])
    in_order = (
        clip_id for own in sorted(map(sorted, lots.values())) for _, clip_id in own if clip_id in rest
    )
    return given | {clip_id: [coders[place % len(coders)]] for place, clip_id in enumerate(in_order)}
