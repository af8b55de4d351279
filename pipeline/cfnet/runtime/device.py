"""The device that torch computes on."""

import torch

from ..base.errors import UserError
from ..base.machine import device_name


def choose_device() -> torch.device:
    """Take the device in CFNET_DEVICE, or else the best that is present."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    device = torch.device(device_name() or next(kind for kind, there in present.items() if there))
    if not present[device.type] or (device.index or 0) >= max(1, torch.cuda.device_count()):
        raise UserError(f"CFNET_DEVICE is {device}, which this machine lacks. Unset it, or set it to cpu.")
    return device


def has_bf16(device: torch.device) -> bool:
    """Tell whether the device has bf16 instructions. Emulated, bf16 is many times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
