"""CF-Net as a researcher first writes it: features in memory, and packed sequences through nn.GRU."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from cfnet.base.features import read_clips
from cfnet.base.params import MODALITIES, load_params
from cfnet.base.tables import Tables, read_rows
from cfnet.model.fusion import ConflictFusion
from cfnet.model.network import Head
from cfnet.model.objective import focal_loss
from cfnet.runtime.device import choose_device


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(768, 128, batch_first=True, bidirectional=True)
        self.project, self.query = nn.Linear(256, 128), nn.Linear(128, 1, bias=False)

    def forward(self, clips: list[Tensor]) -> Tensor:
        device, lengths = self.query.weight.device, torch.tensor([len(clip) for clip in clips])
        packed = pack_padded_sequence(
            pad_sequence(clips, True).to(device), lengths, True, enforce_sorted=False
        )
        states = self.project(pad_packed_sequence(self.gru(packed)[0], True)[0])
        padding = (torch.arange(states.shape[1]) >= lengths[:, None]).to(device)
        return (self.query(states).masked_fill(padding[..., None], -torch.inf).softmax(1) * states).sum(1)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.visual, self.audio = Encoder(), Encoder()
        self.text = nn.Sequential(nn.Linear(768, 128), nn.ReLU(), nn.Dropout(0.3))
        self.classifier, self.certainty = Head(768, 256, 0.3), Head(768, 256)

    def forward(self, batch: list[dict[str, Any]]) -> Tensor:
        visual, audio, text = ([clip[name] for clip in batch] for name in MODALITIES)
        parts = [self.visual(visual), self.audio(audio), self.text(torch.cat(text).to(choose_device()))]
        if self.training:
            parts = [part * (torch.rand_like(part[:, :1]) > 0.15) for part in parts]
        return ConflictFusion(128, 3)(parts)


def main() -> None:
    tables, params, device = Tables(Path("data")), load_params(Path("params.yaml")).train, choose_device()
    clips = {row["clip_id"]: row for row in read_rows(tables.labels)}
    for name in MODALITIES:
        for clip_id, _, steps in read_clips(tables.features(name)):
            clips[clip_id][name] = torch.from_numpy(steps)
    train, val = ([clip for clip in clips.values() if clip["split"] == split] for split in ("train", "val"))
    for seed in range(params.seeds):
        network, rng = Network().to(device), np.random.default_rng(seed)
        optimiser = torch.optim.Adam(network.parameters(), params.lr, weight_decay=params.weight_decay)
        for _ in range(params.epochs):
            network.train()
            for index in torch.randperm(len(train)).split(8):
                batch = [train[each] for each in index]
                labels = torch.tensor([float(clip["label"]) for clip in batch], device=device)
                fused, share, partner = network(batch), rng.beta(0.2, 0.2), torch.randperm(len(batch))
                fused = share * fused + (1 - share) * fused[partner]
                logits = network.classifier(fused)
                loss = share * focal_loss(logits, labels, 2) + (1 - share) * focal_loss(
                    logits, labels[partner], 2
                )
                optimiser.zero_grad()
                (loss + 0.3 * (network.certainty(fused) - 2) ** 2).mean().backward()
                optimiser.step()
            network.eval()
            with torch.no_grad():
                for at in range(0, len(val), 8):
                    network.classifier(network(val[at : at + 8])).cpu()


if __name__ == "__main__":
    main()
