"""The device that torch computes on, and why it is not a card that the machine has."""

import os
import shutil
import subprocess
import warnings
from functools import cache

import torch

from ..base.errors import UserError
from ..base.machine import device_name

CPU = torch.device("cpu")
CUDA_12_BUILD = (
    "pip install --force-reinstall 'torch==2.16.*' torchvision torchaudio "
    "--index-url https://download.pytorch.org/whl/cu126"
)


def choose_device() -> torch.device:
    """Take the device in CFNET_DEVICE, or else the best that is present and works."""
    if not (name := device_name()):
        if torch.cuda.is_available() and not card_problem():
            return torch.device("cuda")
        return torch.device("mps") if torch.backends.mps.is_available() else CPU
    device = torch.device(name)
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if (device.index or 0) < max(1, torch.cuda.device_count()):
        if device.type == "cuda" and (problem := card_problem(device.index or 0)):
            raise UserError(f"CFNET_DEVICE is {device}, but {problem}")
        if present[device.type]:
            return device
    raise UserError(f"CFNET_DEVICE is {device}, which this machine lacks. Unset it, or set it to cpu.")


def network_device() -> torch.device:
    """Choose the device for CF-Net itself. MPS has no fused GRU, and would be sent each step alone."""
    device = choose_device()
    return CPU if device.type == "mps" else device


def waveform_device() -> torch.device:
    """Choose the device for sound. Before macOS 15.1, MPS cannot convolve the 65,536 steps of 20 s."""
    device = choose_device()
    return CPU if device.type == "mps" and not torch.backends.mps.is_macos_or_newer(15, 1) else device


def described(device: torch.device) -> str:
    """Name a device for the log, with the reason if a card lies idle."""
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    problem = None if device_name() else card_problem()
    return f"{device}, which is slow, since {problem}" if problem else str(device)


@cache
def card_problem(index: int = 0) -> str | None:
    """Say why torch cannot use the machine's NVIDIA card, and what to install."""
    if not torch.cuda.is_available():
        if not _has_nvidia_card():
            return None
        if torch.version.cuda is None:
            return f"this torch is built without CUDA, and cannot see the NVIDIA card. Run: {CUDA_12_BUILD}"
        return (
            f"torch cannot see the NVIDIA card. Install a driver for CUDA {torch.version.cuda} "
            f"(nvidia-smi shows the present one's), or run: {CUDA_12_BUILD}"
        )
    with warnings.catch_warnings(action="ignore"):  # torch's own, which each worker would repeat
        card, name = torch.cuda.get_device_capability(index), torch.cuda.get_device_name(index)
    if torch.version.cuda is None or any(_runs_on(card, build) for build in torch.cuda.get_arch_list()):
        return None
    mend = f"Run: {CUDA_12_BUILD}" if card < (10, 0) else "Install a torch that is built for a newer CUDA."
    return f"this torch has no kernels for the {name} (compute capability {card[0]}.{card[1]}). {mend}"


def _runs_on(card: tuple[int, int], build: str) -> bool:
    """Tell whether a build, such as sm_86, runs on a card. A compute_ one serves any later card."""
    kind, _, number = build.partition("_")
    built_for = divmod(int(number.rstrip("af")), 10)
    return built_for <= card and (kind == "compute" or built_for[0] == card[0])


def _has_nvidia_card() -> bool:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or not shutil.which("nvidia-smi"):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).stdout.startswith(b"GPU")


def has_bf16(device: torch.device) -> bool:
    """Tell whether the device has bf16 instructions. Emulated, bf16 is many times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    uses_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"  # the environment can forbid it
    return device.type == "cpu" and uses_avx512 and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def free_bytes(device: torch.device) -> int:
    """Give the memory that is left on a graphics card."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    return torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
