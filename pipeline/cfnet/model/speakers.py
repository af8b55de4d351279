"""Per-speaker normalisation (section 3.2 of the paper): what is subtracted from each speaker's steps."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ..base.params import STREAMS, NormaliseParams
from .dataset import ByClip, Example
from .levels import Probe, fit_probe

Centres = dict[tuple[Hashable, str], np.ndarray]  # by person and stream
LONG_RECORDING_CLIPS = 8  # what one counts for, however long, so that its length changes no score


@dataclass(frozen=True)
class Normaliser:
    params: NormaliseParams
    means: dict[str, np.ndarray]  # of the fitted clips, by stream
    probes: dict[str, Probe]

    def centres(self, pieces: ByClip, scores: dict[tuple[Example, str], float] | None = None) -> Centres:
        """Give the centres of these clips' people. `scores` stand in for the probes' own."""
        counts: dict[tuple[Hashable, str], dict[Example, float]] = defaultdict(dict)
        for clip, parts in pieces.items():
            for stream in self.means:
                having = [part for part in parts if stream in part.steps]
                for part in having:
                    count = LONG_RECORDING_CLIPS / len(having) if len(parts) > 1 else 1.0
                    counts[clip.person, stream][part] = count
        return {key: self._centre(key[1], clips, scores) for key, clips in counts.items()}

    def _centre(
        self, stream: str, clips: dict[Example, float], scores: dict[tuple[Example, str], float] | None
    ) -> np.ndarray:
        overall = self.means[stream]
        if self.params.method == "none":
            return np.zeros_like(overall)
        means, counts = np.array([clip.means[stream] for clip in clips]), np.array(list(clips.values()))
        offset = counts @ means / counts.sum() - overall
        if probe := self.probes.get(stream):
            own = np.array([scores[clip, stream] for clip in clips]) if scores else probe.scores(means)
            offset -= probe.level(own, counts)
        trust = counts.sum() / (counts.sum() + self.params.prior_clips)
        return np.asarray(overall + trust * offset, np.float32)


def fit_normaliser(
    params: NormaliseParams, fitted: list[Example], widths: dict[str, int]
) -> tuple[Normaliser, Centres]:
    """Learn from the fitted clips, and give their centres as unseen speakers' would come out."""
    means: dict[str, np.ndarray] = {}
    probes: dict[str, Probe] = {}
    scores: dict[tuple[Example, str], float] = {}
    for stream in [name for name in STREAMS if name in widths]:
        clips = [clip for clip in fitted if stream in clip.steps]
        mean = np.mean([clip.means[stream] for clip in clips], axis=0) if clips else np.zeros(widths[stream])
        means[stream] = mean.astype(np.float32)
        if params.method == "offset" and clips and (found := fit_probe(clips, stream)):
            probes[stream] = found[0]
            scores |= {(clip, stream): score for clip, score in zip(clips, found[1], strict=True)}
    normaliser = Normaliser(params, means, probes)
    return normaliser, normaliser.centres({clip: [clip] for clip in fitted}, scores)
