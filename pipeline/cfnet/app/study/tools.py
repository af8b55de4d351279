"""Running git and DVC in a study."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from ...base.errors import UserError


def git(folder: Path, *arguments: str, check: bool = True) -> str:
    """Run git, and return what it printed. With `check` off, that is nothing if it failed."""
    return (git_bytes(folder, *arguments, check=check) or b"").decode(errors="replace").strip()


def git_bytes(folder: Path, *arguments: str, check: bool = True) -> bytes | None:
    if not shutil.which("git"):
        raise UserError("git is not installed, and DVC needs it. Install git and try again.")
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    if done.returncode and check:
        cause = done.stderr.decode(errors="replace").strip()
        raise UserError(f"`git {' '.join(arguments)}` failed in {folder}: {cause}")
    return None if done.returncode else done.stdout


def dvc(folder: Path, *arguments: str) -> None:
    """Run DVC so that its stages use this very Python."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    command = [sys.executable, "-m", "dvc", *arguments]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, stdout=sys.stderr, check=False
    )
    if done.returncode:
        raise UserError(f"`dvc {' '.join(arguments)}` failed. Mend the error above, and run this again.")
