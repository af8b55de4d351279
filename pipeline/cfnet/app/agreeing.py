"""`cfnet agree`: the coders of a table against each other."""

from pathlib import Path
from typing import Any

from ..base.errors import UserError, say
from ..corpus.judgements import sessions_of_judgements
from ..evaluation.agreement import among_coders
from ..evaluation.metrics import LEAST_SPEAKERS, shown
from ..formats.saved_codes import is_saved_codes, read_saved_codes
from .inputs import manifest_of
from .interviews import own_params

OF_ALL = {
    "alpha": "By turn, Krippendorff's alpha",
    "kappa": "By turn, kappa (mean of pairs)",
    "time_kappa": "By second, kappa (mean of pairs)",
    "event_f1": "By event, F1 (mean of pairs)",
    "icc": "By participant, ICC(A,1) of A/H turns",
}
OF_A_PAIR = {
    "kappa": "By turn, kappa",
    "time_kappa": "By second, kappa",
    "event_precision": "By event, precision of the second",
    "event_recall": "By event, recall of the second",
    "event_f1": "By event, F1",
    "icc": "By participant, ICC(A,1)",
}


def agreement_in(files: list[Path]) -> dict[str, Any]:
    """Compare the coders of one table, or those of some files that pages saved."""
    params, files = own_params(), [file.expanduser() for file in files]
    if all(map(is_saved_codes, files)):
        sessions = sessions_of_judgements(read_saved_codes(files))
        mend = "Name each coder's saved file"
    elif len(files) == 1:
        sessions = manifest_of(files, params).sessions
        mend = (
            "Name each coder's file in `codes`, between semicolons; or, in a table of clips, "
            "give each coder a row and their name in `coder`"
        )
    else:
        other = next(file for file in files if not is_saved_codes(file))
        raise UserError(f"{other} is no file that a page saved. Name only such files, or else one table.")
    if sighted := sum(coding.saw_model for each in sessions for coding in each.codings):
        say(f"Left out: {sighted} set(s) of codes that were made in sight of a model's answers.")
    if not (found := among_coders(sessions, params.evaluate.resamples)):
        raise UserError(f"No turn in {', '.join(map(str, files))} was coded by two people. {mend}.")
    return found


def described(found: dict[str, Any]) -> str:
    lines = [f"{len(found['coders'])} coders, {found['participants']} participant(s), {found['turns']} turns"]
    lines += [f"  {title:40}{shown(found, name)}" for name, title in OF_ALL.items()]
    for pair in found["pairs"]:
        lines.append(f"{' and '.join(pair['coders'])}, {pair['turns']} turns")
        lines += [f"  {title:40}{shown(pair, name)}" for name, title in OF_A_PAIR.items()]
    if found["participants"] < LEAST_SPEAKERS:
        return "\n".join([*lines, f"Intervals need {LEAST_SPEAKERS} participants."])
    return "\n".join([*lines, "Brackets hold 95% intervals, from resampling participants."])
