"""Interviews to their clips and sessions."""

from collections import defaultdict
from dataclasses import replace

from ...base.errors import UserError
from ...base.params import CodesParams, TurnsParams
from ...base.sessions import Session, Turn
from ...base.spans import Span, shared, without
from ...formats.numbers import clock
from ...formats.transcripts.cues import Cue
from ...media.probe import Recording
from ..clip import Clip, Found, Interview
from ..votes import consensus
from .coders import SLACK_SECONDS, coders_of
from .turns import Spoken, chunk_of, spans_of, turns_of, with_ends
from .who import participants_names, plain


def needs_finding(row: Clip, recording: Recording) -> bool:
    """Tell whether only the sound can say who speaks when."""
    assert row.interview
    cues = row.interview.cues
    if not any(cue.speaker for cue in cues):
        return bool(row.path)
    if not (has_sound(row, recording) and any(cue.text for cue in cues)):
        return False
    return any(cue.end is None for cue in cues) or overruns(cues, recording)


def has_sound(row: Clip, recording: Recording) -> bool:
    """A silent video's may be in the file that `audio` names."""
    return recording.has_audio or bool(row.path and row.audio.path)


def overruns(cues: list[Cue], recording: Recording) -> bool:
    return max((cue.end or cue.start or 0 for cue in cues), default=0) > recording.duration + SLACK_SECONDS


class Cutter:
    """It knows all the rows, since a name that recurs among them is an interviewer's."""

    def __init__(self, rows: list[Clip], rules: TurnsParams, codes: CodesParams) -> None:
        self.rules, self.codes = rules, codes
        self._met: dict[str, list[Clip]] = defaultdict(list)  # by name
        for row in rows:
            for name in {cue.speaker for cue in row.interview.cues if cue.speaker} if row.interview else ():
                self._met[plain(name)].append(row)

    def names_of(self, row: Clip, cues: list[Cue]) -> set[str]:
        assert row.interview
        name, recurring = row.interview.name, set()
        for each in {plain(cue.speaker) for cue in cues if cue.speaker}:
            met = (other for other in self._met[each] if other.speaker != row.speaker)
            if any(other.interview and other.interview.name != name for other in met):
                recurring.add(each)
        return participants_names(cues, row.interview.participant, row.speaker, recurring)

    def cut(self, row: Clip, recording: Recording, found: Found | None) -> tuple[list[Clip], Session]:
        """Cut a row by the turns that were `found` for it, or else by its transcript's."""
        assert row.interview
        cues = found.cues if found else _timed(row, row.interview, recording)
        names = (found and found.participant) or self.names_of(row, cues)
        cues = _within(cues, row.start or 0.0, row.end or recording.duration or None)
        spoken = turns_of(cues, names, self.rules)
        if all(turn.is_short(self.rules) for turn in spoken):
            raise UserError(
                f"{' or '.join(sorted(names))} has no turn of turns.min_seconds or more. "
                "Name another participant, or remove the row"
            )
        others = sorted((chunk_of(cue) for cue in cues if cue.speaker not in names), key=lambda c: c["start"])
        muted = spans_of(others)
        if any(row.audio) or (found and found.participant):  # their own voice is then clear of the others'
            muted = without(muted, spans_of([cue for turn in spoken for cue in turn.cues]))
        span = row.start or 0.0, row.end or recording.duration or max(turn.end for turn in spoken)
        coders = coders_of(row, {plain(name) for name in (*names, row.speaker)}, span, recording.duration)
        clips, turns = [], []
        votes: list[list[int | None]] = [[] for _ in coders]
        for number, turn in enumerate(spoken):
            clip = None if turn.is_short(self.rules) else _clip(row, number, turn, muted, found)
            said = [each.vote((turn.start, turn.end), self.codes) if clip else None for each in coders]
            for theirs, vote in zip(votes, said, strict=True):
                theirs.append(vote[0] if vote else None)
            if clip:
                # A coder's correction comes after their blind vote, and so replaces it.
                clip.votes = {each.name: vote for each, vote in zip(coders, said, strict=True) if vote}
                clip.label, clip.certainty, clip.segments = consensus(list(clip.votes.values()))
                clips.append(clip)
            turns.append(Turn(turn.start, turn.end, turn.text, clip.clip_id if clip else None))
        codings = [each.coding(theirs) for each, theirs in zip(coders, votes, strict=True)]
        return clips, Session(row.speaker, row.interview.name, True, turns, others, codings, row.extra)


def _timed(row: Clip, interview: Interview, recording: Recording) -> list[Cue]:
    """Give a transcript's cues, for a row in whose sound nothing was looked for."""
    cues = interview.cues
    if not any(cue.speaker for cue in cues):
        raise UserError("its transcript does not say who speaks. Put names in it, or give it a recording")
    if row.path and overruns(cues, recording):
        raise misfit(row, recording)
    if any(cue.start is None for cue in cues):
        if row.path:
            raise UserError(
                f"its transcript has no times, and {row.path} no sound to find them in. "
                "Name the file with its sound in `audio`, or empty `path`"
            )
        return cues
    return with_ends(cues, recording.duration or None) if any(cue.end is None for cue in cues) else cues


def misfit(row: Clip, recording: Recording) -> UserError:
    assert row.interview
    last = max(cue.end or cue.start or 0 for cue in row.interview.cues)
    return UserError(
        f"its transcript runs to {clock(last)}, but {row.path} ends at {clock(recording.duration)}. "
        "Name the transcript of this recording, with times in seconds from its start"
    )


def _within(cues: list[Cue], start: float, end: float | None) -> list[Cue]:
    kept = []
    for cue in cues:
        if cue.start is None or cue.end is None:
            kept.append(cue)
        elif start <= (cue.start + cue.end) / 2 and (end is None or cue.start < end):
            kept.append(replace(cue, start=max(cue.start, start), end=min(cue.end, end or cue.end)))
    return kept


def _clip(row: Clip, number: int, turn: Spoken, muted: list[Span], found: Found | None) -> Clip:
    assert row.interview
    place = f"@{turn.start:.10g}-{turn.end:.10g}" if turn.end else f"#{row.speaker}#{number + 1}"
    return replace(
        row,
        where=f"{row.where}, at {clock(turn.start)}" if turn.end else f"{row.where}, turn {number + 1}",
        clip_id=row.interview.name + place,
        interview=None,
        turn_of=row.clip_id,
        start=turn.start if turn.end else None,
        end=turn.end or None,
        muted=shared(muted, [(turn.start, turn.end)]),
        transcript=turn.text,
        chunks=[cue for cue in turn.cues if cue["text"]] if turn.end else [],
        context=turn.context,
        by_whisper=bool(found and found.by_whisper),
        warning=found.warning if found else None,
    )
