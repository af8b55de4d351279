"""Telling the name of a transcript's file from the words themselves."""

import re
import unicodedata
from pathlib import Path

from ..base.paths import expanded

DOCUMENT = r"\.(?:txt|text|md|rtf|docx?|odt|pdf|vtt|srt|eaf|textgrid|json|csv|tsv|lab|cha|stm|ya?ml)"
# One unbroken word with a slash in it, or a short line that ends as a document's name does.
PATH_LIKE = re.compile(rf"[\w.:~-]*(?:[/\\][\w.-]+)+|[^\n,?!]{{1,200}}{DOCUMENT}", re.IGNORECASE | re.ASCII)
NO_PATH = re.compile(r"[\d/.]+|yes/no|and/or", re.IGNORECASE)


def words_in(typed: str, folder: Path) -> str:
    """Give what was typed, or the text of the file that it names. A ValueError says what is wrong."""
    if not PATH_LIKE.fullmatch(typed) or NO_PATH.fullmatch(typed):
        return typed
    file = folder / expanded(typed.replace("\\", "/"))
    if not file.is_file():
        raise ValueError(
            "it looks like a path, but there is no such file. Write the words, or a .txt file's path"
        )
    if file.suffix.lower() not in ("", ".txt"):
        raise ValueError("only plain text is read. Save the participant's words as a .txt file")
    try:
        return unicodedata.normalize("NFC", " ".join(file.read_text(encoding="utf-8-sig").split()))
    except UnicodeDecodeError:
        raise ValueError("that file is not UTF-8 text. Save it as that") from None
