"""Writing Praat's TextGrid files."""

from pathlib import Path

from pympi.Praat import TextGrid

from .tiers import Tiers


def write_textgrid(path: Path, tiers: Tiers, seconds: float) -> None:
    """Write tiers on a grid that lasts `seconds`, or as long as they do."""
    ends = [intervals[-1].end_ms for intervals in tiers.values() if intervals]
    grid = TextGrid(xmax=max([round(seconds * 1000), *ends]) / 1000)
    for name, intervals in tiers.items():
        tier = grid.add_tier(name)
        for start, end, text in intervals:
            tier.add_interval(start / 1000, end / 1000, text, check=False)
    grid.to_file(str(path))
