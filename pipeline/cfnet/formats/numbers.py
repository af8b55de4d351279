"""Numbers and times, as people type them. A ValueError says what should have been typed."""

import re

NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
EXPONENT = r"(?:[eE][-+]?\d\d?)?"
TIME = rf"(?:\d+:){{0,2}}{NUMBER}"


def number(cell: str) -> float:
    if not re.fullmatch(NUMBER + EXPONENT, cell):
        raise ValueError("write a number, such as 2.5")
    return float(cell.replace(",", "."))


def seconds(cell: str) -> float:
    if not re.fullmatch(TIME + EXPONENT, cell):
        raise ValueError("write seconds, such as 75.5, or h:mm:ss, such as 0:01:15.5")
    parts = [float(part) for part in cell.replace(",", ".").split(":")]
    if any(part >= 60 for part in parts[1:]):
        raise ValueError("minutes and seconds after a colon must be under 60")
    return round(sum(part * 60**place for place, part in enumerate(reversed(parts))), 6)


def items_of(cell: str) -> list[str]:
    """Split on spaces and semicolons. A comma before a space separates; any other is decimal."""
    return [item for item in re.split(r",?\s+|;", cell) if item]


def spans(cell: str) -> list[tuple[float, float]]:
    found = []
    for item in items_of(re.sub(r"\s*[-\u2013\u2014]\s*", "-", cell)):
        if not re.fullmatch(f"{TIME}-{TIME}", item):
            raise ValueError("write start-end pairs between spaces, such as 3.0-6.5 12-14")
        start, end = map(seconds, item.split("-"))
        if end <= start:
            raise ValueError(f"{item} must end after it starts")
        found.append((start, end))
    return found


def beside_threshold(probability: float, threshold: float) -> tuple[str, str]:
    """Write both with two decimals, or as many more as show that the probability is the lower."""
    for decimals in range(2, 8):
        shown = f"{probability:.{decimals}f}", f"{threshold:.{decimals}f}"
        if probability >= threshold or shown[0] != shown[1]:
            break
    return shown


def clock(time: float) -> str:
    """Write a time as a player shows it, such as 1:05 or 1:02:03."""
    minutes, rest = divmod(int(time), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
