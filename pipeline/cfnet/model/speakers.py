"""Per-speaker normalisation (section 3.2 of the paper), shrunk towards the training mean."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..base.features import read_clips
from ..base.params import STREAMS, NormaliseParams
from ..base.tables import COUNT, FLAG, NUMBER, TEXT, Tables, read_notes, read_rows, rows_by_clip, write_rows

# Unlabelled clips are summed apart, so that they never reach training through a speaker's mean.
SPEAKERS = pa.schema(
    {"speaker": TEXT, "modality": TEXT, "labelled": FLAG, "clips": COUNT, "sum": pa.list_(NUMBER)}
)


@dataclass
class Speakers:
    """For each (speaker, modality): how many clips there are, and the sum of their means."""

    params: NormaliseParams
    totals: dict[tuple[str, str], tuple[int, np.ndarray]] = field(default_factory=dict)

    def copy(self) -> "Speakers":
        return Speakers(self.params, dict(self.totals))

    def add(self, speaker: str, modality: str, clips: int, total: np.ndarray) -> None:
        had_clips, had_total = self.totals.get((speaker, modality), (0, 0))
        self.totals[speaker, modality] = (had_clips + clips, had_total + total)

    def centre(self, speaker: str, modality: str, training_mean: np.ndarray) -> np.ndarray:
        """Give what to subtract from each of the speaker's steps."""
        if self.params.method == "none":
            return np.zeros_like(training_mean)
        clips, total = self.totals[speaker, modality]
        prior = self.params.prior_clips
        return np.asarray((total + prior * training_mean) / (clips + prior), np.float32)


def sum_speakers(tables: Tables, params: NormaliseParams) -> None:
    labels = rows_by_clip(tables.labels)
    left_out = {row["clip_id"] for row in read_rows(tables.quality) if row["left_out"]}
    labelled, unlabelled = Speakers(params), Speakers(params)
    for modality in STREAMS:
        for clip_id, _, steps in read_clips(tables.features(modality)):
            if clip_id not in left_out:
                group = unlabelled if labels[clip_id]["label"] is None else labelled
                group.add(labels[clip_id]["speaker"], modality, 1, steps.mean(axis=0, dtype=float))
    rows = []
    for group in (labelled, unlabelled):
        for (speaker, stream), (clips, total) in group.totals.items():
            row = {"speaker": speaker, "modality": stream, "labelled": group is labelled}
            rows.append(row | {"clips": clips, "sum": total})
    write_rows(tables.speakers, SPEAKERS, rows, settings=params.model_dump())


def read_speakers(path: Path, labelled_only: bool) -> Speakers:
    speakers = Speakers(NormaliseParams(**read_notes(path)["settings"]))
    for row in read_rows(path):
        if row["labelled"] or not labelled_only:
            speakers.add(row["speaker"], row["modality"], row["clips"], np.array(row["sum"]))
    return speakers
