"""Transcripts with a name before each turn, and no ends: typed ones, Google Meet's and Teams' documents."""

import re
from collections import Counter
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from ...base.errors import UserError
from ..numbers import seconds
from ..text_files import tidy
from .cues import Cue, names_in, split_name, spoken

CLOCK = r"\d{1,2}:[0-5]\d(?::[0-5]\d)?"
HEADING = re.compile(rf"([^:?!]{{1,80}}?) [\[(]?({CLOCK})[\])]?:?")  # a name and a time, above the words
STAMP = re.compile(rf"^[\[(]?{CLOCK}[\])]? (?=[^:]{{1,80}}:)| ?[\[(]{CLOCK}[\])]|#{CLOCK}-\d#")
NOTICE = re.compile(r"(?i).{1,80} (?:started|stopped) transcription")
NOT_TRANSCRIPTS = {
    rf"{CLOCK}\s+From\s.*:.*|{CLOCK}\t[^\t]+:\t.*": (
        "is a meeting's chat, which nobody spoke. Name its audio transcript, the .vtt file"
    ),
    rf"\[[^\]]+\] {CLOCK}\s*": (
        "holds saved captions, whose times are the time of day and not the recording's. "
        "Name the audio transcript, the .vtt file, or none"
    ),
}


def read_typed(path: Path, text: str) -> list[Cue]:
    raw = [line for line in text.splitlines() if line.strip()]
    for pattern, cause in NOT_TRANSCRIPTS.items():
        if raw and re.fullmatch(pattern, raw[0]):
            raise UserError(f"{path} {cause}.")
    lines = [tidy(re.sub(r"^([^\t:]{1,30})\t", r"\1: ", line.strip())) for line in raw]
    headed, prefixed = _under_headings(text), _after_names(lines)
    cues = headed if len(headed) > len(prefixed) / 2 else prefixed
    if not cues:
        raise UserError(
            f"{path} does not say who speaks. Start each turn with a name and a colon, such as `I:` and `P:`."
        )
    return [replace(cue, text=words) for cue in cues if (words := spoken(cue.text))]


def _under_headings(text: str) -> list[Cue]:
    """Read paragraphs that open with a name and a time. The others are titles and notices."""
    cues: list[Cue] = []
    for paragraph in re.split(r"\n\s*\n", text):
        lines, is_open = list(filter(None, map(tidy, paragraph.splitlines()))), False
        for line in lines:
            found = HEADING.fullmatch(line)
            if found and (not is_open or found[1] in {cue.speaker for cue in cues}):
                cues.append(Cue(seconds(found[2]), None, found[1]))
                is_open = True
            elif cues and (is_open or not _is_notice(line, cues)):
                cues[-1], is_open = replace(cues[-1], text=f"{cues[-1].text} {line}"), True
    return [cue for cue in cues if cue.text and not re.search(r"\d{4}", cue.speaker or "")]  # or it is a date


def _is_notice(line: str, cues: list[Cue]) -> bool:
    """Know "Jane stopped transcription" in any language, by its name and the full stop that it lacks."""
    begins_with_a_name = line.startswith(tuple({f"{cue.speaker} " for cue in cues}))
    return bool(NOTICE.fullmatch(line)) or (begins_with_a_name and line[-1].isalpha())


def _after_names(lines: list[str]) -> list[Cue]:
    clocks = [place for place, line in enumerate(lines) if re.fullmatch(r"\d\d:\d\d:\d\d", line)]
    is_meet = bool(clocks) and seconds(lines[clocks[0]]) == 0  # above that, it may have a summary
    lines = [tidy(STAMP.sub("", line)) for line in lines[clocks[0] if is_meet else 0 :]]
    names = names_in(lines)
    parts = [split_name(line, names) for line in lines if not re.fullmatch(CLOCK, line)]
    counts = Counter(name for name, _ in parts if name)
    if sum(count > 1 for count in counts.values()) >= 2:  # so `Date:` and its like are a header's
        parts = list(dropwhile(lambda part: counts[part[0] or ""] < 2, parts))
    cues: list[Cue] = []
    for name, words in parts:
        if name:
            cues.append(Cue(None, None, name, words))
        elif cues and not is_meet:
            cues[-1] = replace(cues[-1], text=f"{cues[-1].text} {words}")
    return cues
