"""Wall time and peak memory of whole commands, start-up included."""

import os
import platform
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from ruamel.yaml import YAML
lazy import torch

from cfnet.base.params import Params
lazy from cfnet.runtime.device import choose_device, has_bf16

ROOT = Path(__file__).parents[1]
PYTHON = Path(sys.executable)
TO_A_MANIFEST = ("recordings", "backbones", "turns", "manifest")
POLL_SECONDS = 0.2  # looking takes a core from what is timed


@dataclass(frozen=True)
class Cost:
    seconds: float = 0.0
    gigabytes: float = 0.0  # resident, summed over the command's processes

    def __add__(self, other: Cost) -> Cost:
        return Cost(self.seconds + other.seconds, max(self.gigabytes, other.gigabytes))

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def measure(folder: Path, module: str, *arguments: object, code: Path = ROOT, python: Path = PYTHON) -> Cost:
    """Run `python -m module`, from `code`, in a folder, with a cache of that folder's own."""
    environment = os.environ | {"PYTHONPATH": str(code), "DVC_ROOT": str(folder), "CFNET_CACHE": "cache"}
    started, peak = time.perf_counter(), 0
    with (folder / "log").open("w") as log:
        command = [str(python), "-m", module, *map(str, arguments)]
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(
                    peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
                )
            with suppress(psutil.TimeoutExpired):
                process.wait(POLL_SECONDS)
    if process.returncode:
        sys.exit(f"{module} failed:\n{(folder / 'log').read_text()}")
    return Cost(time.perf_counter() - started, peak / 1e9)


def stages(folder: Path, *names: str, code: Path = ROOT) -> Cost:
    return sum((measure(folder, f"stages.{name}", code=code) for name in names), Cost())


def workspace(folder: Path, params: Params) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    YAML().dump(params.model_dump(), folder / "params.yaml")
    return folder


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def ratio(plain: Cost, ours: Cost) -> str:
    return f"{plain.seconds / ours.seconds:.2f}x"


def hardware() -> str:
    device, cpu = choose_device(), torch.cpu.get_capabilities().get("cpu_name", platform.machine())
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    return (
        f"{cpu}, {psutil.cpu_count()} cores, {torch.backends.cpu.get_cpu_capability()}; "
        f"device {name}, {'bf16' if has_bf16(device) else 'fp32'}; torch {torch.__version__}"
    )
