"""The `codes` column: coders' own files, each of one row, and files that a page saved, which are of all."""

from pathlib import Path

from ..base.errors import UserError
from ..formats.saved_codes import is_saved_codes, read_saved_codes
from .clip import Clip
from .rows import files_in


class CodeFiles:
    """Sorts the files that one table names."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._named: dict[str, list[Path]] = {}
        self._is_saved: dict[Path, bool] = {}

    def own_files(self, cell: str) -> list[Path]:
        """Give a cell's files, but for those that a page saved, which are kept for `share_out`."""
        if cell not in self._named:
            files = files_in(cell, self.folder, "codes")
            self._is_saved |= {file: is_saved_codes(file) for file in files if file not in self._is_saved}
            self._named[cell] = [file for file in files if not self._is_saved[file]]
        return self._named[cell]

    def share_out(self, clips: list[Clip], problems: list[str]) -> list[Clip]:
        try:
            judgements = read_saved_codes([file for file, is_saved in self._is_saved.items() if is_saved])
        except UserError as error:
            problems.append(str(error))
            return clips
        for clip in clips:
            clip.saved_codes = judgements
        return clips
