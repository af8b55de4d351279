"""Time the product, and print Markdown tables. Run it on an otherwise idle machine."""

import argparse
import tempfile
from pathlib import Path

from tests.corpora import params_with

from . import (
    accuracy,
    alternatives,
    commands,
    comparisons,
    gru,
    interviews,
    pages,
    precision,
    released,
    reliability,
    scaling,
    side_by_side,
)
from .inputs import random_backbones
from .measure import ROOT, hardware

PARTS = (
    *("extraction", "training", "extraction-alone", "transcription", "released"),
    *("lengths", "sizes", "commands"),
    *("precision", "accuracy", "reliability", "gru", "alternatives", "comparisons"),
    *("interview-counts", "interview-faces", "interview-costs", "pages"),
)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS[:2], help="what to measure")
    parser.add_argument(
        "--recordings", type=Path, default=ROOT / "data/sample", help="a folder of talking heads"
    )
    parser.add_argument("--speech", type=Path, default=ROOT / "data/sample", help="a folder of conversations")
    parser.add_argument(
        "--text", type=Path, default=ROOT / "README.md", help="a file to cut transcripts from"
    )
    parser.add_argument("--heights", nargs="+", type=int, default=[480, 720, 1080], help="of the videos")
    parser.add_argument("--minutes", type=int, default=2, help="of video at each height")
    parser.add_argument("--epochs", type=int, default=3, help="of each training run; a GPU needs 30")
    parser.add_argument("--audio-model", default=params_with().audio.stand_in, help="of HuBERT's shape")
    parser.add_argument("--random-weights", action="store_true", help="download nothing")
    parser.add_argument("--ravdess", type=Path, help="a folder of its clips, with a table, for `reliability`")
    parser.add_argument("--faster-whisper", type=Path, help="a Python that has it, for `transcription`")
    options = parser.parse_args()
    if "transcription" in options.parts and not options.faster_whisper:
        parser.error("the part `transcription` needs --faster-whisper")
    if {"reliability", "interview-counts", "alternatives"} & set(options.parts) and not options.ravdess:
        parser.error("the parts `reliability`, `alternatives` and `interview-counts` need --ravdess")
    print(hardware())
    with tempfile.TemporaryDirectory() as scratch:
        folder, recordings = Path(scratch).resolve(), options.recordings.resolve()
        models = random_backbones(folder) if options.random_weights else {"audio__model": options.audio_model}
        # The plain code times no words, and these transcripts are not of their sound.
        params = params_with(data__root="corpus", transcribe__time_supplied=False, **models)
        if "extraction" in options.parts:
            for height in options.heights:
                side_by_side.extraction(folder / f"{height}p", params, recordings, height, options.minutes)
        if "extraction-alone" in options.parts:
            for height in options.heights:
                alone = folder / f"{height}p-alone"
                side_by_side.extraction_alone(alone, params, recordings, height, options.minutes)
        if "training" in options.parts:
            side_by_side.training(folder / "training", options.epochs)
        if "transcription" in options.parts:
            speech, python = options.speech.resolve(), options.faster_whisper.absolute()
            side_by_side.transcription(folder / "transcription", params, speech, python)
        if "released" in options.parts:
            released.compare(folder / "released", recordings, options.text)
        if "commands" in options.parts:
            commands.on_the_sample(folder / "commands")
        if "precision" in options.parts:
            precision.fidelities(
                folder / "precision", params, [recordings, options.speech.resolve()], options.text
            )
        if "lengths" in options.parts:
            scaling.lengths(folder / "lengths", params, recordings)
        if "sizes" in options.parts:
            scaling.corpus_sizes(folder / "sizes")
        if "accuracy" in options.parts:
            accuracy.compare(folder / "accuracy")
        if "reliability" in options.parts:
            reliability.measure(folder / "reliability", options.ravdess.resolve())
        if "alternatives" in options.parts:
            alternatives.measure(folder / "alternatives", options.ravdess.resolve())
        if "comparisons" in options.parts:
            comparisons.error_rates()
        if "gru" in options.parts:
            gru.compare(folder / "gru", options.epochs)
        if "interview-counts" in options.parts:
            sounds = options.ravdess.resolve(), options.speech.resolve()
            interviews.counts(folder / "counts", *sounds, options.audio_model)
        if "interview-faces" in options.parts:
            interviews.faces(folder / "faces", params, recordings)
        if "interview-costs" in options.parts:
            interviews.costs(folder / "costs", params, recordings)
            interviews.many(folder / "many", params, options.text)
        if "pages" in options.parts:
            pages.fifty_hours(folder / "pages", params, options.speech.resolve(), options.text)


if __name__ == "__main__":
    main()
