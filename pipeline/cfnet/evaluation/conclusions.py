"""What to conclude from a run, in a few plain sentences."""

from typing import Any

from .groups import headline
from .metrics import LEAST_SPEAKERS
from .results import Results

Scores = dict[str, Any]
SCORED_ON = {
    "test": "held out for testing",
    "cv": "each scored by a model that never saw them",
    "val": "held out for validation",
    "train": "left out of the fit",
}
BASELINES = {
    "majority": "always giving the commoner answer",
    "prompt": "guessing from the question alone",
    "tfidf": "a linear model of word counts",
}


def conclusions(results: Results) -> list[tuple[str, str]]:
    """Give each conclusion after its heading."""
    if not (name := headline(results.groups)):
        return [
            (
                "No score.",
                "Every labelled clip was fitted or sealed, so nothing tells how good this model is.",
            )
        ]
    scores, baselines = results.metrics[name], results.metrics["baselines"]
    chose_epoch = results.groups[name].rows[0]["role"] == "stopping"
    found = [
        ("How good.", how_good(scores, name)),
        ("How sure.", how_sure(scores, chose_epoch)),
        ("Against simpler guesses.", against_baselines({key: each[name] for key, each in baselines.items()})),
        ("The amount.", the_amount(scores)),
    ]
    if "kappa_diff" in scores.get("agreement", {}):
        found.append(("Against the coders.", against_coders(scores["agreement"])))
    if results.sealed:
        found.append(
            (
                "Sealed.",
                f"Nothing here is of {' or '.join(results.sealed)}, which evaluate.splits leaves out.",
            )
        )
    return found


def how_good(scores: Scores, split: str) -> str:
    people = "1 person" if scores["speakers"] == 1 else f"{scores['speakers']} people"
    clips = f"{scores['clips']} clips of {people}, {SCORED_ON[split]}"
    if scores["ah_clips"] in (0, scores["clips"]):
        return f"The {clips}, all have the same label, so they cannot tell. Label more people."
    flagged = (
        f"{scores['precision_ah']:.0%} of those that it flags have it"
        if scores["flagged_ah_clips"]
        else "flags none"
    )
    return (
        f"On {clips}, its macro F1 is {scores['macro_f1']:.2f}, where 1 is perfect and chance is about 0.5. "
        f"It finds {scores['recall_ah']:.0%} of the clips with A/H, and {flagged}."
    )


def how_sure(scores: Scores, chose_epoch: bool) -> str:
    if "macro_f1_low" in scores:
        sure = (
            f"Among people like these, the true score likely lies between {scores['macro_f1_low']:.2f} "
            f"and {scores['macro_f1_high']:.2f} (a 95% interval)."
        )
    else:
        sure = f"Not at all: an interval needs {LEAST_SPEAKERS} people, so take every figure here as rough."
    if chose_epoch:
        sure += " These clips also chose the epoch and set the calibration, so the score is optimistic."
    if scores["left_out"]:
        sure += f" {scores['left_out']} more clip(s) could not be scored."
    return sure


def against_baselines(baselines: dict[str, Scores]) -> str:
    sentences = []
    for name, scores in baselines.items():
        if name != "majority" and scores["brier"] == baselines["majority"]["brier"]:
            continue  # the corpus has no questions, or no words
        difference = scores.get("macro_f1_diff", 0)
        verb = {1: "beats", -1: "is worse than", 0: "cannot be told apart from"}[
            _side(scores, "macro_f1_diff")
        ]
        if "macro_f1_diff_low" not in scores:
            verb = "scores above" if difference > 0 else "scores below" if difference < 0 else "ties with"
        sentences.append(f"It {verb} {BASELINES[name]} ({scores.get('macro_f1', 0):.2f}).")
    if "macro_f1_diff_low" not in baselines["majority"]:
        sentences.append("With so few people, any of that may be chance.")
    return " ".join(sentences)


def the_amount(scores: Scores) -> str:
    verdicts = {1: "The sum is too high", -1: "The sum is too low", 0: "The sum is right, to within chance"}
    amount = (
        f"{scores['ah_clips']} of these clips have A/H. Its probabilities add up to "
        f"{scores['expected_ah_clips']:.1f}, and it flags {scores['flagged_ah_clips']}."
    )
    if "ah_share_diff_low" not in scores:
        return amount
    return f"{amount} {verdicts[_side(scores, 'ah_share_diff')]}."


def against_coders(agreement: Scores) -> str:
    kappas = (
        f"Its kappa with a coder is {agreement['model_kappa']:.2f}, "
        f"and theirs with each other {agreement['coders_kappa']:.2f}"
    )
    verdicts = {1: "it agrees better", -1: "it falls short of a coder", 0: "the difference may be chance"}
    return f"{kappas}: {verdicts[_side(agreement, 'kappa_diff')]}."


def _side(scores: Scores, difference: str) -> int:
    """Give the side of 0 that a difference's whole interval lies on, or 0."""
    return int(scores.get(f"{difference}_low", 0) > 0) - int(scores.get(f"{difference}_high", 0) < 0)
