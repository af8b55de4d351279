"""The rows that a command was given, with their interviews cut into turns."""

from ..base.errors import UserError, listed
from ..base.params import CodesParams, ExtractionParams, Params, TurnsParams, params_at_hand
from ..base.paths import PARAMS, run_folder
from ..base.provenance import Backbone
from ..corpus.clip import Clip, Found
from ..corpus.sessions import Cut
from ..corpus.study import cut_interviews
from ..extractors.turns.finding import find_turns


def own_params() -> Params:
    return params_at_hand(run_folder() / PARAMS)


def in_turns(
    rows: list[Clip],
    params: ExtractionParams,
    rules: TurnsParams,
    codes: CodesParams,
    whisper: Backbone,
    check: bool = True,
) -> tuple[list[Clip], Cut]:
    """Cut what can be cut at once, so that mistakes are told before any model runs, and then the rest."""
    clips, cut = _checked(rows, {}, rules, codes)
    if found := find_turns(rows, params, rules, whisper, check):
        return _checked(rows, found, rules, codes)
    return clips, cut


def _checked(
    rows: list[Clip], found: dict[str, Found], rules: TurnsParams, codes: CodesParams
) -> tuple[list[Clip], Cut]:
    problems: list[str] = []
    clips, cut = cut_interviews(rows, found, rules, codes, problems)
    if problems:
        raise UserError(listed("Mend these interviews:", problems))
    return clips, cut
