"""Which cfnet this is: its version, and digests of its source."""

from pathlib import Path

from .files import digest_of, file_digest

__version__ = "0.8.0"  # raised whenever a study's files change

PACKAGE = Path(__file__).resolve().parents[1]
SOURCE_SUFFIXES = (".py", ".html", ".css", ".js", ".md", ".yaml")


def source_digest(*parts: str, package: Path = PACKAGE) -> str:
    """Digest the named files and folders of the package, or all of it."""
    digests = {}
    for part in parts or (".",):
        for path in (package / part, *(package / part).rglob("*")):
            if path.suffix in SOURCE_SUFFIXES and path.is_file():
                digests[path.relative_to(package).as_posix()] = file_digest(path)
    return digest_of(digests)
