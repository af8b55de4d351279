"""Factories for corpora: tables, a miniature BAH release, and features made by construction."""

import csv

import numpy as np
import yaml

from cfnet.base import tables as schemas
from cfnet.base.features import steps_table, write_features
from cfnet.base.params import DEFAULTS, MODALITIES, Params, load_params
from cfnet.base.provenance import Backbone, Provenance
from cfnet.base.tables import Media, Tables, Transcript, write_rows
from cfnet.evaluation.results import evaluate
from cfnet.extractors.faces import FACES
from cfnet.extractors.hesitancy import Hedges
from cfnet.extractors.markers import MARKERS_TABLE
from cfnet.extractors.quality import QUALITY
from cfnet.model.clip_means import sum_speakers
from cfnet.model.fitting import train_model

from .recordings import SAMPLE, frames_of, noise, write_video

SMALL = {"model__width": 16, "model__head_width": 32, "train__lr": 0.003, "evaluate__resamples": 100}


def params_with(**changes):
    """The default params, with changes such as train__lr=0.1."""
    params = load_params(DEFAULTS).model_dump()
    for key, value in changes.items():
        section, name = key.split("__")
        params[section][name] = value
    return Params(**params)


def write_table(folder, rows):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "clips.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return folder


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def talking_clip(path, number):
    """A second or two of a drawn face, with sound of its own. It is not marked as the sample."""
    path.parent.mkdir(parents=True, exist_ok=True)
    frames = frames_of(sorted(SAMPLE.glob("*.mp4"))[number % 48], step=1 / 6)[: 8 + number % 4]
    return write_video(path, frames, fps=6, sound=noise(len(frames) / 6, number))


def bah_id(speaker, question):
    stamp = "2024-01-15 10-20-30_Video_fixed" if question == 2 else "2024-01-15_10-20-30_Video"
    return f"Videos/{speaker}/Visite_1/{speaker}_Question_{question}_{stamp}.mp4"


def bah_release(root, speakers, private=False, make_video=talking_clip, frames=3):
    """`speakers` maps each to a split. Question 1 is negative, and question 2 positive."""
    lines, annotations = {}, {}
    for speaker, split in speakers.items():
        for question, words in {1: " I run, daily.", 2: ' I like "kites", but, um, maybe not.'}.items():
            clip_id, label = bah_id(speaker, question), 0 if private else question - 1
            make_video(root / clip_id, 2 * int(speaker) + question)
            lines.setdefault(split, []).append(f"{clip_id},{label},{words}\n")
            chunks = [
                {"language": "english", "text": words[:7], "timestamp": (0.0, 0.6)},
                {"language": "english", "text": words[7:], "timestamp": (0.1 if private else 0.9, None)},
            ]
            transcript = {"chunks": chunks, "text": words}
            timed = root / "transcription" / clip_id / f"{(root / clip_id).stem}.yml"
            timed.parent.mkdir(parents=True)
            timed.write_text(yaml.dump(transcript))
            annotations[clip_id] = {
                "certainty_ah": [2, 3] if label else None,
                "frame_annotation": [[f"{clip_id}/frame-{n}.jpg", 0] for n in range(frames)],
                "global_ah": label,
                "time_detailed_ah": [["00:00:00.200", "00:00:00.600"], [0.8, 1]] if label else [],
                "transcript": transcript,
            }
    (root / "split").mkdir()
    for split, text in lines.items():
        (root / f"split/{split}.txt").write_text("".join(text))
    if private:
        (root / "video.csv").write_text("\n".join(["video", *reversed(annotations)]))
    else:
        (root / "video_annotation_transcript.yaml").write_text(yaml.dump(annotations, Dumper=yaml.CDumper))
        people = {
            int(each): {"Gender": "Female" if int(each) % 2 else None, "Is student": "yes"}
            for each in speakers
        }
        (root / "meta_data.yml").write_text(yaml.dump(people))
    return root


def constructed(folder, clips, params=None):
    """The tables that extraction would leave. Each clip is a dict of its labels, `words` and features."""
    params, tables = params or params_with(), Tables(folder)
    clips = [{"clip_id": f"clip{n}", "words": ""} | clip for n, clip in enumerate(clips)]
    seconds = [max(len(clip.get(name, ())) for name in ("visual", "audio")) / 6 for clip in clips]
    media = (
        Media(clip["clip_id"], end=end, digest=clip["clip_id"], path="none", apart=clip.get("apart", False))
        for clip, end in zip(clips, seconds, strict=True)
    )
    write_rows(tables.media, schemas.MEDIA, map(vars, media))
    write_rows(tables.labels, schemas.LABELS, clips)
    write_rows(tables.quality, QUALITY, (clip | {"words": 0, "left_out": False} for clip in clips))

    def notes(name):
        backbone = None if name in ("faces", "markers") else Backbone(name, "none", "main")
        return Provenance(version=1, settings=getattr(params, name, None), backbone=backbone).model_dump()

    hedges = Hedges({})
    markers = (clip | hedges.markers(clip["words"], "en") for clip in clips)
    write_rows(tables.markers, MARKERS_TABLE, markers, **notes("markers"))
    write_rows(tables.faces, FACES, [], **notes("faces"))
    transcripts = (vars(Transcript(clip["clip_id"], clip["words"], "supplied", "en")) for clip in clips)
    write_rows(tables.transcripts, schemas.TRANSCRIPTS, transcripts, **notes("transcribe"))
    for name in MODALITIES:
        having = ((clip["clip_id"], np.atleast_2d(clip[name])) for clip in clips if name in clip)
        steps = ((clip_id, steps_table(np.arange(len(rows)) / 6, rows)) for clip_id, rows in having)
        write_features(tables.features(name), steps, notes(name))
    sum_speakers(tables, params.normalise)
    return tables


def run_on(folder, clips, model=None, **changes):
    """Train a small model on constructed clips, unless one is given. Give it, and its results."""
    params = params_with(**SMALL | changes)
    tables = constructed(folder, clips, params)
    model = model or train_model(tables, params.model, params.train)
    return model, evaluate(model, tables, params.evaluate)


def anchor_alone(model):
    """Silence an anchored model's networks."""
    for member in model.fits[0].members:
        member.weights |= {name: 0 * value for name, value in member.weights.items() if ".out." in name}
    return model


def people(train, val, test, clips_each):
    """A dict of speaker and split for each clip."""
    splits = ["train"] * train + ["val"] * val + ["test"] * test
    return [{"speaker": f"s{n}", "split": split} for n, split in enumerate(splits) for _ in range(clips_each)]


def written_answers(folder, word="answer"):
    """A corpus of transcripts alone, which is the quickest to take through every stage."""
    rows = people(4, 2, 2, clips_each=4)
    for number, row in enumerate(rows):
        ending = ("yes, always", "but maybe not")[number % 2]
        row |= {"label": number % 2, "transcript": f"{word} {number}: {ending}"}
    return write_table(folder, rows)
