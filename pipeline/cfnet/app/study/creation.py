"""Making a new study: a git repository with the stages, the params and the sample."""

from pathlib import Path

from ...base.errors import UserError, say
from ...base.files import write_bytes
from ...base.params import DEFAULTS
from ...base.paths import PARAMS
from .template import record_of, study_files
from .tools import git

FALLBACK_IDENTITY = {"user.name": "cfnet study", "user.email": "study@localhost"}


def create_study(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(
            f"{folder} is not an empty folder. Name a new one; your recordings can stay where they are."
        )
    files = study_files()
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet")
    for path, content in files.items():
        write_bytes(folder / path, content)
    write_bytes(folder / PARAMS, DEFAULTS.read_bytes())
    record_of(files).write(folder)
    for key, value in FALLBACK_IDENTITY.items():
        if not git(folder, "config", key, check=False):
            git(folder, "config", key, value)
            say(f"git has no {key}, so this study uses {value!r}. Change it with `git config {key} ...`.")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "Start a cfnet study")
