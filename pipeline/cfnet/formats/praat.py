"""Praat's TextGrid files."""

import codecs
import re
from pathlib import Path

from praatio.utilities.errors import PraatioException
from praatio.utilities.textgrid_io import parseTextgridStr
from pympi.Praat import TextGrid

from ..base.errors import UserError
from .text_files import read_text, tidy
from .tiers import Mark, Tier, TieredFile

EXPONENT = re.compile(r"^(\s*(?:\w+ = )?)(-?[\d.]+[eE][-+]?\d+)\s*$", re.MULTILINE)  # praatio reads none


def read_textgrid(path: Path) -> TieredFile:
    """Read the interval tiers, without their silences. Praat saves UTF-16 once a label is not ASCII."""
    content = path.read_bytes()
    try:
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = path.read_text(encoding="utf-16") if is_wide else read_text(path, "Save it as a text file")
        if "TextGrid" not in text[:200]:
            raise ValueError("it lacks Praat's header")
        text = EXPONENT.sub(lambda found: f"{found[1]}{float(found[2]):f}", text.strip())
        tiers = [
            Tier(
                tidy(tier["name"]), [Mark(float(a), float(b), tidy(label)) for a, b, label in tier["entries"]]
            )
            for tier in parseTextgridStr(text + "\n")["tiers"]
            if tier["class"] == "IntervalTier"
        ]
    except (PraatioException, ValueError, IndexError) as error:
        raise UserError(f"{path} is not a whole TextGrid ({error}). Save it again from Praat.") from None
    return TieredFile(tiers)


def write_textgrid(path: Path, file: TieredFile, seconds: float) -> None:
    """Write tiers on a grid that lasts `seconds`, or as long as they do."""
    grid = TextGrid(xmax=max([round(seconds, 3), *(tier.marks[-1].end for tier in file.tiers if tier.marks)]))
    for tier in file.tiers:
        added = grid.add_tier(tidy(tier.name).replace('"', "'"))
        for mark in tier.marks:
            added.add_interval(*mark, check=False)
    grid.to_file(str(path))
