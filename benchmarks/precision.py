"""The fidelity of each encoder's features to its own in fp32, on every clip of some folders."""

from pathlib import Path

import numpy as np

from cfnet.base.features import read_clips
from cfnet.base.params import MODALITIES, Params
from cfnet.base.provenance import read_provenance
from cfnet.base.tables import Tables
from cfnet.corpus.layouts import recordings_in
from tests.corpora import write_table
from tests.extraction import fidelity

from .inputs import make_transcripts
from .measure import TO_A_MANIFEST, header, row, stages, workspace


def fidelities(folder: Path, params: Params, recordings: list[Path], text: Path) -> None:
    paths = list(dict.fromkeys(path for each in recordings for path in recordings_in(each)))
    texts = make_transcripts(text, len(paths))
    rows = [
        {"path": path, "speaker": "s", "transcript": each} for path, each in zip(paths, texts, strict=True)
    ]
    write_table(workspace(folder, params) / "corpus", rows)
    stages(folder, *TO_A_MANIFEST, "transcribe", "faces")
    header("Encoder", "Precision", "Clips", "Least fidelity", "Mean")
    for name in MODALITIES:
        _, exact = _features(folder, params, name, "fp32")
        for asked in ("int8", "bf16"):
            used, reduced = _features(folder, params, name, asked)
            if used == [asked]:
                found = [fidelity(ours, plain) for ours, plain in zip(reduced, exact, strict=True)]
                row(
                    getattr(params, name).model,
                    asked,
                    len(found),
                    f"{min(found):.3f}",
                    f"{np.mean(found):.3f}",
                )


def _features(folder: Path, params: Params, name: str, asked: str) -> tuple[list[str], list[np.ndarray]]:
    """Give the precisions that were used, and each clip's steps. All the texts count as one clip."""
    settings = getattr(params, name).model_copy(update={"precision": asked})
    stages(workspace(folder, params.model_copy(update={name: settings})), f"embed_{name}")
    table = Tables(folder / "data").features(name)
    clips = [clip.embeddings for clip in read_clips(table)]
    return read_provenance(table).precisions, [np.concatenate(clips)] if name == "text" else clips
