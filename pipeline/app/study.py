"""A study: a git repository with its own copy of the pipeline."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from ..base.errors import UserError, say
from ..base.machine import project_root

PACKAGE = Path(__file__).resolve().parents[1]
FALLBACK_IDENTITY = {"user.name": "cfnet study", "user.email": "study@localhost"}


def current_study() -> Path:
    if not (project_root() / "dvc.yaml").is_file():
        raise UserError(f"{Path.cwd()} is not in a study. Go to one, or make one with `cfnet init DIR`.")
    return project_root()


def git(folder: Path, *arguments: str, check: bool = True) -> str:
    if not shutil.which("git"):
        raise UserError("git is not installed, and DVC needs it. Install git and try again.")
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)
    if check and done.returncode:
        raise UserError(f"`git {' '.join(arguments)}` failed in {folder}: {done.stderr.strip()}")
    return done.stdout.strip()


def dvc(folder: Path, *arguments: str) -> None:
    """Run DVC so that its stages use this very Python."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    command = [sys.executable, "-m", "dvc", *arguments]
    if subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, stdout=sys.stderr, check=False
    ).returncode:
        raise UserError(f"`dvc {' '.join(arguments)}` failed. Mend the error above, and run this again.")


def create_study(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(
            f"{folder} is not an empty folder. Name a new one; your recordings can stay where they are."
        )
    source = PACKAGE / "study" if (PACKAGE / "study").is_dir() else PACKAGE.parent  # installed, or a checkout
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet")
    packaging = tomllib.loads((source / "pyproject.toml").read_text())["tool"]["setuptools"]
    for file in (
        file for pattern in packaging["package-data"]["cfnet.study"] for file in source.glob(pattern)
    ):
        (folder / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file.relative_to(source))
    shutil.copytree(PACKAGE, folder / "pipeline", ignore=shutil.ignore_patterns("__pycache__", "study"))
    for key, value in FALLBACK_IDENTITY.items():
        if not git(folder, "config", key, check=False):
            git(folder, "config", key, value)
            say(f"git has no {key}, so this study uses {value!r}. Change it with `git config {key} ...`.")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "Start a cfnet study")
