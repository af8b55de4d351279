"""The text of plain files and of Word documents."""

import unicodedata
import zipfile
from pathlib import Path

lazy import docx
lazy from docx.opc.exceptions import PackageNotFoundError
lazy from docx.table import Table

from ..base.errors import UserError


def read_text(path: Path, mend: str = "Save it as that") -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text. {mend}.")
    return text


def read_docx(path: Path) -> str:
    """Give the paragraphs, between empty lines. A table's row is one, with a colon after its first cell."""
    try:
        blocks = list(docx.Document(str(path)).iter_inner_content())
    except PackageNotFoundError, zipfile.BadZipFile, KeyError, ValueError, SyntaxError:
        raise UserError(f"{path} is not a Word document. Save it again as .docx.") from None
    paragraphs = []
    for block in blocks:
        if isinstance(block, Table):
            rows = ([cell.text.strip() for cell in row.cells] for row in block.rows)
            paragraphs += [f"{first.rstrip(':')}: {' '.join(rest)}".lstrip(": ") for first, *rest in rows]
        else:
            paragraphs.append(block.text)
    return "\n\n".join(paragraphs)


def coders_name(typed: str) -> str:
    """Spell a coder's name in one way, or `Ann` and `ann.` would each have half of one person's marks."""
    return tidy(unicodedata.normalize("NFKC", typed)).lower().rstrip(".")


def tidy(text: str) -> str:
    """Put text on one line, with single spaces, and with accents joined to their letters."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())
