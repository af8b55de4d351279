"""What a study takes from cfnet's source tree: the files that the two share, and its URL and commit.

The build puts both into the wheel, and runs this file alone, so it imports nothing of cfnet's.
"""

import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

SHARED_FILES = (
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitattributes",
    "dvc.yaml",
    "stages/*.py",
    "data/sample/clips.csv",
    "data/sample/synthetic_*.mp4",
    "data/sample/interview/synthetic_interview*",
)
BUILT_FOLDER = "app/study/built"  # in an installed package, the shared files are here
BUILT_URL = "url.txt"


def shared_files(root: Path) -> dict[str, Path]:
    """Find the shared files below a folder, by their path in a study."""
    files = sorted(file for pattern in SHARED_FILES for file in root.glob(pattern))
    return {file.relative_to(root).as_posix(): file for file in files}


def checkout_url(root: Path) -> str | None:
    """Give pip's URL for a checkout's commit: its origin's if that has the commit, and else its own."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True).stdout.strip()

    if not ((root / ".git").exists() and shutil.which("git")):
        return None
    commit = git("rev-parse", "--verify", "--quiet", "HEAD")
    if not commit:
        return None
    pushed = git("for-each-ref", "--contains", commit, "refs/remotes/origin")
    remote = _as_url(git("remote", "get-url", "origin")) if pushed else None
    return git_url(remote or root.resolve().as_uri(), commit)


def git_url(repository: str, commit: str) -> str:
    """Write a commit as pip takes it. Some releases of pip refuse one with no host."""
    return f"git+{without_credentials(repository).replace('file:///', 'file://localhost/', 1)}@{commit}"


def without_credentials(url: str) -> str:
    """Drop a password or token, since the URL is committed. SSH needs its user's name."""
    parts = urlsplit(url)
    if not parts.scheme.endswith(("http", "https")):
        return url
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()


def _as_url(remote: str) -> str | None:
    if "://" in remote:
        return remote
    if Path(remote).is_absolute():
        return Path(remote).as_uri()
    short = re.fullmatch(r"([^/:]+):/?(.+)", remote)  # user@host:path
    return f"ssh://{short[1]}/{short[2]}" if short else None
