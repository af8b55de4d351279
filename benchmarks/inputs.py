"""What is timed: videos made from talking heads, features of BAH's size, and random weights."""

from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from cfnet.base.params import Params
from cfnet.corpus.layouts import recordings_in
from cfnet.media.decode import SAMPLE_RATE
from tests.corpora import constructed
from tests.recordings import frames_of, sound_of, write_video

FPS = 24
BAH_SPLITS = {"train": 778, "val": 124, "test": 525}


def make_video(path: Path, recordings: Path, number: int, height: int, seconds: int) -> Path:
    """Write one talking head, played forwards and backwards in a 16:9 frame, over the others' speech."""
    sources = recordings_in(recordings)
    sources = sources[-number - 1 :] + sources[: -number - 1]
    frames = []
    for frame in frames_of(sources[0]):
        scaled = cv2.resize(frame, (2 * round(frame.shape[1] * height / frame.shape[0] / 2), height))
        side = max(0, round(height * 16 / 9) - scaled.shape[1]) // 2
        frames.append(cv2.copyMakeBorder(scaled, 0, 0, side, side, cv2.BORDER_REPLICATE))
    sound = np.resize(np.concatenate([sound_of(source) for source in sources[:16]]), seconds * SAMPLE_RATE)
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(
        path, list(islice(cycle(frames + frames[::-1]), seconds * FPS)), FPS, sound, preset="veryfast"
    )


def make_features(folder: Path, params: Params, times: int = 1, most_steps: int = 256) -> None:
    """Write random features with BAH's splits and lengths: 3 to 96 s, of mean 26.8 and SD 16.5."""
    rng = np.random.default_rng(0)
    pool, clips = rng.normal(size=(4096, 768)).astype(np.float32), []
    for split, count in BAH_SPLITS.items():
        for number in range(count * times):
            steps, at = min(most_steps, round(6 * np.clip(rng.gamma(2.64, 10.16), 3, 96))), rng.integers(3000)
            clips.append(
                {"speaker": f"{split}{number // 5}", "split": split, "label": number % 2, "certainty": 2}
                | {
                    "visual": pool[at : at + steps],
                    "audio": pool[at + 300 : at + 300 + steps],
                    "text": pool[at],
                }
            )
    constructed(folder / "data", clips, params)


def random_backbones(folder: Path) -> dict[str, str]:
    """Write checkpoints of the default backbones' shapes, for a machine that has no weights."""
    import transformers as tf

    from tests.checkpoints import letter_tokenizer

    parts = {
        "visual": (tf.SiglipVisionModel(tf.SiglipVisionConfig()), tf.SiglipImageProcessor()),
        "audio": (tf.HubertModel(tf.HubertConfig()), tf.Wav2Vec2FeatureExtractor()),
        "text": (tf.DistilBertModel(tf.DistilBertConfig()), letter_tokenizer()),
    }
    for kind, (model, preprocessor) in parts.items():
        model.save_pretrained(folder / kind)
        preprocessor.save_pretrained(folder / kind)
    return {f"{kind}__model": str(folder / kind) for kind in parts}
