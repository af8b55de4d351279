"""Parsing what people type in each column of a table. A ValueError says what the cell should hold."""

import re

from ..formats.numbers import NUMBER, items_of, number
from .clip import Voice

YES = {"yes", "y", "true", "a/h", "ah"}
USUALLY_YES = {"1", "x", "ambivalence", "ambivalent", "hesitancy", "hesitant", "hesitation"}
NO = {"0", "no", "n", "false", "no a/h", "none"}
UNSURE = {"unsure", "?"}
IDLE_ZEROS = re.compile(r"(?<=\d)([.,]0+)?(e\+0+)?$")  # as spreadsheets write 1.0 and 1.00E+00
SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "validation", "dev"), "val"
)


def code(cell: str, positive: list[str] | None) -> int | None:
    """Read a label or a mark: 1, 0, or None for unsure. With `positive` values listed, any other is 0."""
    word, *listed = (IDLE_ZEROS.sub("", each.casefold().strip()) for each in (cell, *(positive or ())))
    if word in (listed or USUALLY_YES) or word in YES:
        return 1
    if word in UNSURE:
        return None
    if listed or word in NO:
        return 0
    raise ValueError("write 1 or 0 (or yes/no, TRUE/FALSE, unsure), or list what counts in codes.positive")


def prompt(cell: str) -> str:
    """Read a question, undoing the 4.0 that pandas writes for 4 when the column has a gap."""
    return re.sub(r"^(\d+)\.0$", r"\1", cell)


def split(cell: str) -> str:
    if cell.lower() not in SPLITS:
        raise ValueError("write train, val or test")
    return SPLITS[cell.lower()]


def certainty(cell: str) -> float:
    value = number(cell)
    if not 1 <= value <= 3:
        raise ValueError("write a number from 1 to 3, or leave it empty")
    return value


def region(cell: str) -> list[float]:
    items = items_of(cell.strip("()[]"))
    items = items[0].split(",") if len(items) == 1 else items
    values = [number(item) for item in items if re.fullmatch(NUMBER, item)]
    if len(items) == len(values) == 4:
        x, y, width, height = values
        if min(width, height) > 0 and max(x + width, y + height) <= 1.01:
            return values
    raise ValueError("write x y width height as fractions inside the frame, such as 0.5 0 0.5 1")


def voice(cell: str) -> Voice:
    """Read a file, a track, a channel, or several of them in that order."""
    number = r"(?:^|[\s,;]+){}\s*[:=]?\s*(\d{{1,4}})"
    found = re.fullmatch(rf"(?is)(.*?)(?:{number.format('track')})?(?:{number.format('channel')})?", cell)
    assert found  # any text is a path
    path, track, channel = found[1], *(each and int(each) for each in found.groups()[1:])
    if 0 in (track, channel):
        raise ValueError("tracks and channels count from 1")
    return Voice(path or None, track or None, channel or None)
