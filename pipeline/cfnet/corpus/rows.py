"""What clips.csv and interviews.csv share: finding the table, its header, and its cells."""

import glob
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from typing import Any

from ..base.errors import UserError
from ..formats.spreadsheet import NO_TEXT, NO_VALUE, column_name, read_spreadsheet

NamedRow = dict[str, str]


def only_table(folder: Path, names: Collection[str]) -> Path | None:
    tables = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(tables) > 1:
        found = " and ".join(table.name for table in tables)
        raise UserError(f"{folder} holds both {found}. Keep the one that you mean, and rename the other.")
    return tables[0] if tables else None


def named_rows(
    table: Path,
    columns: Collection[str],
    keys: Collection[str],
    one_of: tuple[str, str],
    problems: list[str],
    also_named: Mapping[str, str] | None = None,
) -> Iterator[tuple[str, NamedRow]]:
    """Yield each row's place and cells. The `keys` give a header away, which needs `one_of` two columns."""
    header, rows = read_spreadsheet(table, {*keys, *(also_named or ())})
    known = {name: name for name in columns}
    known |= {old: new for old, new in (also_named or {}).items() if new not in map(column_name, header)}
    names = [known.get(column_name(cell), cell) for cell in header]
    _check_header(table, names, one_of)
    if not rows:
        raise UserError(f"{table} has no rows below its header. Add one for each recording.")
    for number, row in rows:
        where = f"{table.name} row {number}"
        # The first column may be unnamed: pandas and R write their row index so.
        if stray := [cell for name, cell in zip_longest(names[1:], row[1:]) if cell and not name]:
            problems.append(
                f"{where}: {stray[0]!r} is under no column name. "
                "Name the column, or put quotes around text that holds the separator"
            )
            continue
        named = dict.fromkeys(names, "") | dict(zip(names, row, strict=False))
        named.pop("", None)
        yield where, named


def _check_header(table: Path, names: list[str], one_of: tuple[str, str]) -> None:
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise UserError(f"{table} has two columns named {twice[0]!r}. Rename or remove one.")
    found = ", ".join(filter(None, names))[:200]
    if not found:
        raise UserError(
            f"{table} is empty. Start it with a header row, such as `speaker,{','.join(one_of)}`."
        )
    if "speaker" not in names:
        raise UserError(
            f"{table} has no speaker column (it has: {found}). Name the column that says who is speaking "
            f"`speaker`, and another `{one_of[0]}` or `{one_of[1]}`."
        )
    if not set(one_of) & set(names):
        raise UserError(f"{table} has no {' or '.join(one_of)} column (it has: {found}). Rename or add one.")


def values_in(
    row: NamedRow, parsers: Mapping[str, Callable[[str], Any]], folder: Path, where: str, problems: list[str]
) -> dict[str, Any]:
    """Parse the cells that are filled."""
    values = {}
    for name, parse in parsers.items():
        if row.get(name, "").lower() not in NO_VALUE:
            try:
                values[name] = parse(row[name])
            except ValueError as error:
                problems.append(f"{where}: {name} is {row[name]!r}; {error}")
    if "audio" in values and values["audio"].path:
        values["audio"] = values["audio"]._replace(path=as_on_disk(folder, posix(values["audio"].path)))
    return values


def text_in(row: NamedRow, name: str) -> str:
    may_be_initials = name in ("speaker", "coder") and row.get(name) == "NA"
    return "" if row.get(name) in NO_TEXT and not may_be_initials else row.get(name, "")


def own_columns(
    row: NamedRow, columns: Collection[str], taken: Collection[str] = ()
) -> dict[str, str | None]:
    """Give the user's own cells. A name that the manifest has a use for gets `_given`."""
    own = {name: cell or None for name, cell in row.items() if name not in columns}
    return {
        f"{name}_given" if name in (*taken, "speaker_group") else name: cell for name, cell in own.items()
    }


def files_in(cell: str, folder: Path, column: str) -> list[Path]:
    """Find the files that a cell names between semicolons, each by its path or by a pattern."""
    files = []
    for typed in filter(None, (each.strip().strip('"') for each in cell.split(";"))):
        path = as_on_disk(folder, posix(typed))
        if (folder / path).is_file():
            files.append(folder / path)
            continue
        pattern = path.replace("[", "[[]")
        matches = sorted(folder / each for each in glob.glob(pattern, root_dir=folder))  # noqa: PTH207
        # Word's lock files, and what ELAN saves beside a file, match `p01_*` too.
        matches = [each for each in matches if not re.search(r"^~\$|\.(pfsx|\d{3})$", each.name)]
        if not matches:
            raise UserError(f"{column} names no file {typed!r}; write its path relative to the table")
        files += matches
    return list(dict.fromkeys(files))


def posix(typed: str) -> str:
    return PurePosixPath(typed.replace("\\", "/")).as_posix()


def as_on_disk(folder: Path, path: str) -> str:
    """Spell a path as its file does. One copied from a Mac has its accents apart from the letters."""
    apart = unicodedata.normalize("NFD", path)
    return apart if not (folder / path).exists() and (folder / apart).exists() else path
