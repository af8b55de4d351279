"""Writing ELAN's .eaf files."""

import mimetypes
from pathlib import Path

from pympi.Elan import Eaf

from ..base.paths import relative_url
from .tiers import Tiers


def write_eaf(path: Path, tiers: Tiers, recording: Path) -> None:
    eaf, file = Eaf(author="cfnet"), recording.resolve()
    eaf.remove_tier("default")
    kind = "audio/x-wav" if file.suffix.lower() == ".wav" else mimetypes.guess_type(file)[0] or "unknown"
    relative = relative_url(file, path.parent)
    if not relative.startswith((".", "file:")):
        relative = f"./{relative}"
    eaf.add_linked_file(file.as_uri(), relative, kind)
    for name, intervals in tiers.items():
        eaf.add_tier(name)
        for interval in intervals:
            eaf.add_annotation(name, *interval)
    eaf.to_file(str(path))
