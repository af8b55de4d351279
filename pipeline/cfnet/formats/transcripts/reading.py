"""Reading any transcript, by its suffix."""

from collections.abc import Callable
from pathlib import Path

from ...base.errors import UserError
from ..elan import read_eaf
from ..numbers import clock
from ..praat import read_textgrid
from ..span_table import TABLE_SUFFIXES
from ..text_files import read_docx, read_text
from .captions import TIMES, read_captions
from .cues import Cue
from .listings import read_rttm, read_stm, read_turn_table, read_whisper
from .tiered import cues_of
from .typed import read_typed

SUFFIXES = (".vtt", ".srt", ".docx", ".txt", ".eaf", ".textgrid", ".rttm", ".stm", ".json", *TABLE_SUFFIXES)
MOST_MEGABYTES = 50


def read_cues(
    path: Path, recording: str | None = None, holds_codes: Callable[[str], bool] = lambda _: False
) -> list[Cue]:
    """Read a transcript. `recording` is the stem of its recording's file, for one that covers several."""
    if path.stat().st_size > MOST_MEGABYTES * 1e6:
        raise UserError(f"{path} is past the limit of {MOST_MEGABYTES} MB for a transcript. Name another.")
    cues = _read(path, recording, holds_codes)
    if not cues:
        raise UserError(f"{path} holds no speech. Name the transcript itself, or export it again.")
    for cue in cues:
        if cue.start is not None and cue.end is not None and cue.end < cue.start:
            raise UserError(f"{path}: what starts at {clock(cue.start)} ends before that. Mend its times.")
    return cues


def _read(path: Path, recording: str | None, holds_codes: Callable[[str], bool]) -> list[Cue]:
    match suffix := path.suffix.lower():
        case ".vtt" | ".srt":
            return read_captions(path, read_text(path))
        case ".docx" | ".txt":
            text = read_docx(path) if suffix == ".docx" else read_text(path)
            if TIMES.search(text):
                return read_captions(
                    path, text, name_on_first_line=suffix == ".docx" and "WEBVTT" not in text
                )
            return read_typed(path, text)
        case ".eaf":
            return cues_of(read_eaf(path, recording), holds_codes)
        case ".textgrid":
            return cues_of(read_textgrid(path), holds_codes)
        case ".rttm":
            return read_rttm(path, recording)
        case ".stm":
            return read_stm(path, recording)
        case ".json":
            return read_whisper(path)
    if suffix in TABLE_SUFFIXES:
        return read_turn_table(path)
    raise UserError(f"{path} is no kind of transcript that is read. Save it as one of {', '.join(SUFFIXES)}.")
