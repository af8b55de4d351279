"""An embedding for each transcript, or for the words of each window of one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..base.features import steps_table
from ..base.provenance import Provenance, read_backbone
from ..base.tables import Tables, Transcript, identity, read_spoken_clips, read_transcripts
from ..runtime.extractor import Findings, Job
from .backbones.vocabulary import reads, require_readable
from .embedding import Embedding

TEXTS_AT_ONCE = 64


class Text(Embedding[list[str], str, np.ndarray]):
    """Embeds words. A job is given the texts, and its entry has a row for each."""

    name, stage = "text", "embed_text"
    version = 1
    reads = ("transcribe",)
    reads_recordings = False

    @property
    def batch_size(self) -> int:
        return TEXTS_AT_ONCE

    def jobs(self, tables: Tables) -> list[Job[list[str]]]:
        clips = read_spoken_clips(tables.media, tables.transcripts)
        readable = [(clip, words) for clip, words in clips if words.text and self._reads(words)]
        return [self.job(clip, [words.text], identity(clip, words)) for clip, words in readable]

    def write_table(self, tables: Tables, entries: dict[str, Path], provenance: Provenance) -> None:
        for words in read_transcripts(tables.transcripts):
            if words.text and not self._reads(words):
                why = f"words left out: the text encoder does not read their language ({words.language})"
                provenance.warnings[words.clip_id] = why
        super().write_table(tables, entries, provenance)

    def _reads(self, words: Transcript) -> bool:
        return self.backbone is None or reads(self.backbone, words.language)

    def trial(self, encoder: Any) -> Any:
        return encoder.embed(["Well, I am not sure."])

    def prepare(self, job: Job[list[str]], findings: Findings) -> Iterator[str]:
        return iter(job.given)

    def encode(self, pieces: list[str]) -> list[np.ndarray]:
        return list(self.checked(self.encoder.embed(pieces), len(pieces)))

    def finish(self, job: Job[list[str]], results: Iterator[np.ndarray]) -> Iterator[pa.Table]:
        yield steps_table([job.clip.start] * len(job.given), np.stack(list(results)))


def require_readable_corpus(tables: Tables) -> None:
    languages = [words.language for words in read_transcripts(tables.transcripts) if words.text]
    require_readable(read_backbone(tables.backbone("text")), languages, len(languages))
