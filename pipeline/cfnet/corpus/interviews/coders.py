"""What a coder's marks say of each of a participant's turns."""

from dataclasses import dataclass

from ...base.errors import UserError
from ...base.params import CodesParams
from ...base.sessions import Coding
from ...base.spans import Span, joined, shared, shared_seconds, without
from ...formats.numbers import clock
from ..clip import Clip, Marked
from ..votes import Vote
from .who import plain

SLACK_SECONDS = 2.0  # by which times may run past a recording's end


@dataclass(frozen=True)
class Coder:
    name: str
    spans: dict[int | None, list[Span]]  # those marked 1, 0 and unsure
    covered: list[Span]
    saw_model: bool

    def vote(self, turn: Span, params: CodesParams) -> Vote | None:
        """Give their vote, or None for a turn that they did not get to."""
        seconds = turn[1] - turn[0]
        least = max(1e-3, min(params.min_seconds, seconds)) - 1e-6
        for value in (1, None, 0):
            if shared_seconds(self.spans[value], [turn]) >= least:
                return value, shared(self.spans[1], [turn])
        return (0, []) if shared_seconds(self.covered, [turn]) > seconds / 2 else None

    def coding(self, votes: list[int | None]) -> Coding:
        sure = without(self.covered, without(self.spans[None], self.spans[1]))
        return Coding(self.name, votes, self.spans[1], sure, self.saw_model)


def coders_of(row: Clip, names: set[str], span: Span, recording_seconds: float) -> list[Coder]:
    """Gather the marks that are about the participant, who has these `plain` names."""
    assert row.interview
    if row.interview.codes and not span[1]:
        raise UserError("its transcript has no times, so no mark can be placed. Give it a recording")
    by_coder: dict[tuple[str, bool], list[Marked]] = {}
    for marked in _about(row.interview.codes, names):
        by_coder.setdefault((marked.coder, marked.saw_model), []).append(marked)
    coders = []
    for (name, saw_model), own in sorted(by_coder.items(), key=lambda each: each[0][1]):
        spans = {value: joined(span for each in own for span in each.spans[value]) for value in (1, 0, None)}
        touched = joined(span for each in (*spans.values(), *(m.covered or [] for m in own)) for span in each)
        if touched and recording_seconds and touched[-1][1] > recording_seconds + SLACK_SECONDS:
            raise UserError(
                f"{own[0].file} has marks up to {clock(touched[-1][1])}, but {row.path} ends at "
                f"{clock(recording_seconds)}. Name the codes of this recording"
            )
        covered = [span] if any(each.covered is None for each in own) else shared(touched, [span])
        inside = {value: shared(each, [span]) for value, each in spans.items()}
        coders.append(Coder(name, inside, covered, saw_model))
    return coders


def _about(codes: list[Marked], names: set[str]) -> list[Marked]:
    """Leave out the tiers of other people, in a file that has several people's."""
    kept = []
    for file in dict.fromkeys(each.file for each in codes):
        own = [each for each in codes if each.file == file]
        people = {plain(each.person) for each in own if each.person}
        if len(people) > 1 and not people & names:
            raise UserError(
                f"{file} has codes of {' and '.join(sorted(people))}, and none of them is the participant. "
                "Give the participant's tiers their id, or their name in the transcript"
            )
        kept += [each for each in own if len(people) == 1 or not each.person or plain(each.person) in names]
    return kept
