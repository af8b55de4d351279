"""What the built-in encoders share: loading a transformers model, and running it at a precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from ...base.errors import UserError
from .linears import has_kernels
from .precision import choose_precision, fit_out

# Their reports list each weight of the towers and heads that we leave out on purpose.
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
UNUSED_WEIGHTS = ("pooler.", "masked_spec_embed")
DATA_ONLY: dict[str, Any] = {"trust_remote_code": False}  # or transformers offers to run a folder's code


class Frozen:
    """Several threads may call one at a time."""

    spared_blocks = 1  # from int8, since with pictures and sound the first does most of the harm

    def __init__(self, model_class: Any, folder: Path, device: torch.device, asked: str) -> None:
        model, report = model_class.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, **DATA_ONLY
        )
        missing = [key for key in report["missing_keys"] if not any(part in key for part in UNUSED_WEIGHTS)]
        if missing:
            raise UserError(f"{folder} lacks weights such as {missing[0]}. Name a whole pretrained model.")
        self.untrained_pooler = any("pooler." in key for key in report["missing_keys"])
        self.device, self.model = device, model.eval().requires_grad_(False).to(device)
        self.precision = choose_precision(asked, folder, device)
        self.adapt()
        fit_out(self.model, self.precision, device, self.spared_blocks)

    def adapt(self) -> None:
        """Change the model, before its layers are packed."""

    @contextmanager
    def inference(self) -> Iterator[None]:
        casts = self.precision == "bf16" and not has_kernels(self.device)  # those kernels do their own
        with torch.inference_mode(), torch.autocast(self.device.type, torch.bfloat16, enabled=casts):
            yield
