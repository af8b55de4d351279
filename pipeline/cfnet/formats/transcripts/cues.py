"""What every transcript is read into, and telling a speaker's name from the start of their words."""

import re
from collections import Counter
from dataclasses import dataclass

from ...base.words import has_letters
from ..text_files import tidy

PREFIX = re.compile(r"(?:[-–>]+ ?)?\[?([^:：?!]{1,80}?)\]? ?(?::(?!\d|//)|：) ?(.*)")  # noqa: RUF001
NOT_SPOKEN = re.compile(r"</?[A-Za-z][^<>]*>|<[\d:.]+>|\[[^\[\]]*\]|\{\\[^{}]*\}|\(\.+\)")
MOST_NAME_WORDS = 8
PARTICLES = frozenset("da de del der di du la le van von".split())


@dataclass(frozen=True)
class Cue:
    """Something that one person said. A file may lack any part of that."""

    start: float | None
    end: float | None
    speaker: str | None
    text: str = ""


def spoken(text: str) -> str:
    """Take out tags and transcribers' notes, such as <UNSURE>, [laughs] and (..)."""
    words = re.sub(r" (?=[,.?!;]+(?: |$))", "", tidy(NOT_SPOKEN.sub(" ", text))).lstrip(",.; ")
    return words if has_letters(words) else ""


def names_in(lines: list[str]) -> set[str]:
    """Find what stands before colons and is a name: it recurs, or is written like one."""
    prefixes = Counter(found[1] for line in lines if (found := PREFIX.fullmatch(line)))
    names, is_usual = set(), prefixes.total() > len(lines) / 2
    for prefix, count in prefixes.items():
        words = len(prefix.split())
        recurs = (count > 1 or is_usual) if words == 1 else count >= max(3, len(lines) / 50)
        if words <= MOST_NAME_WORDS and (recurs or _is_capitalised(prefix)):
            names.add(prefix)
    return names


def split_name(line: str, names: set[str]) -> tuple[str | None, str]:
    found = PREFIX.fullmatch(line)
    return (found[1], found[2]) if found and found[1] in names else (None, line)


def _is_capitalised(prefix: str) -> bool:
    words = re.sub(r"\(.*\)", "", prefix).split()
    return not any(word.islower() and word not in PARTICLES for word in words)
