"""An embedding for each transcript and its context, or for the words of each window of one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..base.features import write_features
from ..base.params import ExtractionParams
from ..base.provenance import Backbone, Provenance, read_backbone
from ..base.tables import Row, Tables, Transcript, identity, read_spoken_clips, read_table, read_transcripts
from ..runtime.extractor import Findings, Job, Shard, Span
from .backbones.vocabulary import reads, require_readable
from .embedding import Embedding


class Said(NamedTuple):
    time: float
    text: str


class Text(Embedding[list[str], Said]):
    """Embeds words. A job is given the texts, and its entry has a row for each."""

    name, stage = "text", "embed_text"
    version = 1
    reads = ("transcribe",)
    reads_recordings = False
    cpu_batch, card_batch, piece_bytes = 16, 256, 20e6

    @classmethod
    def recipe(cls, params: ExtractionParams, backbone: Backbone | None) -> dict[str, Any]:
        recipe = super().recipe(params, backbone)
        del recipe["settings"]["tune_layers"]  # these embeddings are the frozen encoder's
        if params.text.layer == -1:
            del recipe["settings"]["layer"]
        return recipe

    def jobs(self, tables: Tables) -> list[Job[list[str]]]:
        clips = read_spoken_clips(tables.media, tables.transcripts)
        readable = [(clip, words) for clip, words in clips if words.text and self._reads(words)]
        return [
            self.job(clip, [words.text, *filter(None, [words.context])], identity(clip, words))
            for clip, words in readable
        ]

    def write_table(self, tables: Tables, entries: dict[str, Path], provenance: Provenance) -> None:
        for words in read_transcripts(tables.transcripts):
            if words.text and not self._reads(words):
                why = f"words left out: the text encoder does not read their language ({words.language})"
                provenance.warnings[words.clip_id] = why
        asked = {words.clip_id for words in read_transcripts(tables.transcripts) if words.context}
        for row, (name, ids) in enumerate({"text": entries, "context": asked}.items()):
            clips = ((key, read_table(entry).slice(row, 1)) for key, entry in entries.items() if key in ids)
            write_features(tables.features(name), clips, provenance.model_dump())

    def _reads(self, words: Transcript) -> bool:
        return self.backbone is None or reads(self.backbone, words.language)

    def trial(self, encoder: Any) -> Any:
        return encoder.embed(["Well, I am not sure."])

    def size(self, job: Job[list[str]]) -> float:
        return max(map(len, job.given))

    def spans(self, job: Job[list[str]]) -> list[Span]:
        return [(job.clip.start, job.clip.start)]

    def prepare(self, shard: Shard[list[str]], findings: Findings) -> Iterator[Said]:
        return (Said(shard.start, text) for text in shard.job.given)

    def encode(self, pieces: list[Said]) -> list[Row]:
        embeddings = self.checked(self.encoder.embed([each.text for each in pieces]), len(pieces))
        return [
            {"time": words.time, "embedding": each} for words, each in zip(pieces, embeddings, strict=True)
        ]


def require_readable_corpus(tables: Tables) -> None:
    languages = [words.language for words in read_transcripts(tables.transcripts) if words.text]
    require_readable(read_backbone(tables.backbone("text")), languages, len(languages))
