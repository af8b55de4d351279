"""Factories for interviews: transcripts, coders' files, and recordings of two people."""

from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from pympi.Elan import Eaf

from cfnet.base.params import CodesParams
from cfnet.corpus.study import read_study
from cfnet.media.decode import SAMPLE_RATE

from .corpora import params_with, read_csv, write_table
from .recordings import frames_of, sound_of, write_audio, write_video

CODES: CodesParams = params_with().codes
FPS = 25
QUESTIONS = ["Tell me what you can see outside.", "And what else is going on there?"]


def write_vtt(path, cues):
    """Write (start, end, name, words) as Zoom does."""

    def stamp(time):
        return f"{int(time // 3600):02}:{int(time // 60 % 60):02}:{time % 60:06.3f}"

    blocks = [
        f"{number}\r\n{stamp(start)} --> {stamp(end)}\r\n{name}: {words}"
        for number, (start, end, name, words) in enumerate(cues, start=1)
    ]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes("\r\n\r\n".join(["WEBVTT", *blocks, ""]).encode())
    return Path(path)


def write_marks(path, tiers, annotators=None):
    """Write an ELAN file from {tier: [(start, end, value)]}, without the library's own writer."""
    eaf = Eaf()
    eaf.remove_tier("default")
    for name, marks in tiers.items():
        eaf.add_tier(name, ann=(annotators or {}).get(name))
        for start, end, value in marks:
            eaf.add_annotation(name, round(1000 * start), round(1000 * end), value)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).unlink(missing_ok=True)
    eaf.to_file(str(path))
    return Path(path)


def write_interviews(folder, rows):
    return (write_table(folder, rows) / "clips.csv").replace(folder / "interviews.csv")


def manifest_of(rows, **changes):
    """The manifest of interviews in the current folder, as far as it needs no model."""
    write_interviews(Path(), rows)
    return read_study(params_with(data__root=".", **changes))


def dialogue(answers, name="Sam"):
    """Cues in which each answer takes the seconds 4 to 9 of its own ten, after a question."""
    cues = []
    for number, words in enumerate(answers):
        cues.append((10 * number + 1, 10 * number + 3.5, "Kim", f"What about topic {number}?"))
        cues.append((10 * number + 4, 10 * number + 9, name, words))
    return cues


def talking_heads(path, participant, interviewer, view, rounds=4, lag_seconds=0.6):
    """Two GRID clips take turns, with the interviewer first and larger. Give the cues, and the layouts.

    A listener plays the still start of their own clip, back and forth. A layout is the participant's
    (left, right) in the frame, or None while they are not shown.
    """
    people = {"Kim": interviewer, "Sam": participant}
    clips = {name: frames_of(file)[: 3 * FPS] for name, file in people.items()}
    sounds = {name: np.resize(sound_of(file), 3 * SAMPLE_RATE) for name, file in people.items()}
    still = {name: cycle(frames[:8] + frames[7::-1]) for name, frames in clips.items()}
    frames, layouts, cues, order = [], [], [], ["Kim", "Sam"] * rounds
    for turn, speaker in enumerate(order):
        cues.append(
            (3 * turn + 0.3, 3 * turn + 2.7, speaker, "Yes, well" if speaker == "Sam" else "And you?")
        )
        for number, own in enumerate(islice(cycle(clips[speaker]), 3 * FPS)):
            now = {name: own if name == speaker else next(still[name]) for name in people}
            shown = order[turn - 1] if turn and number < lag_seconds * FPS else speaker
            frame, layout = np.zeros((360, 640, 3), np.uint8), None
            if view != "speaker":
                frame[36:324, :360] = now["Kim"]
                if view == "gallery":
                    frame[72:288, 366:636], layout = cv2.resize(now["Sam"], (270, 216)), (366, 636)
            elif shown == "Kim":
                frame[:, 95:545] = cv2.resize(now["Kim"], (450, 360))
            else:
                frame[36:324, 140:500], layout = now["Sam"], (140, 500)
            frames.append(frame)
            layouts.append(layout)
    write_video(path, frames, FPS, np.concatenate([sounds[name] for name in order]), preset="veryfast")
    return cues, layouts


def acted_interviews(folder, ravdess, asking, people=24, turns=16, seed=0):
    """Make interviews of RAVDESS actors, with three coders who each err. Give the true count of each.

    `asking` is the interviewer's sound. People's shares of positive turns run from none to all.
    """
    rng, clips, rows, counts = np.random.default_rng(seed), defaultdict(list), [], {}
    for row in read_csv(ravdess / "clips.csv"):
        clips[row["speaker"], int(row["label"])].append(row)
    speakers = sorted({speaker for speaker, _ in clips})[:people]
    for speaker, share in zip(speakers, rng.permutation(np.linspace(0, 1, people)), strict=True):
        labels = rng.permutation(np.arange(turns) < round(share * turns)).astype(int)
        sources = {label: cycle(rng.permutation(clips[speaker, label])) for label in (0, 1)}
        sounds, cues, marks, time = [], [], defaultdict(list), 0.0
        for number, label in enumerate(labels):
            row = next(sources[label])
            answer = sound_of(ravdess / row["path"])
            answer = np.pad(answer, (0, -len(answer) % (SAMPLE_RATE // 10)))
            start, end = time + 3, time + 3 + len(answer) / SAMPLE_RATE
            question = np.resize(np.roll(asking, -number * SAMPLE_RATE), 5 * SAMPLE_RATE // 2)
            sounds += [question, np.zeros(SAMPLE_RATE // 2), answer, np.zeros(SAMPLE_RATE // 2)]
            cues.append((time, time + 2.5, "Kim", QUESTIONS[number % 2]))
            cues.append((start, end, f"Guest {speaker[-2:]}x", row["transcript"]))
            for coder in "abc":
                if label != (rng.random() < 0.1):
                    marks[coder].append((start + rng.uniform(0.3, 1), end - rng.uniform(0.3, 1), "A/H"))
            time = end + 0.5
        folder.mkdir(parents=True, exist_ok=True)
        write_audio(folder / f"{speaker}.flac", np.concatenate(sounds))
        write_vtt(folder / f"{speaker}.vtt", cues)
        for coder in "abc":
            write_marks(folder / f"codes/{speaker}_{coder}.eaf", {"A/H": marks[coder]})
        rows.append(
            {
                "speaker": speaker,
                "path": f"{speaker}.flac",
                "turns": f"{speaker}.vtt",
                "codes": f"codes/{speaker}_*.eaf",
            }
        )
        counts[speaker] = int(labels.sum())
    write_interviews(folder, rows)
    return counts
