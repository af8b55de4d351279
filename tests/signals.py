"""Constructed corpora, whose signal lies where it is put."""

import numpy as np
from scipy.special import expit, ndtri

from cfnet.evaluation.comparison import Run

from .corpora import people

PROMPT_LOGITS = [-1.3, -1.0, -0.2, 1.3, 0.2, 0.1, 0.9]
HEDGING = ["but", "maybe", "should", "wish", "i guess", "not sure"]


def answers(seed, in_text, in_audio, width=32, counts=(156, 25, 105), steps=6):
    """As small and noisy as BAH."""
    rng, clips = np.random.default_rng(seed), people(*counts, clips_each=5)
    vocabulary = [f"w{n}" for n in range(600)]
    frequency = 1 / np.arange(1, 601)
    meaning = dict(zip(vocabulary + HEDGING, rng.normal(size=(606, width)), strict=True))
    voices, direction = {}, rng.normal(size=width) / np.sqrt(width)
    for clip in clips:
        prompt = rng.integers(7)
        label = int(rng.logistic() < PROMPT_LOGITS[prompt] * in_text)
        words = list(
            rng.choice(
                vocabulary, int(np.clip(rng.lognormal(3.6, 0.7), 1, 280)), p=frequency / frequency.sum()
            )
        )
        words += list(rng.choice(HEDGING, rng.poisson(1 + 1.2 * label * in_text)))
        clip |= {"label": label, "prompt": str(prompt), "words": " ".join(rng.permutation(words))}
        clip["text"] = np.mean([meaning[word] for word in words], axis=0)
        for name in ("visual", "audio"):
            voice = voices.setdefault((clip["speaker"], name), rng.normal(size=width))
            cue = (2 * label - 1 + rng.normal()) * 2 * direction * (in_audio and name == "audio")
            clip[name] = (voice + cue + rng.normal(size=(steps, width))).astype(np.float32)
    return clips


def shifting_conflict(seed, width=6, counts=(100, 25, 100)):
    """In each clip one modality is astray, and looks it. A/H is a conflict between the other two."""
    rng, clips = np.random.default_rng(seed), people(*counts, clips_each=5)
    for clip in clips:
        label, astray, shared = int(rng.random() < 0.5), rng.integers(3), rng.normal(size=width)
        views = [shared + rng.normal(size=width) * (0.1, 1.5)[label] for _ in range(3)]
        views[astray] = shared + 5 * rng.normal(size=width) * rng.random()
        for place, (name, view) in enumerate(zip(("visual", "audio", "text"), views, strict=True)):
            clip[name] = np.append(view, [2.0 * (place == astray)] * 4)
        clip["label"] = label
    return clips


def product_of_three(seed, width=4, counts=(100, 25, 100)):
    """A/H is the sign of a product of all three modalities, of which no two say anything."""
    rng, clips = np.random.default_rng(seed), people(*counts, clips_each=5)
    for clip in clips:
        clip |= {name: rng.normal(size=width) for name in ("visual", "audio", "text")}
        clip["label"] = int(clip["visual"][0] * clip["audio"][0] * clip["text"][0] > 0)
    return clips


def speaker_cue(seed, width=8, counts=(16, 4, 20)):
    """Each speaker sounds like nobody else. Those in training mostly have one label, and the others both."""
    rng, clips = np.random.default_rng(seed), people(*counts, clips_each=40)
    voices = {clip["speaker"]: 2 * rng.normal(size=width) for clip in clips}
    for clip in clips:
        share = (0.15, 0.85)[int(clip["speaker"][1:]) % 2] if clip["split"] == "train" else 0.5
        clip["label"] = int(rng.random() < share)
        signal = rng.normal(size=4) + 0.7 * clip["label"]
        clip["audio"] = np.append(signal, voices[clip["speaker"]] + 0.3 * rng.normal(size=width))
    return clips


def word_order(seed, counts=(60, 15, 30)):
    """Rows of a table. Each answer has the same words, and A/H is whether `yes` comes before `no`."""
    rng, rows = np.random.default_rng(seed), people(*counts, clips_each=5)
    for row in rows:
        words = list(rng.permutation("yes no so I then was there and".split()))
        row |= {"transcript": " ".join(words), "label": int(words.index("yes") < words.index("no"))}
    return rows


def simulated_runs(rng, gains, speakers=105, clips_each=5, alike=0.8):
    """Models' predictions for a test set of BAH's size. Each has a macro F1 of about 0.7, plus its gain.

    Their errors share the part `alike`, so they disagree on a fifth of the clips. A third of each kind of
    error is the speaker's.
    """

    def error():
        return (
            np.repeat(rng.normal(size=speakers), clips_each) + 2**0.5 * rng.normal(size=len(labels))
        ) / 3**0.5

    labels = (rng.random(speakers * clips_each) < np.repeat(rng.beta(3, 3, speakers), clips_each)).astype(int)
    shared, runs = error(), []
    for number, gain in enumerate(gains):
        scores = (2 * labels - 1) * ndtri(0.7 + gain) + alike**0.5 * shared + (1 - alike) ** 0.5 * error()
        rows = [
            {"clip_id": n, "label": int(label), "probability": expit(score), "prediction": int(score > 0)}
            | dict.fromkeys(("speaker", "speaker_group"), n // clips_each)
            | {"split": "test", "role": "held_out", "fold": None}
            for n, (label, score) in enumerate(zip(labels, scores, strict=True))
        ]
        runs.append(Run(f"run {number}", rows))
    return runs
