"""WebVTT and SRT, as Zoom, Teams and noScribe write them."""

import html
import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

lazy import webvtt

from ...base.errors import UserError
from ..numbers import seconds
from ..text_files import tidy
from .cues import Cue, names_in, split_name, spoken

STAMP = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
TIMES = re.compile(rf"({STAMP}) *--> *({STAMP})(?: .*)?")
UNPADDED = re.compile(r"^\d+:\d(?::\d+)?[.,]\d+ *-->|^\d+:\d+:\d[.,]\d+ *-->", re.MULTILINE)
PADDED = re.compile(r"\d\d:[0-5]\d:[0-5]\d\.\d{3}", re.ASCII)
VOICE = re.compile(r"<v(?:\.[^\s>]*)?(?: ([^>]*))?>")
ROW_NUMBER = re.compile(r"^\d+\n(?=.*-->)", re.MULTILINE)


def read_captions(path: Path, text: str, name_on_first_line: bool = False) -> list[Cue]:
    """Read the cues. An older Teams document has each one's name on a line of its own."""
    cues = []
    for caption in webvtt.from_string(_regular(path, text)).captions:
        start, end, lines = seconds(caption.start), seconds(caption.end), caption.lines
        if name_on_first_line and len(lines) > 1:
            lines = [f"<v {html.escape(lines[0])}>", *lines[1:]]
        before, *rest = VOICE.split(" ".join(lines))
        voiced = [(None, before), *zip(rest[::2], rest[1::2], strict=True)]
        cues += _sharing(start, end, [(name, words) for name, words in voiced if words.strip()])
    if not any(cue.speaker for cue in cues):
        cues = _named_by_prefix(cues)
    return [replace(cue, text=words) for cue in cues if (words := spoken(cue.text))]


def _regular(path: Path, text: str) -> str:
    """Rewrite the times as webvtt-py needs them. It passes over any other cue without a word."""
    lines, in_milliseconds = ["WEBVTT", ""], bool(UNPADDED.search(text))
    trimmed = "\n".join(map(tidy, text.splitlines()))
    numbers = [number for number, line in enumerate(trimmed.split("\n"), start=1) if "-->" in line]
    for line in ROW_NUMBER.sub("", trimmed).split("\n"):
        if "-->" not in line:
            lines.append(line)
            continue
        number = numbers.pop(0)
        if found := TIMES.fullmatch(line):
            try:
                lines += ["", " --> ".join(_stamp(each, in_milliseconds) for each in found.groups())]
            except ValueError as error:
                raise UserError(f"{path} line {number}: the times are {line!r}; {error}.") from None
        elif re.match(r"[-\d\s:.,]*\d[:.,]\d", line):
            raise UserError(
                f"{path} line {number}: {line!r} cannot be read. Write times as 01:15.500 --> 01:17.000."
            )
        else:
            lines.append(line.replace("-->", "--&gt;"))
    return "\n".join(lines)


def _stamp(typed: str, in_milliseconds: bool) -> str:
    """Pad a time. Teams once wrote 2.090 s as 0:0:2.90."""
    if PADDED.fullmatch(typed):
        return typed
    whole, _, fraction = typed.replace(",", ".").partition(".")
    total = round(1000 * seconds(f"{whole}.{fraction.zfill(3) if in_milliseconds else fraction}"))
    return f"{total // 3_600_000:02}:{total // 60_000 % 60:02}:{total // 1000 % 60:02}.{total % 1000:03}"


def _sharing(start: float, end: float, voiced: list[tuple[str | None, str]]) -> list[Cue]:
    """Share a cue's time between its voices, by how much each says."""
    cues, each = [], (end - start) / max(1, sum(len(words) for _, words in voiced))
    for name, words in voiced:
        until = round(start + each * len(words), 3)
        plain = html.unescape(re.sub(r"</?[a-z][^<>]*>", "", words))
        cues.append(Cue(start, until, tidy(html.unescape(name or "")) or None, tidy(plain)))
        start = until
    return cues


def _named_by_prefix(cues: list[Cue]) -> list[Cue]:
    names, named = names_in([cue.text for cue in cues]), []
    for cue in cues:
        name, words = split_name(cue.text, names)
        named.append(replace(cue, speaker=name, text=words))
    given = [cue.speaker for cue in named if cue.speaker]
    if len(given) <= 1 and len(cues) > 1:  # one colon in all the speech
        return cues
    if any(one == following for one, following in pairwise(given)):
        return named  # it names every cue that it can
    for place in range(1, len(named)):  # subtitles give a name only where the speaker changes
        named[place] = replace(named[place], speaker=named[place].speaker or named[place - 1].speaker)
    return named
