"""The cache of per-clip results, named by their content. Deleting it costs only time.

An entry is clips/<clip's identity>/<extractor>--<recipe>-<what else the clip was given>.parquet.
While a long clip is under way, its shards lie beside that, as <entry>.<number>.shard.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..base.errors import UserError
from ..base.files import digest_of
from ..base.machine import cache_folder
from ..base.tables import open_table, read_notes

KEY_LENGTH = 16
IDENTITY_PATTERN = "[0-9a-f]" * 32


def clip_folder(identity: str) -> Path:
    return cache_folder() / "clips" / identity


def sheets_folder() -> Path:
    """Name the folder of contact sheets, which may show anybody and are drawn afresh on request."""
    return cache_folder() / "sheets"


def clip_files() -> list[Path]:
    """List every clip's entries, and those that are half written."""
    return sorted((cache_folder() / "clips").glob(f"{IDENTITY_PATTERN}/*.parquet*"))


def entry_name(extractor: str, recipe: Any, given: Any) -> str:
    return f"{entry_prefix(extractor, recipe)}{digest_of(given)[:KEY_LENGTH]}.parquet"


def entry_prefix(extractor: str, recipe: Any = None) -> str:
    """Give the start of the name of every entry that an extractor makes, or makes with one recipe."""
    return f"{extractor}--{digest_of(recipe)[:KEY_LENGTH]}-" if recipe else f"{extractor}--"


def is_whole(entry: Path, unread: Collection[str] = ()) -> bool:
    """Check an entry, but for the `unread` columns."""
    try:
        with open_table(entry) as table:
            columns = [name for name in table.schema_arrow.names if name not in unread]
            for _ in table.iter_batches(256, columns=columns, use_threads=False):
                pass  # reading verifies the checksums
        return "format" in read_notes(entry)
    except UserError, OSError, ValueError, pa.ArrowException:
        return False
