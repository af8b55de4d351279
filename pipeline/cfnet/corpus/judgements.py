"""The codes that were saved from a page, as votes on a corpus's turns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ..base.files import digest_of
from ..base.sessions import Coding, Session, Turn
from ..base.spans import Span, joined, shared, shared_seconds, total_seconds, without
from ..base.tables import Media
from ..formats.saved_codes import LABELS, Judgement
from ..runtime.digests import recording_digest
from .clip import Clip
from .votes import Vote, consensus

Rater = tuple[str, bool]  # a coder, and whether they saw a model's answers
LEAST_SHARED_SECONDS = 0.5
UNNAMED = ""  # whoever gave a table's `label` without a `coder`


def key_of(speaker: str, clip: Media) -> str:
    """Name a speaker's part in a recording, or a turn that has none, by content that nobody can guess."""
    content = recording_digest(clip.file) if clip.path and clip.digest else clip.digest
    return "k" + digest_of(speaker, content)[:13]  # the letter keeps it text in a spreadsheet


def span_of(turn: Turn) -> Span:
    return round(turn.start, 3), round(turn.end, 3)


class Judgements:
    """Finds the turns that judgements are of. `keys` are by clip id."""

    def __init__(self, judgements: list[Judgement], keys: dict[str, str]) -> None:
        self.keys, self.unplaced = keys, {id(each): each for each in judgements}
        self._by_key: dict[str, list[Judgement]] = defaultdict(list)
        self._by_name: dict[tuple[str, str], list[Judgement]] = defaultdict(list)
        for each in judgements:
            self._by_key[each.key].append(each)
            if each.path and each.span[1]:  # which finds it after a recording is saved anew
                self._by_name[each.speaker, each.path].append(each)

    def votes_in(self, session: Session) -> dict[Rater, dict[str, Vote]]:
        """Give each rater's votes, by clip id."""
        turns = {turn.clip_id: span_of(turn) for turn in session.turns if turn.clip_id}
        by_key = {(self.keys[clip_id], span): clip_id for clip_id, span in turns.items()}
        by_span = {span: clip_id for clip_id, span in turns.items()}
        keys = dict.fromkeys(key for key, _ in by_key)
        own = [each for key in keys for each in self._by_key.get(key, ())]
        named = [
            each for each in self._by_name.get((session.speaker, session.name), ()) if each.key not in keys
        ]
        votes: dict[Rater, dict[str, Vote]] = defaultdict(dict)
        of_other_turns = defaultdict(list)
        for each in sorted(own + named, key=lambda each: each.coded_at):
            if clip_id := by_key.get(each.turn) or (each.span[1] and by_span.get(each.span)):
                votes[each.coder, each.saw_model][clip_id] = LABELS[each.label], each.segments
                self.unplaced.pop(id(each), None)
            elif each.key in keys:
                of_other_turns[each.coder, each.saw_model].append(each)
        for rater, judged in of_other_turns.items():
            for clip_id, span in turns.items():
                near = [each for each in judged if _reaches([each.span], span)]
                if vote := _carried_over(near, span):
                    votes[rater].setdefault(clip_id, vote)
                    for each in near:
                        self.unplaced.pop(id(each), None)
        return votes

    def notes_on_unplaced(self) -> Iterator[str]:
        by_file = defaultdict(list)
        for each in self.unplaced.values():
            by_file[each.file].append(each)
        for file, (first, *rest) in by_file.items():
            yield (
                f"Not used: {len(rest) + 1} code(s) in {file}, such as {first.speaker}'s in "
                f"{first.path or 'a text'} at {first.span[0]:g} s. The table has no such turn. "
                "If its speaker or recording was renamed, rename them in that file too."
            )


def _reaches(spans: list[Span], turn: Span) -> bool:
    return any(
        0 < shared_seconds([span], [turn]) >= min(LEAST_SHARED_SECONDS, total_seconds([span]) / 2)
        for span in spans
    )


def _carried_over(near: list[Judgement], turn: Span) -> Vote | None:
    """Give what follows for a turn from judgements of turns that were cut otherwise, if anything does."""
    segments = joined(span for each in near for span in each.segments)
    untold = [each.span for each in near if each.label == "yes" and not each.segments]
    if _reaches(segments, turn):
        return 1, [] if untold else shared(segments, [turn])
    if any(total_seconds(without([span], [turn])) < LEAST_SHARED_SECONDS for span in untold):
        return 1, []
    cleared = joined(each.span for each in near if each.label == "no" or each.segments)
    is_open = untold or any(each.label == "unsure" for each in near)
    return None if is_open or shared_seconds(cleared, [turn]) <= total_seconds([turn]) / 2 else (0, [])


def with_votes(session: Session, votes: dict[Rater, dict[str, Vote]]) -> Session:
    """Add votes to a session's codings. They replace what the same rater said of those turns elsewhere."""
    codings = {(each.coder, each.saw_model): each for each in session.codings}
    for (coder, saw_model), own in votes.items():
        empty = Coding(coder, [None] * len(session.turns), [], [], saw_model)
        before = codings.get((coder, saw_model), empty)
        labels, judged, marks, covered = list(before.votes), [], [], []
        for place, turn in enumerate(session.turns):
            if turn.clip_id in own:
                labels[place], segments = own[turn.clip_id]
                judged.append((turn.start, turn.end))
                marks += segments
                if labels[place] == 0 or segments:  # it is known when they saw A/H
                    covered.append((turn.start, turn.end))
        codings[coder, saw_model] = replace(
            before,
            votes=labels,
            marks=joined(without(before.marks, joined(judged)) + marks),
            covered=joined(without(before.covered, joined(judged)) + covered),
        )
    return replace(session, codings=list(codings.values()))


def relabel(clip: Clip, votes: dict[Rater, Vote]) -> None:
    """Label a clip with these votes as well. A correction replaces its coder's earlier vote."""
    counted = dict(clip.votes)
    if not counted and clip.label is not None and not any(saw_model for _, saw_model in votes):
        counted[UNNAMED] = clip.label, clip.segments or []
    for coder, saw_model in sorted(votes):
        counted[coder] = votes[coder, saw_model]
    clip.label, clip.certainty, clip.segments = consensus(list(counted.values()))


def judged(sessions: list[Session], clips: list[Clip], found: Judgements) -> list[Session]:
    """Give the sessions with the judgements' votes, and relabel their clips."""
    by_id, with_theirs = {clip.clip_id: clip for clip in clips if not clip.apart}, []
    for session in sessions:
        votes = found.votes_in(session) if by_id.keys() >= set(session.clip_ids) else {}
        for clip_id in session.clip_ids:
            if own := {rater: each[clip_id] for rater, each in votes.items() if clip_id in each}:
                relabel(by_id[clip_id], own)
        with_theirs.append(with_votes(session, votes))
    return with_theirs


def sessions_of_judgements(judgements: list[Judgement]) -> list[Session]:
    """Make sessions with no table, of the turns that somebody judged."""
    turns: dict[tuple[str, str], dict[str, Turn]] = defaultdict(dict)
    keys, names = {}, {each.key: (each.speaker, each.path) for each in judgements}
    for each in judgements:
        clip_id = str(each.turn)
        turns[names[each.key]][clip_id], keys[clip_id] = Turn(*each.span, "", clip_id), each.key
    found = Judgements(judgements, keys)
    sessions = [Session(speaker, path, False, list(own.values())) for (speaker, path), own in turns.items()]
    return [with_votes(each, found.votes_in(each)) for each in sessions]
