"""The audio encoder's 20 ms steps, averaged into bins."""

import math
from dataclasses import asdict
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..backbones.hub import files_of, read_backbone
from ..base.errors import BrokenClip
from ..base.params import AudioParams
from ..base.tables import Media, Tables, read_media
from .cache import DECODING, entry_path
from .embeddings import gather, write_steps
from .jobs import Job, loaded, run_jobs

CODE = (*DECODING, "backbones/frozen", "backbones/audio", "features/audio")
WINDOW_SECONDS = 30  # a clip is cut into equal windows of at most this, so there is no short tail
CONTEXT_SECONDS = 1


def embed_audio(tables: Tables, params: AudioParams) -> None:
    backbone = read_backbone(tables.backbone("audio"))
    jobs = {}
    for clip in read_media(tables.media):
        if clip.has_audio and backbone.commit:
            step, folder = params.step(clip.duration, clip.thinned), files_of(backbone)
            entry = entry_path(str(clip.digest), "audio", CODE, backbone.commit, params.layer, step)
            compute = partial(_embed, clip.file, clip, step, params.layer, folder, backbone.commit)
            jobs[clip.clip_id] = Job(entry, compute, (clip.file, folder), clip.duration)
    failures = run_jobs("embed_audio", jobs, CODE)
    gather(tables.features("audio"), jobs, failures, backbone=asdict(backbone), settings=params.model_dump())


def _embed(
    file: Path, clip: Media, step: float, layer: int, folder: Path, commit: str | None, entry: Path
) -> None:
    from ..backbones.audio import AudioBackbone
    from ..media.decode import SAMPLE_RATE, Decoder

    backbone, decoder = loaded(AudioBackbone, commit, folder, layer), Decoder(file)
    bins = max(1, math.ceil(clip.duration / step - 1e-9))
    sums, counts = np.zeros((bins, backbone.model.config.hidden_size), np.float32), np.zeros(bins)
    edges = np.linspace(clip.start, clip.end, math.ceil(clip.duration / WINDOW_SECONDS) + 1)
    for start, end in pairwise(edges):
        first, samples = decoder.samples(
            max(start - CONTEXT_SECONDS, clip.start), min(end + CONTEXT_SECONDS, clip.end)
        )
        times, steps = backbone.embed(samples, SAMPLE_RATE)
        own = (first + times >= start) & (first + times < end)
        slots = ((first + times[own] - clip.start) / step).astype(int)
        np.add.at(sums, slots, steps[own])
        np.add.at(counts, slots, 1)
    if decoder.damaged and not counts.any():
        raise BrokenClip("its audio does not decode; copy or export it again")
    filled = np.flatnonzero(counts)
    write_steps(
        entry, clip.start + filled * step, sums[filled] / counts[filled, None], warning=decoder.warning
    )
