"""A constructed corpus, as small and noisy as BAH, whose signal lies where it is put."""

import numpy as np

from .corpora import people

PROMPT_LOGITS = [-1.3, -1.0, -0.2, 1.3, 0.2, 0.1, 0.9]
HEDGING = ["but", "maybe", "should", "wish", "i guess", "not sure"]


def answers(seed, in_text, in_audio, width=32, counts=(156, 25, 105), steps=6):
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
