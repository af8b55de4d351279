"""How often `cfnet compare` calls a difference, in simulated test sets of BAH's size."""

import numpy as np

from cfnet.evaluation.comparison import compare
from tests.signals import simulated_runs

from .measure import header, row

CASES = {"Two equal models": [0, 0], "Ten equal models": [0] * 10, "One is better by 0.05": [0, 0.05]}


def error_rates(trials: int = 400) -> None:
    header("Runs", "Trials", "A difference is called", "Mean difference in macro F1")
    rng = np.random.default_rng(0)
    for name, gains in CASES.items():
        compared = [compare(simulated_runs(rng, gains), 2000)[1:] for _ in range(trials)]
        called = [any(each["verdict"] in ("better", "worse") for each in rows) for rows in compared]
        row(
            name,
            trials,
            f"{np.mean(called):.1%}",
            f"{np.mean([rows[0]['macro_f1_diff'] for rows in compared]):.3f}",
        )
