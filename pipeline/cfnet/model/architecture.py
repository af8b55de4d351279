"""The classes that a model's params name, and the network that they build."""

from dataclasses import dataclass

import numpy as np
import torch

from ..base.errors import UserError
from ..base.params import ModelParams
from ..base.plugins import Part, find_part
from .kinds import ModelKind
from .network import CFNet
from .tuning import Tuning


@dataclass(frozen=True)
class Architecture:
    """It holds plug-ins by name and digest, so that a worker can be sent it and load the same code."""

    params: ModelParams
    widths: dict[str, int]  # of each modality's features
    kind_part: Part
    fusion_part: Part
    reads_context: bool
    tuning: Tuning | None

    @classmethod
    def of(
        cls,
        params: ModelParams,
        widths: dict[str, int],
        reads_context: bool = False,
        tuning: Tuning | None = None,
    ) -> Architecture:
        kind, fusion = find_part("model.name", params.name), find_part("model.fusion", params.fusion)
        return cls(params, widths, kind, fusion, reads_context, tuning)

    @property
    def parts(self) -> tuple[Part, Part]:
        return self.kind_part, self.fusion_part

    def kind(self) -> ModelKind:
        _require_subclass(self.kind_part, ModelKind, "cfnet.ModelKind")
        return self.kind_part.build(params=self.params)

    def network(self) -> CFNet:
        tuned = self.tuning.pretrained() if self.tuning else None
        return CFNet(
            self.widths, self.params, self._fusion, self.kind().classifier, self.reads_context, tuned
        )

    def trained_network(self, weights: dict[str, np.ndarray]) -> CFNet:
        network = self.network()
        network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
        return network.eval()

    def _fusion(self, width: int, count: int) -> torch.nn.Module:
        _require_subclass(self.fusion_part, torch.nn.Module, "torch.nn.Module")
        return self.fusion_part.build(width=width, count=count)


def _require_subclass(part: Part, base: type, base_name: str) -> None:
    found = part.load()
    if not (isinstance(found, type) and issubclass(found, base)):
        raise UserError(f"{part.key}: {part.target} is not a subclass of {base_name}. Derive it from that.")
