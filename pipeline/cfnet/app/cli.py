"""The `cfnet` command. Each command imports its own work, so that `--help` is instant."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..base.errors import UserError, listed, plain_errors, say
from ..base.version import __version__
from ..formats.numbers import beside_threshold
from ..runtime.process import tune_process
lazy from ..base.paths import REPORTS
lazy from ..corpus.sampling import Sampling
lazy from ..evaluation import comparison, comparison_tables
lazy from ..formats.csv_export import csv_text
lazy from . import ablation, scanning
lazy from .agreeing import agreement_in, described
lazy from .api import predict_rows
lazy from .coding import coders_in, prepare_coding
lazy from .contact_sheet import write_contact_page
lazy from .inputs import Options
lazy from .interviews import own_params
lazy from .runs import read_run
lazy from .study.cleaning import find_waste
lazy from .study.creation import create_study
lazy from .study.forgetting import find_traces
lazy from .study.leftovers import require_idle
lazy from .study.matching import current_study, matching_study
lazy from .study.upgrade import plan_upgrade
lazy from .submission import write_trial

app = typer.Typer(
    help="Recognise ambivalence and hesitancy (A/H) in recorded answers.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
ROLE_NOTES = {"fitted": "the model was fitted on this clip", "stopping": "this clip chose the model's epoch"}
MOST_SPANS_SHOWN = 20
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
AsJson = Annotated[bool, Option("--json", help="Print everything, as JSON.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cfnet {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command()
def predict(
    files: Annotated[list[Path], Argument(help="Recordings, folders, a clips.csv or an interviews.csv.")],
    model: Annotated[Path | None, Option(help="A saved model. Default: the study's models/cfnet.")] = None,
    speaker: Annotated[str | None, Option(help="Treat all clips as this one speaker's.")] = None,
    transcript: Annotated[str | None, Option(help="One clip's words, or a .txt. Default: Whisper's.")] = None,
    prompt: Annotated[str | None, Option(help="The question asked, as in the training corpus.")] = None,
    language: Annotated[str | None, Option(help="A code, such as en. Default: detected.")] = None,
    region: Annotated[str | None, Option(help='Where the face is: "x y width height", as fractions.')] = None,
    audio: Annotated[str | None, Option(help="Where the voice is: track:2, channel:1 or a file.")] = None,
    turns: Annotated[str | None, Option(help="An interview's transcript, which says who speaks.")] = None,
    participant: Annotated[str | None, Option(help="Whom to score in it: a name, or @m:ss.")] = None,
    as_json: AsJson = False,
    out: Annotated[Path | None, Option(help="A folder for CSV, ELAN, Praat and a review page.")] = None,
) -> None:
    """Tell whether, and when, recordings show A/H."""
    given = Options(speaker, transcript, prompt, language, region, audio, turns, participant)
    rows = predict_rows(files, given, model, out)
    print(json.dumps(rows, indent=2) if as_json else "\n".join(map(_line, rows)))
    if any(row["probability"] is None for row in rows):
        raise typer.Exit(1)


def _line(row: dict[str, Any]) -> str:
    if row["probability"] is None:
        return f"   -  failed  {row['clip_id']}"
    notes = []
    if row["pieces"]:
        notes.append(f"mean of {len(row['pieces'])} pieces")
        notes.append(f"A/H for {row['ah_share'] or 0:.0%} of the time, in {row['episodes'] or 0} episode(s)")
    if 0 < len(row["segments"]) <= MOST_SPANS_SHOWN:
        spans = [f"{each['start']:.1f}-{each['end']:.1f} s" for each in row["segments"]]
        notes.append(f"A/H at {', '.join(spans)}")
    notes += filter(None, (ROLE_NOTES.get(row["role"]), row["problem"]))
    probability, _ = beside_threshold(row["probability"], row["threshold"])
    line = f"{probability}  {'A/H' if row['prediction'] else 'no A/H':6}  {row['clip_id']}"
    return f"{line}  ({'; '.join(notes)})" if notes else line


@app.command()
def scan(folder: Annotated[Path, Argument(help="Recordings, transcripts and coders' files.")]) -> None:
    """Print a draft of interviews.csv for a folder, and tell who speaks in each interview."""
    print(csv_text(scanning.COLUMNS, scanning.scan(folder.expanduser(), own_params()), "\n"), end="")


@app.command()
def code(
    table: Annotated[Path, Argument(help="An interviews.csv, a clips.csv, or a folder.")],
    out: Annotated[Path, Option(help="A folder for the page, the ELAN files and the markers.")],
    coders: Annotated[str, Option(help="Their names, as in ann,bo. Default: each types their own.")] = "",
    sample: Annotated[int | None, Option(min=1, help="Draw this many turns. Default: all.")] = None,
    shared: Annotated[
        float | None, Option(min=0, max=1, help="The share of turns that every coder gets. Default: all.")
    ] = None,
    seed: Annotated[int, Option(help="Of the draw.")] = 0,
    pauses: Annotated[bool, Option("--pauses", help="Also measure pauses, which takes longer.")] = False,
) -> None:
    """Make a page and ELAN files in which people code the turns. It needs no model."""
    print(prepare_coding(table, out.expanduser(), Sampling(sample, coders_in(coders), shared, seed), pauses))


@app.command()
def agree(
    files: Annotated[list[Path], Argument(help="A table with codes or coders, or files saved from a page.")],
    as_json: AsJson = False,
) -> None:
    """Tell how far the coders agree with each other."""
    found = agreement_in(files)
    print(json.dumps(found, indent=2) if as_json else described(found))


@app.command()
def init(folder: Annotated[Path, Argument(help="A new or empty folder.")]) -> None:
    """Start a study: a git repository with params and stages."""
    create_study(folder)
    say(f"Made a study in {folder}. There, set data.root in params.yaml and run `dvc repro`.")


@app.command()
def faces() -> None:
    """Write a page of contact sheets, which show whose face was used in each of the study's videos."""
    print(write_contact_page(matching_study()))


@app.command()
def ablate(only: Annotated[list[str] | None, Option(help="Just this run; may be repeated.")] = None) -> None:
    """Run the paper's ablation, and write reports/ablation.md, .csv and .tex. It resumes."""
    print(ablation.ablate(matching_study(), only or []))


@app.command()
def compare(
    names: Annotated[
        list[str],
        Argument(metavar="A B ...", help="Experiments, commits or `workspace`. A is the reference."),
    ],
    as_json: AsJson = False,
    out: Annotated[Path | None, Option(help="The files' stem. Default: reports/comparison.")] = None,
) -> None:
    """Tell whether runs differ, and write that as .md, .csv and .tex."""
    if len(names := list(dict.fromkeys(names))) < 2:
        raise UserError("Name two different runs or more, as in `cfnet compare HEAD workspace`.")
    study = current_study()
    runs = [read_run(study, name) for name in names]
    rows = comparison.compare(runs, own_params().evaluate.resamples)
    markdown = comparison_tables.write_tables(out or study / REPORTS / "comparison", runs, rows)
    print(json.dumps(comparison_tables.as_json(runs, rows), indent=2) if as_json else markdown)


@app.command()
def submit(
    trial: Annotated[int, Option(min=0, max=4, help="Which of the five trials this is.")] = 0,
    template: Annotated[
        Path | None, Option(help="The organisers' order. Default: the set's video.csv.")
    ] = None,
    out: Annotated[Path | None, Option(help="A folder. Default: reports/submission.")] = None,
) -> None:
    """Write the challenge's trial file for data.unlabelled."""
    print(write_trial(matching_study(), trial, template, out))


@app.command()
def forget(
    name: Annotated[
        str, Argument(metavar="SPEAKER|RECORDING", help="An id, a name in a transcript, or a file's path.")
    ],
    yes: Yes = False,
) -> None:
    """Show, then delete, every derived copy of a speaker or a recording. Recordings are never touched."""
    study = _idle(current_study())
    traces = find_traces(study, name)
    if not traces.copies:
        raise UserError(
            f"Nothing is stored of a speaker or recording {name!r}. Ids are text, so 007 is not 7."
        )
    print(f"These hold {name}, or may:", *traces.copies, sep="\n  - ")
    models = listed(f"These models learned from {name}. They are kept, and must be retrained:", traces.models)
    print(models if traces.models else f"No stored model learned from {name}.")
    _confirm(f"Delete the {len(traces.copies)} files and folders?", yes, study)
    traces.delete()
    print("Deleted. Remove any such rows from the corpus before `dvc repro`, or it extracts them again.")


@app.command()
def upgrade(yes: Yes = False) -> None:
    """Bring this study up to the installed cfnet. It first shows what will change."""
    study = _idle(current_study())
    planned = plan_upgrade(study)
    if not planned.is_needed:
        print(f"This study is up to date with cfnet {__version__}.")
        return
    print(planned.description())
    _confirm("Upgrade the study?", yes, study)
    planned.carry_out()
    print("Upgraded. Look at `git diff --staged`, commit it, and run `dvc repro`.")


@app.command()
def clean(yes: Yes = False) -> None:
    """Free disk space. It shows, then deletes, unused cache entries and what killed runs left."""
    study = _idle(matching_study())
    waste = find_waste(study)
    if not (waste.entries or waste.leftovers):
        print("There is nothing to clean.")
        return
    print(waste.description())
    _confirm("Delete these?", yes, study)
    waste.delete()
    print("Deleted.")


def _idle(study: Path) -> Path:
    require_idle(study)
    return study


def _confirm(question: str, yes: bool, study: Path) -> None:
    if not yes:
        typer.confirm(question, abort=True)
    _idle(study)  # a run may have started in the meantime


def main() -> None:
    tune_process()
    with plain_errors():
        app(prog_name="cfnet")
