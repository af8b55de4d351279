"""The files that this cfnet gives a study."""

import json
from importlib import metadata
from pathlib import Path

from ...base.params import DEFAULTS, read_yaml
from ...base.version import PACKAGE, __version__
from ...extractors.order import EXTRACTORS
from .record import Record, blob_id
from .source import BUILT_FOLDER, BUILT_URL, checkout_url, git_url, shared_files, without_credentials

OWN_FILES = {  # those that differ from a clone's, by their path in a study
    ".dvc/config": "dvc_config",
    ".gitignore": "gitignore",
    "README.md": "README.md",
    "plugins/__init__.py": "plugins_init.py",
}
CHECKOUT = PACKAGE.parents[1]


def study_files() -> dict[str, bytes]:
    """Give the content of every file but params.yaml and the record, by its path in a study."""
    built = PACKAGE / BUILT_FOLDER
    sources = shared_files(built if built.is_dir() else CHECKOUT)
    sources |= {path: Path(__file__).with_name("files") / name for path, name in OWN_FILES.items()}
    files = {path: source.read_bytes() for path, source in sources.items()}
    files["requirements.txt"] = _requirements().encode()
    return files


def record_of(files: dict[str, bytes]) -> Record:
    return Record(
        version=__version__,
        extractors={kind.stage: kind.version for kind in EXTRACTORS},
        defaults=read_yaml(DEFAULTS),
        files={path: blob_id(content) for path, content in sorted(files.items())},
    )


def _requirements() -> str:
    """Name this cfnet by URL, and never by its bare name, which a stranger could take on PyPI."""
    url = _own_url()
    line = (
        f"cfnet @ {url}" if url else "# Where it came from is not known. Write here: cfnet @ git+URL@COMMIT"
    )
    return f"# This study is of cfnet {__version__}.\n{line}\n\n# Add what your plug-ins need below.\n"


def _own_url() -> str | None:
    """Find where this cfnet came from: the URL that pip was given, or the checkout that it was built in."""
    built = PACKAGE / BUILT_FOLDER
    if not built.is_dir():
        return checkout_url(CHECKOUT) or CHECKOUT.as_uri()
    installed = next(iter(metadata.distributions(name="cfnet", path=[str(PACKAGE.parent)])), None)
    given = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    if "vcs_info" in given:
        return git_url(given["url"], given["vcs_info"]["commit_id"])
    if (built / BUILT_URL).is_file():
        return (built / BUILT_URL).read_text(encoding="utf-8")
    return without_credentials(given["url"]) if given else None
