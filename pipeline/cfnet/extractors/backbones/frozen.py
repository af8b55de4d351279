"""What the built-in encoders share: loading a transformers model, and running it at a precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from ...base.errors import UserError
from ...runtime.device import has_bf16

# Their reports list each weight of the towers and heads that we leave out on purpose.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
UNUSED_WEIGHTS = ("pooler.", "masked_spec_embed")
DATA_ONLY: dict[str, Any] = {"trust_remote_code": False}  # or transformers offers to run a folder's code


class Frozen:
    def __init__(self, model_class: Any, folder: Path, device: torch.device, reduced: bool) -> None:
        self.device = device
        self.precision = "bf16" if reduced and has_bf16(device) else "fp32"
        model, report = model_class.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, **DATA_ONLY
        )
        missing = [key for key in report["missing_keys"] if not any(part in key for part in UNUSED_WEIGHTS)]
        if missing:
            raise UserError(f"{folder} lacks weights such as {missing[0]}. Name a whole pretrained model.")
        self.untrained_pooler = any("pooler." in key for key in report["missing_keys"])
        self.model = model.eval().requires_grad_(False).to(self.device)
        if self.precision == "bf16":
            # Cast once, not on every call. Norms and the residual stream stay in fp32.
            for module in self.model.modules():
                if isinstance(module, torch.nn.Linear):
                    module.bfloat16()

    @contextmanager
    def inference(self) -> Iterator[None]:
        with torch.inference_mode():
            if self.precision == "bf16":
                with torch.autocast(self.device.type, torch.bfloat16):
                    yield
            else:
                yield
