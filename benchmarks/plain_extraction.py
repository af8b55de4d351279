"""Extraction as a researcher first writes it. One stage a call, on the clips in ./corpus."""

import csv
import os
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
lazy from facenet_pytorch import MTCNN
lazy from transformers import (
    AutoFeatureExtractor,
    AutoImageProcessor,
    AutoModel,
    AutoTokenizer,
    SiglipVisionModel,
    logging,
)

from cfnet.base.params import load_params
from cfnet.media.decode import SAMPLE_RATE, Decoder
from cfnet.runtime.device import choose_device

BATCH = 16


def faces(rows: list[dict[str, str]], device: torch.device) -> None:
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # the format of its weights is old
    detector = MTCNN(device="cpu" if device.type == "mps" else device)
    for row in rows:
        video, number, crops, boxes = cv2.VideoCapture(f"corpus/{row['path']}"), 0, [], []
        every = round(video.get(cv2.CAP_PROP_FPS) / 6)
        while (frame := video.read()[1]) is not None:
            if number % every == 0:
                image = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
                boxes.append(detector.detect(image)[0][0].astype(float))
                left, top, right, bottom = boxes[-1].clip(0).astype(int)
                crops.append(cv2.resize(image[top:bottom, left:right], (224, 224)))
            number += 1
        np.save(f"{row['path']}.crops.npy", crops)
        np.save(f"{row['path']}.boxes.npy", boxes)


def visual_encoder(name: str, device: torch.device) -> Any:
    logging.set_verbosity_error()
    logging.disable_progress_bar()

    processor, model = (
        AutoImageProcessor.from_pretrained(name),
        SiglipVisionModel.from_pretrained(name).to(device),
    )

    @torch.no_grad()
    def embed(crops: list[Any]) -> np.ndarray:
        batches = (
            processor(crops[at : at + BATCH], return_tensors="pt") for at in range(0, len(crops), BATCH)
        )
        return np.concatenate([model(**batch.to(device)).pooler_output.cpu() for batch in batches])

    return embed


def embed_visual(rows: list[dict[str, str]], device: torch.device) -> None:
    embed = visual_encoder(load_params(Path("params.yaml")).visual.model, device)
    for row in rows:
        np.save(f"{row['path']}.visual.npy", embed(list(np.load(f"{row['path']}.crops.npy"))))


@torch.no_grad()
def embed_audio(rows: list[dict[str, str]], device: torch.device) -> None:
    name = load_params(Path("params.yaml")).audio.model
    extractor, model = AutoFeatureExtractor.from_pretrained(name), AutoModel.from_pretrained(name).to(device)
    for row in rows:
        _, samples = Decoder(Path("corpus", row["path"])).samples(0, 60)  # OpenCV reads no sound
        inputs = extractor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").to(device)
        steps = model(**inputs).last_hidden_state[0].cpu().numpy()
        bins = ((0.0125 + 0.02 * np.arange(len(steps))) * 6).astype(int)
        np.save(f"{row['path']}.audio.npy", [steps[bins == each].mean(axis=0) for each in np.unique(bins)])


@torch.no_grad()
def embed_text(rows: list[dict[str, str]], device: torch.device) -> None:
    name = load_params(Path("params.yaml")).text.model
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).to(device)
    for row in rows:
        ids = tokenizer(row["transcript"], return_tensors="pt").input_ids.to(device)
        np.save(f"{row['path']}.text.npy", model(ids).last_hidden_state.mean(dim=1).cpu())


if __name__ == "__main__":
    with Path("corpus/clips.csv").open() as table:
        globals()[sys.argv[1]](list(csv.DictReader(table)), choose_device())
