"""Each stage beside its plain counterpart: the same clips, frames and device, one after the other."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from cfnet.base.features import read_clips
from cfnet.base.params import Params
from cfnet.base.provenance import read_backbone
from cfnet.base.tables import Tables, read_rows, read_transcripts
from cfnet.extractors.backbones.hub import files_of
from cfnet.media.faces.detector import overlap
from cfnet.runtime.device import choose_device
from tests.corpora import params_with, write_table
from tests.extraction import fidelity

from .inputs import CLIP_SECONDS, make_corpus, make_features, make_speech
from .measure import TO_A_MANIFEST, Cost, header, measure, ratio, row, stages, workspace
from .plain_extraction import visual_encoder

EXTRACTING = "faces", "embed_visual", "embed_audio", "embed_text"
FIDELITY_CROPS = 24


def extraction(folder: Path, params: Params, recordings: Path, height: int, minutes: int) -> None:
    workspace(folder, params)
    write_table(folder / "corpus", make_corpus(folder / "corpus", recordings, height, minutes))
    header(f"{height}p, {minutes} min", "Plain", "cfnet", "Ratio", "Fidelity")
    plain_total, total = Cost(), stages(folder, *TO_A_MANIFEST, "transcribe")
    row("up to transcribe", "", total, "", "")
    for stage in EXTRACTING:
        plain, ours = measure(folder, "benchmarks.plain_extraction", stage), stages(folder, stage)
        plain_total, total = plain_total + plain, total + ours
        row(stage, plain, ours, ratio(plain, ours), f"{min(_agreement(folder, params, stage)):.3f}")
    row("all", plain_total, total, ratio(plain_total, total), "")


def extraction_alone(folder: Path, params: Params, recordings: Path, height: int, minutes: int) -> None:
    """Time more than the plain code could get through. Clips differ in length, as real ones do."""
    workspace(folder, params)
    rows = make_corpus(folder / "corpus", recordings, height, minutes)
    ends = np.array(CLIP_SECONDS * minutes) - np.linspace(0, 0.1, len(rows))
    write_table(folder / "corpus", [each | {"end": end} for each, end in zip(rows, ends, strict=True)])
    header(f"{height}p, {minutes} min", "cfnet")
    total = Cost()
    for names in ((*TO_A_MANIFEST, "transcribe"), *zip(EXTRACTING, strict=True)):
        total += (cost := stages(folder, *names))
        row(", ".join(names), cost)
    row("all", total)


def _agreement(folder: Path, params: Params, stage: str) -> Iterator[float]:
    """Yield each clip's mean overlap of boxes, fidelity of embeddings, or for text their cosine."""
    tables, name = Tables(folder / "data"), stage.removeprefix("embed_")
    crops = {each["clip_id"]: folder / "cache" / each["crops"] for each in read_rows(tables.faces)}
    if stage == "faces":
        for clip, path in crops.items():
            pairs = zip(read_rows(path), np.load(folder / f"{clip}.boxes.npy"), strict=True)
            yield float(np.mean([overlap(np.array(ours["box"]), plain) for ours, plain in pairs]))
        return
    embed = visual_encoder(params.visual.model, choose_device()) if name == "visual" else None
    for clip, _, ours in read_clips(tables.features(name)):
        plain = np.load(folder / f"{clip}.{name}.npy")
        if embed:  # on the same crops, since a box's jitter alone changes an embedding
            plain = embed(
                [Image.open(io.BytesIO(each["image"])) for each in read_rows(crops[clip])[:FIDELITY_CROPS]]
            )
        if name == "text":
            yield float(ours[0] @ plain[0] / np.linalg.norm(ours) / np.linalg.norm(plain))
        else:
            yield fidelity(ours[: len(plain)], plain[: len(ours)])


def transcription(folder: Path, params: Params, speech: Path, python: Path) -> None:
    """Time five minutes of speech, with no aligner. Only cfnet works out Whisper's own word times."""
    transcribe = params.transcribe.model_copy(update={"aligners": {}})
    header("Five minutes of speech", "faster-whisper", "cfnet", "Ratio", "Words")
    for count in (1, 10):
        study = workspace(folder / str(count), params.model_copy(update={"transcribe": transcribe}))
        seconds = 300 // count
        paths = [
            make_speech(study / f"corpus/{n}.flac", speech, seconds, n * (seconds + 1)) for n in range(count)
        ]
        write_table(study / "corpus", [{"path": path.name, "speaker": path.name} for path in paths])
        stages(study, *TO_A_MANIFEST)
        if not (converted := folder / "converted").exists():
            whisper = files_of(read_backbone(Tables(study / "data").backbone("transcribe")))
            options = "--model", whisper, "--output_dir", converted, "--copy_files", "tokenizer.json"
            measure(study, "ctranslate2.converters.transformers", *options, "--quantization", "int8")
        plain = measure(study, "benchmarks.plain_transcription", converted, python=python)
        ours = stages(study, "transcribe")
        theirs = sum(len(path.with_suffix(".txt").read_text().split()) for path in paths)
        words = sum(len(each.words) for each in read_transcripts(Tables(study / "data").transcripts))
        row(f"{count} x {seconds} s", plain, ours, ratio(plain, ours), f"{theirs} and {words}")


def training(folder: Path, epochs: int) -> None:
    make_features(folder, params_with())
    header(f"Training at BAH's size, {epochs} epochs", "Plain", "cfnet", "Ratio")
    for seeds in (1, 4):
        workspace(folder, params_with(train__epochs=epochs, train__patience=epochs, train__seeds=seeds))
        plain, ours = measure(folder, "benchmarks.plain_training"), stages(folder, "train")
        row(f"train.seeds: {seeds}", plain, ours, ratio(plain, ours))
