"""An embedding for each transcript, or for the words of each window of one."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from ..backbones.hub import Backbone, files_of, read_backbone
from ..base.tables import Tables, identity, read_media, read_transcripts
from .cache import entry_path
from .embeddings import gather, write_steps
from .jobs import Job, loaded, run_jobs

CODE = ("backbones/frozen", "backbones/text", "features/text")
TEXTS_AT_ONCE = 64


def embed_text(tables: Tables) -> None:
    backbone = read_backbone(tables.backbone("text"))
    jobs = {
        clip.clip_id: text_job(identity(clip, transcript), [transcript.text], [clip.start], backbone)
        for clip, transcript in zip(
            read_media(tables.media), read_transcripts(tables.transcripts), strict=True
        )
        if transcript.text and backbone.commit
    }
    gather(tables.features("text"), jobs, run_jobs("embed_text", jobs, CODE), backbone=asdict(backbone))


def text_job(clip: str, texts: list[str], times: list[float], backbone: Backbone) -> Job:
    entry, folder = entry_path(clip, "text", CODE, backbone.commit, texts, times), files_of(backbone)
    return Job(entry, partial(_embed, texts, times, folder, backbone.commit), (folder,))


def _embed(texts: list[str], times: list[float], folder: Path, commit: str | None, entry: Path) -> None:
    import numpy as np

    from ..backbones.text import TextBackbone

    backbone = loaded(TextBackbone, commit, folder)
    parts = [backbone.embed(texts[at : at + TEXTS_AT_ONCE]) for at in range(0, len(texts), TEXTS_AT_ONCE)]
    write_steps(entry, times, np.concatenate(parts))
