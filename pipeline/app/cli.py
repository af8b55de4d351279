"""The `cfnet` command. Each command imports its own work, so that `--help` is instant."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..base.errors import UserError, listed, plain_errors, say

app = typer.Typer(
    help="Recognise ambivalence and hesitancy (A/H) in recorded answers.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
ROLE_NOTES = {"fitted": "the model was fitted on this clip", "stopping": "this clip chose the model's epoch"}


@app.command()
def predict(
    files: Annotated[list[Path], Argument(help="Recordings, folders or a clips.csv.")],
    model: Annotated[Path | None, Option(help="A saved model. Default: the study's models/cfnet.")] = None,
    speaker: Annotated[str | None, Option(help="Treat all clips as this one speaker's.")] = None,
    transcript: Annotated[str | None, Option(help="The words of a single clip. Default: Whisper's.")] = None,
    prompt: Annotated[str | None, Option(help="The question asked, as in the training corpus.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print everything, as JSON.")] = False,
    out: Annotated[Path | None, Option(help="A folder for CSV, ELAN, Praat and a review page.")] = None,
) -> None:
    """Tell whether, and when, recordings show A/H."""
    from .api import predict_rows

    rows = predict_rows(files, model, out, speaker, transcript, prompt)
    print(json.dumps(rows, indent=2) if as_json else "\n".join(map(_line, rows)))
    if any(row["probability"] is None for row in rows):
        raise typer.Exit(1)


def _line(row: dict[str, Any]) -> str:
    if row["probability"] is None:
        return f"   -  failed  {row['clip_id']}"
    when = ", ".join(f"{each['start']:.1f}-{each['end']:.1f} s" for each in row["segments"])
    pieces = row["pieces"] and f"highest of {len(row['pieces'])} pieces"
    notes = "; ".join(
        filter(None, (when and f"A/H at {when}", pieces, ROLE_NOTES.get(row["role"]), row["problem"]))
    )
    return f"{row['probability']:.2f}  {'A/H' if row['prediction'] else 'no A/H':6}  {row['clip_id']}" + (
        notes and f"  ({notes})"
    )


@app.command()
def init(folder: Annotated[Path, Argument(help="A new or empty folder.")]) -> None:
    """Start a study: a git repository with the pipeline and its sample."""
    from .study import create_study

    create_study(folder)
    say(f"Made a study in {folder}. There, set data.root in params.yaml and run `dvc repro`.")


@app.command()
def ablate(only: Annotated[list[str] | None, Option(help="Just this run; may be repeated.")] = None) -> None:
    """Run the paper's ablation, and write reports/ablation.md, .csv and .tex. It resumes."""
    from . import ablation
    from .study import current_study

    print(ablation.ablate(current_study(), only or []))


@app.command()
def submit(
    trial: Annotated[int, Option(min=0, max=4, help="Which of the five trials this is.")] = 0,
    template: Annotated[
        Path | None, Option(help="The organisers' order. Default: the set's video.csv.")
    ] = None,
    out: Annotated[Path | None, Option(help="A folder. Default: reports/submission.")] = None,
) -> None:
    """Write the challenge's trial file for data.unlabelled."""
    from .study import current_study
    from .submission import write_trial

    print(write_trial(current_study(), trial, template, out))


@app.command()
def forget(
    speaker: Annotated[str, Argument(help="As in the speaker column.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Show, then delete, every derived copy of a speaker. Recordings are never touched."""
    from .forgetting import delete, find_traces
    from .study import current_study

    traces = find_traces(current_study(), speaker)
    if not traces.copies:
        raise UserError(f"Nothing is stored of the speaker {speaker!r}. Ids are text, so 007 is not 7.")
    print("These hold the speaker, or may:", *traces.copies, sep="\n  - ")
    models = listed(
        "These models learned from the speaker. They are kept, and must be retrained:", traces.models
    )
    print(models if traces.models else "No stored model learned from the speaker.")
    if not yes:
        typer.confirm(f"Delete the {len(traces.copies)} files and folders?", abort=True)
    delete(traces.copies)
    print("Deleted. Remove the speaker's rows from the corpus before `dvc repro`, or it extracts them again.")


def main() -> None:
    with plain_errors():
        app(prog_name="cfnet")
