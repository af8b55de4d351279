"""An embedding for each transcript, or for the words of each window of one."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..base.features import steps_table
from ..base.tables import Tables, identity, read_spoken_clips
from ..runtime.extractor import Findings, Job
from .embedding import Embedding

TEXTS_AT_ONCE = 64


class Text(Embedding[list[str], str, np.ndarray]):
    """Embeds words. A job is given the texts, and its entry has a row for each."""

    name, stage = "text", "embed_text"
    version = 1

    @property
    def batch_size(self) -> int:
        return TEXTS_AT_ONCE

    def jobs(self, tables: Tables) -> list[Job[list[str]]]:
        clips = read_spoken_clips(tables.media, tables.transcripts)
        return [self.job(clip, [words.text], identity(clip, words)) for clip, words in clips if words.text]

    def needs(self, job: Job[list[str]]) -> list[Path]:
        return self.loader.paths

    def prepare(self, job: Job[list[str]], findings: Findings) -> Iterator[str]:
        return iter(job.given)

    def encode(self, pieces: list[str]) -> list[np.ndarray]:
        return list(self.checked(self.encoder.embed(pieces), len(pieces)))

    def finish(self, job: Job[list[str]], results: Iterator[np.ndarray]) -> Iterator[pa.Table]:
        yield steps_table([job.clip.start] * len(job.given), np.stack(list(results)))
