"""An embedding for each sampled frame in which the face was found."""

from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from ..backbones.hub import files_of, read_backbone
from ..base.params import FacesParams
from ..base.tables import Tables, open_table, read_media, read_notes, read_rows
from . import faces
from .cache import entry_path, get_or_compute
from .embeddings import gather, write_steps
from .jobs import Job, loaded, run_jobs

CODE = (*faces.CODE, "backbones/frozen", "backbones/visual", "features/visual")


def embed_visual(tables: Tables) -> None:
    backbone = read_backbone(tables.backbone("visual"))
    params = FacesParams(**read_notes(tables.faces)["settings"])
    found = {row["clip_id"]: row["found"] for row in read_rows(tables.faces)}
    jobs = {}
    for clip in read_media(tables.media):
        if found.get(clip.clip_id) and backbone.commit:
            crops, folder = faces.crops_job(clip, params), files_of(backbone)
            entry = entry_path(str(clip.digest), "visual", CODE, crops.entry.name, backbone.commit)
            compute = partial(_embed, crops, folder, backbone.commit)
            jobs[clip.clip_id] = Job(entry, compute, (clip.file, folder), found[clip.clip_id])
    failures = run_jobs("embed_visual", jobs, CODE)
    gather(tables.features("visual"), jobs, failures, backbone=asdict(backbone), settings=params.model_dump())


def _embed(crops: Job, folder: Path, commit: str | None, entry: Path) -> None:
    import cv2

    from ..backbones.visual import VisualBackbone

    backbone = loaded(VisualBackbone, commit, folder)
    times, embeddings = [], []
    # The crops are cut again if the cache has lost them.
    with open_table(get_or_compute(crops.entry, crops.compute)) as table:
        groups = (table.read_row_group(n, use_threads=False) for n in range(table.num_row_groups))
        rows = (row for group in groups for row in group.to_pylist() if row["found"])
        while batch := list(islice(rows, backbone.batch_size)):
            images = [
                cv2.imdecode(np.frombuffer(row["image"], np.uint8), cv2.IMREAD_COLOR_RGB) for row in batch
            ]
            embeddings.append(backbone.embed([np.asarray(image) for image in images]))
            times += [row["time"] for row in batch]
    write_steps(entry, times, np.concatenate(embeddings))
