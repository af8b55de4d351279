"""Noticing a table that is older than the manifest, as one is when a stage is run by hand."""

from pathlib import Path

from .files import file_digest
from .tables import Tables, out_of_date, read_notes


def made_from(tables: Tables, *sources: Path) -> dict[str, str]:
    """Digest the tables that another is made from, for its notes."""
    return {source.relative_to(tables.folder).as_posix(): file_digest(source) for source in sources}


def require_current(tables: Tables, *paths: Path) -> None:
    for path in paths:
        noted = read_notes(path).get("made_from", {})
        sources = [tables.folder / name for name in noted]
        if not all(map(Path.is_file, sources)) or made_from(tables, *sources) != noted:
            raise out_of_date(path)
