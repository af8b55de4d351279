"""The commands that users type, in a new study with the sample."""

from pathlib import Path

from .measure import header, measure, row

CLIP = "data/sample/synthetic_01_food.mp4"
COMMANDS = {
    "First `dvc repro`": ("dvc", "repro"),
    "Idle `dvc repro`": ("dvc", "repro"),
    "`dvc exp run -S train.lr=0.001`": ("dvc", "exp", "run", "-S", "train.lr=0.001"),
    "`dvc metrics diff`": ("dvc", "metrics", "diff"),
    "`cfnet predict` of a 4 s clip, with Whisper": ("cfnet", "predict", CLIP),
    "The same again, with `--out`": ("cfnet", "predict", CLIP, "--out", "review"),
    "`cfnet predict` of the sample's table, which is cached": ("cfnet", "predict", "data/sample"),
    "`cfnet faces`": ("cfnet", "faces"),
    "`cfnet upgrade`, with nothing to do": ("cfnet", "upgrade"),
    "`cfnet clean`": ("cfnet", "clean", "--yes"),
    "`cfnet forget`": ("cfnet", "forget", "synthetic_01", "--yes"),
    "`cfnet --help`": ("cfnet", "--help"),
}


def on_the_sample(folder: Path) -> None:
    folder.mkdir()
    header("Command", "Cost")
    row("`cfnet init`", measure(folder, "cfnet", "init", "study"))
    for title, command in COMMANDS.items():
        row(title, measure(folder / "study", *command))
