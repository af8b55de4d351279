"""`cfnet agree`: the coders of a table against each other."""

from pathlib import Path
from typing import Any

from ..base.errors import UserError, listed, say
from ..corpus.manifest import Manifest
from ..evaluation.agreement import among_coders
from ..evaluation.metrics import LEAST_SPEAKERS, shown
from ..extractors.backbones.pinning import transcriber_asked_for
from .inputs import Options, gather_clips
from .interviews import in_turns, own_params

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


def agreement_in(table: Path) -> dict[str, Any]:
    params = own_params()
    rows, whisper = gather_clips([table], Options()), transcriber_asked_for(params.transcribe)
    clips, cut = in_turns(rows, params, params.turns, params.codes, whisper, check=False)
    manifest = Manifest(clips, use_video=False, cut=cut)
    broken = [
        f"{clip.where}: {clip.path} {each.failure}"
        for clip, each in zip(clips, manifest.media, strict=True)
        if each.failure
    ]
    if problems := manifest.unusable_files() or broken + manifest.problems():
        raise UserError(listed(f"Mend these in {table}:", problems))
    sessions = manifest.sessions()
    if sighted := sum(coding.saw_model for each in sessions for coding in each.codings):
        say(f"Left out: {sighted} set(s) of codes that were made in sight of a model's answers.")
    if not (found := among_coders(sessions, params.evaluate.resamples)):
        raise UserError(
            f"No turn in {table} was coded by two people. Name each coder's file in `codes`, between "
            "semicolons; or, in a table of clips, give each coder a row and their name in `coder`."
        )
    return found


def described(found: dict[str, Any]) -> str:
    lines = [f"{len(found['coders'])} coders, {found['participants']} participants, {found['turns']} turns"]
    lines += [f"  {title:40}{shown(found, name)}" for name, title in OF_ALL.items()]
    for pair in found["pairs"]:
        lines.append(f"{' and '.join(pair['coders'])}, {pair['turns']} turns")
        lines += [f"  {title:40}{shown(pair, name)}" for name, title in OF_A_PAIR.items()]
    if found["participants"] < LEAST_SPEAKERS:
        return "\n".join([*lines, f"Intervals need {LEAST_SPEAKERS} participants."])
    return "\n".join([*lines, "Brackets hold 95% intervals, from resampling participants."])
