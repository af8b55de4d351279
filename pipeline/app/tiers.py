"""A prediction as tiers of an ELAN or Praat file, on the recording's own clock."""

import mimetypes
import os
import re
from pathlib import Path
from urllib.parse import quote

from pympi.Elan import Eaf
from pympi.Praat import TextGrid

from ..base.tables import Chunk
from .prediction import Prediction

Interval = tuple[int, int, str]  # milliseconds, milliseconds, text
NOT_IN_XML = re.compile(r"[\x00-\x1f\ufffe\uffff]")


def spoken(prediction: Prediction) -> list[Chunk]:
    """The timed chunks, or else one that holds all the clip's words."""
    words, media = prediction.transcript, prediction.media
    return words.chunks or ([Chunk(start=media.start, end=media.end, text=words.text)] if words.text else [])


def link(file: Path, folder: Path) -> str:
    """A URL for a file that holds while the two are moved together."""
    file, folder = file.resolve(), folder.resolve()
    return (
        quote(Path(os.path.relpath(file, folder)).as_posix())
        if file.anchor == folder.anchor
        else file.as_uri()
    )


def tiers(prediction: Prediction) -> dict[str, list[Interval]]:
    row, mark = prediction.row, " (synthetic model)" if prediction.row["synthetic_model"] else ""
    found = {
        "segments": [(each["start"], each["end"], f"A/H{mark}") for each in row["segments"]],
        "probability": [
            (each["start"], each["end"], f"{each['probability']:.2f}") for each in row["timeline"]
        ],
        "transcript": [
            (each["start"], each["end"], NOT_IN_XML.sub(" ", each["text"])) for each in spoken(prediction)
        ],
    }
    return {name: _apart(intervals) for name, intervals in found.items()}


def _apart(intervals: list[tuple[float, float, str]]) -> list[Interval]:
    """Neither program allows an empty or overlapping interval. Its text joins the one before."""
    result: list[Interval] = []
    for start, end, text in intervals:
        low, high = max(round(start * 1000), result[-1][1] if result else 0), round(end * 1000)
        if high <= low and result:
            result[-1] = (*result[-1][:2], f"{result[-1][2]} {text}")
        else:
            result.append((low, max(high, low + 1), text))
    return result


def write_eaf(path: Path, prediction: Prediction) -> None:
    eaf, file = Eaf(author="cfnet"), prediction.media.file.resolve()
    eaf.remove_tier("default")
    kind = "audio/x-wav" if file.suffix.lower() == ".wav" else mimetypes.guess_type(file)[0] or "unknown"
    relative = link(file, path.parent)
    eaf.add_linked_file(
        file.as_uri(), relative if relative.startswith((".", "file:")) else f"./{relative}", kind
    )
    for name, intervals in tiers(prediction).items():
        eaf.add_tier(name)
        for interval in intervals:
            eaf.add_annotation(name, *interval)
    eaf.to_file(str(path))


def write_textgrid(path: Path, prediction: Prediction) -> None:
    found = tiers(prediction)
    ends = [round(prediction.media.end * 1000), *(each[-1][1] for each in found.values() if each)]
    grid = TextGrid(xmax=max(ends) / 1000)
    for name, intervals in found.items():
        tier = grid.add_tier(name)
        for start, end, text in intervals:
            tier.add_interval(start / 1000, end / 1000, text, check=False)
    grid.to_file(str(path))
