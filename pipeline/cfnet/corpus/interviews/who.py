"""Which of the people in an interview is the participant. Nothing is guessed."""

import re
from collections import defaultdict
from collections.abc import Collection

from ...base.errors import UserError
from ...base.spans import joined, total_seconds
from ...base.words import split_words
from ...formats.numbers import clock, seconds
from ...formats.tiers import OTHERS_TIER
from ...formats.transcripts.cues import Cue

NUMBERED = re.compile(r"(?:speaker|spk|voice|channel|track|s)?[\W_]*\d+")  # a program's, and so nobody's name
NEAR_SECONDS = 1.0
WORDS_SHOWN = 10


def participants_names(cues: list[Cue], typed: str, speaker: str, recurring: Collection[str]) -> set[str]:
    """Give the participant's names in the cues. `recurring` holds the `plain` names of other people's."""
    names = {plain(cue.speaker): cue.speaker for cue in cues if cue.speaker}
    if typed.startswith("@") and plain(typed) not in names:
        return {_speaking_at(cues, typed)}
    if typed:
        asked = [typed] if plain(typed) in names else list(filter(str.strip, typed.split(";")))
        if unknown := [name for name in asked if plain(name) not in names]:
            raise _ask(f"participant is {unknown[0].strip()!r}, who is not among those who speak", cues)
        return {names[plain(name)] for name in asked}
    names.pop(OTHERS_TIER, None)
    if plain(speaker) in names and not NUMBERED.fullmatch(plain(speaker)):
        return {names[plain(speaker)]}
    new = [name for name in names if name not in recurring or NUMBERED.fullmatch(name)]
    if len(names) == 1 or (len(names) == 2 and len(new) == 1):
        return {names[new[0] if new else next(iter(names))]}
    raise _ask("it is not known who the participant is", cues)


def plain(name: str) -> str:
    return " ".join(name.casefold().split())


def _speaking_at(cues: list[Cue], typed: str) -> str:
    try:
        time = seconds(typed[1:].strip())
    except ValueError as error:
        raise UserError(f"participant is {typed!r}; after the @, {error}") from None
    timed = [
        (cue.start, cue.end, cue.speaker) for cue in cues if cue.start is not None and cue.end is not None
    ]
    for reach in (0, NEAR_SECONDS):
        if names := {name for start, end, name in timed if name and start - reach <= time < end + reach}:
            break
    if len(names) != 1:
        raise _ask(
            f"participant is {typed}, when {'several people speak' if names else 'nobody speaks'}", cues
        )
    return names.pop()


def _ask(cause: str, cues: list[Cue]) -> UserError:
    mend = "Write one of these as `participant`, or @ and a time at which they speak"
    return UserError("\n      ".join([f"{cause}. {mend}:", *who_speaks(cues)]))


def who_speaks(cues: list[Cue]) -> list[str]:
    """Describe each person: how long they talk, a time to listen at, and their first words."""
    theirs = defaultdict(list)
    for cue in cues:
        theirs[cue.speaker or "(no name)"].append(cue)
    lines = []
    for name, own in theirs.items():
        words = [word for cue in own for word in split_words(cue.text)]
        spans = joined((cue.start, cue.end) for cue in own if cue.start is not None and cue.end is not None)
        facts = [f"{len(words)} word(s)"]
        if spans:
            longest = max(spans, key=lambda span: span[1] - span[0])
            facts = [
                f"talks for {clock(round(total_seconds(spans)))}",
                f"listen at @{clock(sum(longest) / 2)}",
            ]
        if words:
            facts.append(f'begins "{" ".join(words[:WORDS_SHOWN])}"')
        lines.append(f"{name}: {', '.join(facts)}")
    return lines
