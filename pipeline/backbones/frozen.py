"""What all backbones share: loading, the device and the precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from ..base.errors import UserError
from ..runtime.device import choose_device, has_bf16

# Their reports list each weight of the towers and heads that we leave out on purpose.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
UNUSED_WEIGHTS = ("pooler.", "masked_spec_embed")


class Frozen:
    def __init__(self, model_class: Any, folder: Path, reduced: bool = True) -> None:
        self.device = choose_device()
        self.bf16 = reduced and has_bf16(self.device)
        model, report = model_class.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
        if missing := [key for key in report["missing_keys"] if not any(map(key.count, UNUSED_WEIGHTS))]:
            raise UserError(f"{folder} lacks weights such as {missing[0]}. Name a whole pretrained model.")
        self.untrained_pooler = any("pooler." in key for key in report["missing_keys"])
        self.model = model.eval().requires_grad_(False).to(self.device)
        if self.bf16:
            # Cast once, not on every call. Norms and the residual stream stay in fp32.
            for module in self.model.modules():
                if isinstance(module, torch.nn.Linear):
                    module.bfloat16()

    @contextmanager
    def inference(self) -> Iterator[None]:
        with torch.inference_mode():
            if self.bf16:
                with torch.autocast(self.device.type, torch.bfloat16):
                    yield
            else:
                yield
