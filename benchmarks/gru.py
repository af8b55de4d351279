"""Whether the GRU with its gradient written out earns its place, against plain unpacked nn.GRU."""

import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

import torch

from cfnet.base.params import Params
from cfnet.base.tables import Tables
from cfnet.model import gru
from cfnet.model.fitting import train_model
from tests.corpora import params_with

from .inputs import make_features
from .measure import header, row

REPEATS = 3
CLIPS = {"BAH's lengths": 256, "4 s at most": 24}  # the most steps


def compare(folder: Path, epochs: int) -> None:
    """Time whole training runs, which differ in nothing but the recurrence, in turns."""
    params = params_with(train__epochs=epochs, train__patience=epochs)
    header(f"Training, {epochs} epochs", "Threads", "nn.GRU", "Written out", "Ratio")
    for title, most_steps in CLIPS.items():
        make_features(folder, params, most_steps=most_steps)
        for threads in (1, 2):  # several seeds take a core each, and one takes all
            torch.set_num_threads(threads)
            plain, ours = [], []
            for _ in range(REPEATS):
                with patch.object(gru, "_together", gru._one_by_one):
                    plain.append(_seconds(folder, params))
                ours.append(_seconds(folder, params))
            slow, fast = median(plain), median(ours)
            row(title, threads, f"{slow:.1f} s", f"{fast:.1f} s", f"{slow / fast:.2f}x")


def _seconds(folder: Path, params: Params) -> float:
    started = time.perf_counter()
    train_model(Tables(folder / "data"), params.model, params.train)
    return time.perf_counter() - started
