"""Make the synthetic sample: drawn faces, synthesised speech, and labels true by construction.

    python -m scripts.make_sample        (needs espeak-ng)

A positive clip ends in a cue, whose time is its `segments`: a pause, then slow hedging words,
with raised brows and a look aside.
"""

import csv
import io
import subprocess
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from cfnet.media.probe import SAMPLE_TAG

FOLDER = Path("data/sample")
SPLITS = ["train"] * 10 + ["val"] * 3 + ["test"] * 3
WIDTH, HEIGHT, FPS, RATE = 320, 240, 24, 22_050
VOICES = ["m1", "f1", "m2", "f2", "m3", "f3", "m4", "f4"]
OPENINGS = {
    "exercise": ["I go running.", "I swim on Mondays.", "I walk to work."],
    "food": ["I cook at home.", "I eat more fruit.", "I skip dessert."],
    "sleep": ["I go to bed early.", "I get up at six.", "I read at night."],
}
SURE = [
    "I really love it, every single day.",
    "It always makes me feel good.",
    "That is easy, and I enjoy it.",
]
UNSURE = ["But, um, maybe not.", "Well, I guess.", "Hmm, I don't know."]
PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class Speaker:
    voice: str
    pitch: int
    skin: tuple[int, ...]
    hair: tuple[int, ...]
    wall: tuple[int, ...]
    centre: tuple[int, int]

    @classmethod
    def draw(cls, number: int, rng: np.random.Generator) -> Speaker:
        skin = np.array([235, 190, 160]) * rng.uniform(0.65, 1.05)
        colours = [tuple(map(int, each)) for each in (skin, rng.uniform(20, 80, 3), rng.uniform(130, 220, 3))]
        centre = WIDTH // 2 + int(rng.integers(-25, 25)), HEIGHT // 2 + int(rng.integers(-8, 8))
        return cls(
            VOICES[number % len(VOICES)],
            int(rng.integers(35, 65)),
            colours[0],
            colours[1],
            colours[2],
            centre,
        )

    def say(self, words: str, words_per_minute: int) -> np.ndarray:
        command = ["espeak-ng", "--stdout", "-z", "-v", f"en+{self.voice}", "-p", str(self.pitch)]
        wav = subprocess.run(
            [*command, "-s", str(words_per_minute), words], capture_output=True, check=True
        ).stdout
        with av.open(io.BytesIO(wav), "r") as sound:
            return np.concatenate([frame.to_ndarray()[0] for frame in sound.decode(audio=0)]) / 2**15

    def face(self, time: float, mouth: float, unsure: bool) -> np.ndarray:
        image = np.full((HEIGHT, WIDTH, 3), self.wall, np.uint8)
        x, y = self.centre[0] + round(3 * np.sin(time * 1.7)), self.centre[1]
        shade = tuple(round(0.75 * value) for value in self.skin)

        def oval(across: int, down: int, wide: int, high: int, colour: tuple[int, ...]) -> None:
            cv2.ellipse(image, (x + across, y + down), (wide, high), 0, 0, 360, colour, -1, cv2.LINE_AA)

        oval(0, 135, 100, 55, self.hair)
        oval(0, 70, 24, 30, shade)
        oval(0, -14, 60, 70, self.hair)
        oval(0, 2, 52, 68, self.skin)
        for side in (-22, 22):
            oval(side, -11, 15, 10, shade)
            oval(side, -10, 11, 6, (240, 240, 240))
            oval(side + 5 * unsure, -10, 5, 5, (40, 30, 25))
            oval(side, -24 - 7 * unsure, 14, 3, self.hair)
            oval(side // 4, 19, 4, 3, shade)
        oval(0, 8, 4, 12, shade)
        oval(0, 40, 14 if unsure else 20, 4 + round(6 * mouth), (150, 60, 60))
        oval(0, 40, 10 if unsure else 15, 1 + round(4 * mouth), (60, 20, 20))
        return cv2.GaussianBlur(image, (0, 0), 1.2)


def mouth_at(sound: np.ndarray, frame: int) -> float:
    return min(1.0, 10 * float(np.abs(sound[frame * RATE // FPS :][: RATE // FPS]).mean()))


def record(path: Path, pictures: list[np.ndarray], sound: np.ndarray) -> None:
    with av.open(str(path), "w") as container:
        container.metadata["comment"] = SAMPLE_TAG
        video = container.add_stream("libx264", FPS, {"crf": "26"})
        audio = container.add_stream("aac", RATE, layout="mono")
        assert isinstance(video, av.VideoStream)
        video.codec_context.height, video.codec_context.width = pictures[0].shape[:2]
        audio.codec_context.bit_rate = 40_000
        for image in pictures:
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        samples = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), format="fltp", layout="mono")
        samples.sample_rate, samples.pts = RATE, 0
        container.mux([*audio.encode(samples), *audio.encode(None), *video.encode(None)])


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    FOLDER.mkdir(parents=True, exist_ok=True)
    for number, split in enumerate(SPLITS, start=1):
        speaker = Speaker.draw(number, rng)
        for (prompt, openings), label in zip(
            OPENINGS.items(), rng.permutation([0, 1, number % 2]), strict=True
        ):
            opening, ending = str(rng.choice(openings)), str(rng.choice(UNSURE if label else SURE))
            first = np.pad(speaker.say(opening, 160), RATE // 5)
            second = np.pad(
                speaker.say(ending, 125 if label else 160), (int(PAUSE_SECONDS * RATE * label), RATE // 4)
            )
            sound, cue = np.concatenate([first, second]), len(first) / RATE
            name = f"synthetic_{number:02}_{prompt}.mp4"
            noisy, frames = sound + rng.normal(0, 1e-3, len(sound)), range(len(sound) * FPS // RATE)
            pictures = [speaker.face(n / FPS, mouth_at(noisy, n), label and n / FPS >= cue) for n in frames]
            record(FOLDER / name, pictures, noisy)
            rows.append(
                {
                    "path": name,
                    "speaker": f"synthetic_{number:02}",
                    "label": label,
                    "split": split,
                    "prompt": prompt,
                }
                | {"certainty": 3 - UNSURE.index(ending) if label else ""}
                | {"segments": f"{cue:.1f}-{len(sound) / RATE - 0.2:.1f}" if label else ""}
                | {"transcript": f"{opening} {ending}"}
            )
    with (FOLDER / "clips.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
