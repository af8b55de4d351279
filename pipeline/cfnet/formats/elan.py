"""Writing ELAN's .eaf files, in format 3.0."""

import mimetypes
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from pympi.Elan import Eaf

from ..base.paths import relative_url
from .tiers import Tiers

FORMAT = {
    "VERSION": "3.0",
    "FORMAT": "3.0",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def write_eaf(path: Path, tiers: Tiers, recordings: Iterable[Path]) -> None:
    eaf = Eaf(author="cfnet")
    # pympi's own date is invalid in a time zone with half hours.
    eaf.adocument |= FORMAT | {"DATE": datetime.now().astimezone().isoformat(timespec="seconds")}
    eaf.remove_tier("default")
    for recording in recordings:
        _link(eaf, recording.resolve(), path.parent)
    for name, intervals in tiers.items():
        eaf.add_tier(name)
        for interval in intervals:
            eaf.add_annotation(name, *interval)
    eaf.to_file(str(path))


def _link(eaf: Eaf, file: Path, folder: Path) -> None:
    """Link a recording as ELAN does, which neither writes nor decodes escapes such as %20."""
    kind = "audio/x-wav" if file.suffix.lower() == ".wav" else mimetypes.guess_type(file)[0] or "unknown"
    relative = unquote(relative_url(file, folder))
    if not relative.startswith(("../", "file:")):
        relative = f"./{relative}"
    eaf.add_linked_file(unquote(file.as_uri()), relative, kind)
