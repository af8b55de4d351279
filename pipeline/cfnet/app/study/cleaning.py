"""Finding the cache entries that nothing uses any more, and what killed runs left."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...base.errors import listed
from ...base.files import delete, is_partial
from ...runtime.cache import clip_files
from .cache_use import cache_use
from .leftovers import left_by_killed_runs


@dataclass(frozen=True)
class Waste:
    entries: list[Path]
    leftovers: list[Path]

    def description(self) -> str:
        by_extractor = defaultdict(list)
        for entry in self.entries:
            by_extractor[entry.name.partition("-")[0]].append(entry)
        lists = {
            "Cache entries that neither params.yaml, the last commit nor an experiment uses:": [
                f"{name}: {len(entries)}, {_size(entries)}" for name, entries in sorted(by_extractor.items())
            ],
            "Left by killed runs:": [f"{path}, {_size([path])}" for path in self.leftovers],
        }
        return "\n".join(listed(heading, items) for heading, items in lists.items() if items)

    def delete(self) -> None:
        for path in (*self.entries, *self.leftovers):
            delete(path)
        for folder in {entry.parent for entry in self.entries}:
            with suppress(OSError):
                folder.rmdir()


def find_waste(study: Path) -> Waste:
    use = cache_use(study)
    entries = [file for file in clip_files() if not is_partial(file) and not use.covers(file)]
    return Waste(entries, left_by_killed_runs(study))


def _size(paths: list[Path]) -> str:
    files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
    return f"{sum(file.stat().st_size for file in files) / 1e6:,.1f} MB"
