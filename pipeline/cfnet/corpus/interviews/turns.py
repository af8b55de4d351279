"""A participant's turns, from everybody's cues."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from ...base.params import TurnsParams
from ...base.spans import Span, joined, total_seconds
from ...base.words import SENTENCE_END, Chunk, join_words, split_words
from ...formats.transcripts.cues import Cue

BACKCHANNEL_WORDS = 3
QUESTION_MARKS = ("?", "\uff1f", "\u061f")
WORDS_PER_SECOND = 2.5


@dataclass
class Spoken:
    """A turn. Where there are no times, its cues' are all 0."""

    cues: list[Chunk]
    context: str = ""
    start: float = field(init=False)
    end: float = field(init=False)

    def __post_init__(self) -> None:
        self.start, self.end = self.cues[0]["start"], max(cue["end"] for cue in self.cues)

    @property
    def text(self) -> str:
        return join_words(cue["text"] for cue in self.cues if cue["text"])

    def is_short(self, rules: TurnsParams) -> bool:
        return self.end > 0 and self.end - self.start < rules.min_seconds


def turns_of(cues: list[Cue], names: Collection[str], rules: TurnsParams) -> list[Spoken]:
    """Join the cues of these names into turns, each with what somebody else last said."""
    runs: list[list[Chunk]] = []
    before: list[list[Cue]] = []  # each run
    between: list[Cue] = []
    reached = 0.0
    for cue in sorted(cues, key=lambda each: each.start or 0):
        if cue.speaker not in names:
            if not (runs and cue.end and cue.end <= reached):  # or it is spoken over the participant
                between.append(cue)
            continue
        chunk = chunk_of(cue)
        if runs and chunk["start"] - reached <= rules.join_seconds and _is_backchannel(between, rules):
            runs[-1].append(chunk)
        else:
            runs.append([chunk])
            before.append(between)
        between, reached = [], max(reached, chunk["end"])
    turns: list[Spoken] = []
    said: list[str] = []
    is_answered = False
    for run, others in zip(runs, before, strict=True):
        words = [word for cue in others if cue.speaker for word in split_words(cue.text)]
        if words and not (said and _is_backchannel(others, rules)):
            # A question goes on across the participant's own "mm".
            said, is_answered = words if is_answered else said + words, False
        context = join_words(said[max(0, len(said) - rules.context_words) :])
        turns += [Spoken(part, context) for part in _cut(run, rules.max_seconds)]
        is_answered = is_answered or not turns[-1].is_short(rules) or _asks(said[-1:])
    return turns


def chunk_of(cue: Cue) -> Chunk:
    return Chunk(start=round(cue.start or 0.0, 3), end=round(cue.end or 0.0, 3), text=cue.text)


def spans_of(chunks: list[Chunk]) -> list[Span]:
    return joined((chunk["start"], chunk["end"]) for chunk in chunks)


def _is_backchannel(cues: list[Cue], rules: TurnsParams) -> bool:
    """Tell whether this is no more than a listener's "mm-hmm". So is nothing at all."""
    words = [word for cue in cues for word in split_words(cue.text)]
    seconds = total_seconds(spans_of(list(map(chunk_of, cues))))
    return seconds <= rules.backchannel_seconds and len(words) <= BACKCHANNEL_WORDS and not _asks(words)


def _asks(words: list[str]) -> bool:
    return any(mark in word for word in words for mark in QUESTION_MARKS)


def _cut(cues: list[Chunk], most_seconds: float) -> list[list[Chunk]]:
    """Cut a long turn at its longest pause near the middle, until every part is short enough."""
    start, ends = cues[0]["start"], list(accumulate((cue["end"] for cue in cues), max))
    if ends[-1] - start <= most_seconds:
        return [cues]
    if len(cues) == 1:
        return [part for half in _halves(cues[0]) for part in _cut([half], most_seconds)]

    def merit(place: int) -> float:
        share = (cues[place]["start"] - start) / (ends[-1] - start)
        pause = max(0, cues[place]["start"] - ends[place - 1])
        return (0.1 + pause + 0.2 * bool(SENTENCE_END.search(cues[place - 1]["text"]))) * share * (1 - share)

    place = max(range(1, len(cues)), key=merit)
    return _cut(cues[:place], most_seconds) + _cut(cues[place:], most_seconds)


def _halves(cue: Chunk) -> list[Chunk]:
    """Halve a cue whose pauses are not known, between sentences if it can be, and by its letters."""
    words, share, place = split_words(cue["text"]), 0.5, 0
    if len(words) >= 4:
        middle = range(len(words) // 4, len(words) - len(words) // 4)
        stops = [n for n in middle if SENTENCE_END.search(words[n - 1])]
        place = min(stops or middle, key=lambda n: abs(n - len(words) / 2))
        share = min(max(len("".join(words[:place])) / len("".join(words)), 0.2), 0.8)
    time = round(cue["start"] + share * (cue["end"] - cue["start"]), 3)
    return [
        Chunk(start=cue["start"], end=time, text=join_words(words[:place])),
        Chunk(start=time, end=cue["end"], text=join_words(words[place:])),
    ]


def with_ends(cues: list[Cue], last: float | None) -> list[Cue]:
    """End each cue where the next starts. Those that start together share the time, by their words."""
    groups = [list(group) for _, group in groupby(sorted(cues, key=lambda cue: cue.start or 0), _start)]
    ended = []
    for group, following in zip(groups, [*groups[1:], None], strict=True):
        counts = [max(1, len(split_words(cue.text))) for cue in group]
        start = _start(group[0])
        end = _start(following[0]) if following else last or start + sum(counts) / WORDS_PER_SECOND
        each = (end - start) / sum(counts)
        for cue, count in zip(group, counts, strict=True):
            ended.append(
                cue if cue.end is not None else Cue(start, start + count * each, cue.speaker, cue.text)
            )
            start += count * each
    return ended


def _start(cue: Cue) -> float:
    return cue.start or 0.0
