"""The states of texts' tokens, memory-mapped, for a model that tunes its text encoder."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np


class Tokens:
    """Holds each text's windows, in the flat file `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self.file = scratch
        self.width = self._rows = 0
        self._windows: dict[str, list[slice]] = {}

    def __contains__(self, text: str) -> bool:
        return text in self._windows

    def add(self, text: str, windows: list[np.ndarray]) -> None:
        self._windows[text] = []
        with self.file.open("ab") as file:
            for states in windows:
                file.write(states.astype(np.float32).tobytes())
                self._windows[text].append(slice(self._rows, self._rows + len(states)))
                self._rows, self.width = self._rows + len(states), states.shape[1]

    def count(self, text: str) -> int:
        return sum(each.stop - each.start for each in self._windows.get(text, ()))

    def read(self, texts: Iterable[str]) -> list[list[np.ndarray]]:
        """Give each text's windows, as [token, width]. A text that is not held has none."""
        if not self._rows:
            return []
        states = np.memmap(self.file, np.float32, "r", shape=(self._rows, self.width))
        return [[states[rows] for rows in self._windows.get(text, ())] for text in texts]
