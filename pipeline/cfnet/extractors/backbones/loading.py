"""Loading an encoder, once for all the clips and threads of a process, and sizing its batches."""

import gc
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

lazy import torch

from ...base.params import Pretrained
from ...base.plugins import Part
from ...runtime.cluster import is_cluster_worker
from ...runtime.extractor import EntryMaker, Findings, Job
lazy from ...runtime.device import choose_device, described, free_bytes, waveform_device

KEPT_PER_PROCESS = 5  # all that `cfnet.predict` needs, for its next call
BATCH_FOR_ALL_CORES = 8
READ_WAVEFORMS = ("audio.encoder", "transcribe.aligners")
_loading = threading.Lock()
_loaded: dict[Loader, Any] = {}  # the last used comes last


@dataclass(frozen=True)
class Loader:
    """All that a worker needs to build an encoder, which is `Class(folder, params, device)`."""

    part: Part
    folder: Path | None
    commit: str  # tells an edited folder from the one that is loaded already
    params: Pretrained = field(hash=False)

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.folder, self.part.root) if path]

    @property
    def device(self) -> torch.device:
        return waveform_device() if self.part.key in READ_WAVEFORMS else choose_device()

    def load(self) -> Any:
        with _loading:
            model = _loaded.pop(self, None)
            # A cluster's worker outlives the stages, and is paused or killed if it keeps their models.
            while len(_loaded) >= (1 if is_cluster_worker() else KEPT_PER_PROCESS):
                del _loaded[next(iter(_loaded))]
                gc.collect()
            if model is None:
                model = self.part.build(folder=self.folder, params=self.params, device=self.device)
            _loaded[self] = model
            return model


class OnBackbone[Given, Piece](EntryMaker[Given, Piece]):
    """Makes its entries with a pretrained model."""

    has_backbone = True
    loader: Loader
    cpu_batch: ClassVar[int] = 1
    card_batch: ClassVar[int]  # past this many pieces, a graphics card gains nothing
    piece_bytes: ClassVar[float]  # about what one takes there

    @property
    def batch_size(self) -> int:
        if self.loader.device.type == "cpu":
            return self.cpu_batch if self.encodes_in_parallel else max(self.cpu_batch, BATCH_FOR_ALL_CORES)
        return max(1, min(self.card_batch, int(free_bytes(self.loader.device) / 2 / self.piece_bytes)))

    @property
    def encodes_in_parallel(self) -> bool:
        """A card has one queue, and a plug-in may not bear several threads."""
        return self.loader.device.type == "cpu" and self.loader.part.digest is None

    def needs(self, job: Job[Given]) -> list[Path]:
        return [*super().needs(job), *self.loader.paths]

    def warm_up(self) -> None:
        self.loader.load()

    def note_machine(self, findings: Findings) -> None:
        findings.precision = getattr(self.loader.load(), "precision", None)
        findings.device = described(self.loader.device)
