"""Running the library's extraction in this process's folder, without DVC."""

from pathlib import Path

import numpy as np

from cfnet.base.features import read_clips
from cfnet.base.params import MODALITIES
from cfnet.base.tables import Tables
from cfnet.corpus.study import read_study
from cfnet.extractors.backbones.pinning import pin_backbones
from cfnet.extractors.order import extract_all
from cfnet.model.clip_means import sum_speakers
from cfnet.runtime.runner import extract

from .corpora import params_with, write_table


def tiny_models(tiny, names=("siglip", "hubert", "distilbert")):
    return {f"{kind}__model": str(tiny / name) for kind, name in zip(MODALITIES, names, strict=True)}


def quick(tiny, *names):
    """Params for a corpus whose transcripts are made up, and so cannot be timed."""
    return tiny_models(tiny, *names) | {"transcribe__time_supplied": False}


def extracted(rows, only=None, **changes):
    """The tables of a corpus in the current folder. Each row gets a speaker and a transcript by default.

    With `only`, just those extractors run.
    """
    if rows is not None:
        write_table(Path(), [{"speaker": "s", "transcript": "hello"} | row for row in rows])
    params, tables = params_with(**{"data__root": "."} | changes), Tables(Path("tables").absolute())
    read_study(params).write(tables)
    pin_backbones(tables, params)
    for kind in only or ():
        extract(kind, params, tables)
    if only is None:
        extract_all(params, tables)
        sum_speakers(tables, params.normalise)
    return tables


def features(tables, modality):
    return {clip_id: (times, steps) for clip_id, times, steps in read_clips(tables.features(modality))}


def fidelity(ours, plain):
    """The cosine after subtracting the clip's mean, since that remainder is what the model sees."""
    ours, plain = (each - each.mean(axis=0) for each in (ours, plain))
    return np.mean(
        np.sum(ours * plain, axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(plain, axis=1)
    )
