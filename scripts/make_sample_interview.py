"""Make the sample's synthetic interview: a gallery of two drawn faces, a transcript and two coders' files.

    python -m scripts.make_sample_interview        (needs espeak-ng)

No person coded it. Coder a marks each cue as it was made, and coder b is late and misses one.
"""

from pathlib import Path

import numpy as np
import webvtt

from cfnet.formats.elan import write_eaf
from cfnet.formats.tiers import CODERS_TIER, Mark, Tier, TieredFile

from .make_sample import FPS, OPENINGS, PAUSE_SECONDS, RATE, SURE, UNSURE, Speaker, mouth_at, record

STEM = Path("data/sample/interview/synthetic_interview")
NAMES = ("Interviewer", "Participant")
EXCHANGES = [
    ("Do you do any exercise?", OPENINGS["exercise"][0], SURE[0]),
    ("How well do you eat?", OPENINGS["food"][0], UNSURE[0]),
    ("And how do you sleep?", OPENINGS["sleep"][0], UNSURE[2]),
    ("What about the mornings?", OPENINGS["sleep"][1], SURE[1]),
]
GAP_SECONDS = 0.5


def main() -> None:
    rng = np.random.default_rng(1)
    people = [Speaker.draw(number, rng) for number in (1, 2)]
    parts, captions, marks, time = [], webvtt.WebVTT(), [], 0.0
    for question, opening, ending in EXCHANGES:
        is_unsure = ending in UNSURE
        first = np.pad(people[1].say(opening, 160), (0, RATE // 5))
        pause = np.zeros(int(PAUSE_SECONDS * RATE * is_unsure))
        answer = np.concatenate([first, pause, people[1].say(ending, 125 if is_unsure else 160)])
        for who, words, sound in (
            (0, question, people[0].say(question, 160)),
            (1, f"{opening} {ending}", answer),
        ):
            parts.append(np.outer(np.eye(2)[who], np.pad(sound, (int(GAP_SECONDS * RATE), 0))))
            start, time = time + GAP_SECONDS, time + parts[-1].shape[1] / RATE
            captions.captions.append(
                webvtt.Caption(f"00:00:{start:06.3f}", f"00:00:{time:06.3f}", f"{NAMES[who]}: {words}")
            )
        if is_unsure:
            marks.append(Mark(start + len(first) / RATE, time, "A/H"))
    voices, pictures = np.pad(np.hstack(parts), ((0, 0), (0, RATE // 2))), []
    for n in range(voices.shape[1] * FPS // RATE):
        is_cue = any(mark.start <= n / FPS < mark.end for mark in marks)
        faces = [people[who].face(n / FPS, mouth_at(voices[who], n), bool(who) and is_cue) for who in (0, 1)]
        pictures.append(np.hstack(faces))
    STEM.parent.mkdir(parents=True, exist_ok=True)
    record(STEM.with_suffix(".mp4"), pictures, voices.sum(axis=0) + rng.normal(0, 1e-3, voices.shape[1]))
    captions.save(str(STEM.with_suffix(".vtt")))
    for coder, own in {"a": marks, "b": [marks[0]._replace(start=marks[0].start + 0.6)]}.items():
        path = STEM.with_name(f"{STEM.name}_{coder}.eaf")
        path.unlink(missing_ok=True)
        write_eaf(path, TieredFile([Tier(CODERS_TIER, own)]), [STEM.with_suffix(".mp4")])
        path.write_text(
            path.read_text().replace(STEM.parent.resolve().as_uri(), "file://")
        )  # it names no machine


if __name__ == "__main__":
    main()
