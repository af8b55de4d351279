"""What each version of each extractor gives, on two clips of the sample.

After raising a version, store its outputs with `python -m tests.stored_outputs`.
"""

import json
import tempfile
from contextlib import chdir

import cv2
import numpy as np

from cfnet.base.files import digest_of
from cfnet.base.machine import cache_folder
from cfnet.base.params import MODALITIES
from cfnet.base.tables import read_rows
from cfnet.extractors import quality
from cfnet.extractors.lexicon import built_in_lists
from cfnet.extractors.order import EXTRACTORS

from .extraction import extracted, features, tiny_models
from .imports import FIXTURES
from .recordings import SAMPLE

STORED = FIXTURES / "extractor_outputs"
VERSIONS = {kind.name: kind.version for kind in EXTRACTORS} | {"quality": quality.VERSION}
ROWS = [
    {
        "clip_id": "typed",
        "path": SAMPLE / "synthetic_01_sleep.mp4",
        "transcript": "I read at night. Well, I guess.",
    },
    {"clip_id": "heard", "path": SAMPLE / "synthetic_02_food.mp4", "transcript": ""},
]


def stored_file(name):
    return STORED / f"{name}-{VERSIONS[name]}.json"


def todays_outputs():
    """Extract in the current folder, in fp32, which every machine can."""
    models = tiny_models(FIXTURES / "release_0.1.0/backbones") | {"transcribe__model": "openai/whisper-tiny"}
    exact = {f"{kind}__precision": "fp32" for kind in MODALITIES}
    tables = extracted(ROWS, faces__fps=1, audio__fps=1, **models | exact)
    outputs = {
        "faces": [row | {"crops": crops_of(row["crops"])} for row in read_rows(tables.faces)],
        "transcribe": [
            {key: value for key, value in row.items() if key != "context"}  # which is only passed on
            for row in read_rows(tables.transcripts)
        ],
        "markers": [*read_rows(tables.markers), digest_of(built_in_lists())],
        "quality": read_rows(tables.quality),
    }
    for name in MODALITIES:
        clips = features(tables, name).values()
        outputs[name] = [[times.tolist(), steps.astype(float).round(5).tolist()] for times, steps in clips]
    return outputs


def crops_of(entry):
    """Each frame's row, in milliseconds, with its picture reduced to four colours."""
    rows = read_rows(cache_folder() / entry)
    for row in rows:
        image = cv2.imdecode(np.frombuffer(row["image"], np.uint8), cv2.IMREAD_COLOR_RGB).astype(float)
        row["image"] = [
            image.shape[0],
            *cv2.resize(image, (2, 2), interpolation=cv2.INTER_AREA).ravel().round(2),
        ]
        row["time"] *= 1000
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name, output in todays_outputs().items():
            if not stored_file(name).exists():  # a version's outputs never change
                for older in STORED.glob(f"{name}-*.json"):
                    older.unlink()
                stored_file(name).write_text(json.dumps(output) + "\n")
                print(f"Stored {stored_file(name).name}")
