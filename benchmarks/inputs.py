"""What is timed: videos made from talking heads, features of BAH's size, and random weights."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
lazy import transformers as tf

from cfnet.base.params import Params
from cfnet.corpus.layouts import recordings_in
from cfnet.media.decode import SAMPLE_RATE
from tests.corpora import constructed
from tests.recordings import frames_of, sound_of, write_audio, write_video
lazy from tests.checkpoints import letter_tokenizer

FPS = 24
CLIP_SECONDS = (29, 21, 4, 6)  # one minute of video, in clips whose sound is encoded in one window
DISTINCT_VIDEOS = 20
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


def make_corpus(folder: Path, recordings: Path, height: int, minutes: int) -> list[dict[str, str]]:
    """Write videos, of which the later are copies of the first, and give their table's rows."""

    def make(number: int) -> None:
        make_video(paths[number], recordings, number % 10, height, CLIP_SECONDS[number % len(CLIP_SECONDS)])

    paths = [folder / f"{number}.mp4" for number in range(len(CLIP_SECONDS) * minutes)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(make, range(min(len(paths), DISTINCT_VIDEOS))))
    for number in range(DISTINCT_VIDEOS, len(paths)):
        copy_apart(paths[number % DISTINCT_VIDEOS], paths[number], number)
    return [
        {"path": path.name, "speaker": path.name, "transcript": f"Well, {path.name}. " * 9} for path in paths
    ]


def join_videos(path: Path, parts: list[Path], seconds_each: int) -> Path:
    """Put videos of one format end to end, without encoding them again."""
    with av.open(str(path), "w") as joined, av.open(str(parts[0])) as first:
        streams = [joined.add_stream_from_template(stream) for stream in first.streams]
        for number, part in enumerate(parts):
            with av.open(str(part)) as source:
                for packet in source.demux():
                    if packet.pts is None or packet.dts is None or not (packet.stream and packet.time_base):
                        continue
                    length = round(seconds_each / packet.time_base)
                    if 0 <= packet.pts < length:
                        packet.pts, packet.dts = packet.pts + number * length, packet.dts + number * length
                        packet.stream = streams[packet.stream.index]
                        joined.mux(packet)
    return path


def copy_apart(original: Path, path: Path, number: int) -> Path:
    """Copy a recording with other bytes at its end, so that the cache shares nothing."""
    path.write_bytes(original.read_bytes() + bytes(8 + number))
    return path


def make_speech(path: Path, recordings: Path, seconds: int, skipped: int = 0) -> Path:
    """Write the recordings of a folder one after another, and again until the time is full."""
    sounds = [sound_of(source) for source in recordings_in(recordings)]
    sound = np.roll(np.concatenate(sounds), -skipped * SAMPLE_RATE)
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_audio(path, np.resize(sound, seconds * SAMPLE_RATE))


def make_transcripts(text: Path, count: int) -> list[str]:
    """Cut runs of words out of a text file, as long as BAH's answers would be at 2.5 words a second."""
    words, rng = re.findall(r"[A-Za-z][A-Za-z']*[,.?]?", text.read_text()), np.random.default_rng(0)
    lengths = np.round(2.5 * np.clip(rng.gamma(2.64, 10.16, count), 3, 96)).astype(int)
    starts = rng.integers(len(words) - lengths)
    return [" ".join(words[start : start + length]) for start, length in zip(starts, lengths, strict=True)]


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
    parts = {
        "visual": (tf.SiglipVisionModel(tf.SiglipVisionConfig()), tf.SiglipImageProcessor()),
        "audio": (tf.HubertModel(tf.HubertConfig()), tf.Wav2Vec2FeatureExtractor()),
        "text": (tf.DistilBertModel(tf.DistilBertConfig()), letter_tokenizer()),
    }
    for kind, (model, preprocessor) in parts.items():
        model.save_pretrained(folder / kind)
        preprocessor.save_pretrained(folder / kind)
    as_the_defaults = {"visual__precision": "bf16", "text__precision": "bf16"}  # on a GPU
    return {f"{kind}__model": str(folder / kind) for kind in parts} | as_the_defaults
