"""The frame that every stage's script runs in."""

from collections.abc import Callable

from ..base.errors import plain_errors
from ..base.machine import check_environment
from ..base.params import Params, load_params
from ..base.paths import DATA, PARAMS, study_root
from ..base.tables import Tables
from ..runtime.ledger import record_study
from ..runtime.scratch import scratch_folder


def run_stage(main: Callable[[Params, Tables], None]) -> None:
    """Call `main` with the checked params and the run's tables, and turn bad input into a message."""
    with plain_errors():
        check_environment()
        params = load_params(PARAMS)
        with scratch_folder():  # shows `cfnet clean` and its like that a stage is running
            record_study(study_root())
            main(params, Tables(DATA))
