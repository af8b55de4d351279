"""ELAN's .eaf files. Formats 2.5 to 3.0 are read, and 3.0 is written."""

import mimetypes
import tempfile
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from pympi.Elan import Eaf

from ..base.errors import UserError
from ..base.paths import relative_url
from .text_files import tidy
from .tiers import CONTROL_CHARACTERS, Mark, Tier, TieredFile

FORMAT = {
    "VERSION": "3.0",
    "FORMAT": "3.0",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
SCHEMA_LOCATION = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"


def read_eaf(path: Path, recording: str | None = None) -> TieredFile:
    """Read every tier, on the clock of the linked file whose stem is `recording`, or else of the first."""
    try:
        eaf = _opened(path)
        spans, origin = _spans(eaf), _origin(eaf, recording)
    except (ElementTree.ParseError, KeyError, ValueError, IndexError) as error:
        raise UserError(f"{path} is not a whole ELAN file ({error}). Save it again from ELAN.") from None
    tiers = []
    for name, (aligned, references, about, _) in eaf.tiers.items():
        texts = {key: each[2] for key, each in aligned.items()}
        texts |= {key: each[1] for key, each in references.items()}
        marks = [
            Mark((origin + spans[key][0]) / 1000, (origin + spans[key][1]) / 1000, tidy(text))
            for key, text in texts.items()
            if key in spans
        ]
        people = (tidy(about.get(key, "")) or None for key in ("PARTICIPANT", "ANNOTATOR", "PARENT_REF"))
        tiers.append(Tier(tidy(name), sorted(marks, key=lambda mark: mark.start), *people))
    return TieredFile(tiers, {name: value or "" for name, value in eaf.properties})


def _opened(path: Path) -> Eaf:
    """Open a file with pympi, which trips over two attributes that may be left out."""
    try:
        return Eaf(str(path), suppress_version_warning=True)
    except Exception:  # it raises just that for bad XML, which is named below
        tree = ElementTree.parse(path)
    tree.getroot().set(SCHEMA_LOCATION, "")
    for licence in tree.iter("LICENSE"):
        licence.set("LICENSE_URL", "")
    with tempfile.TemporaryDirectory() as folder:
        tree.write(mended := Path(folder, "mended.eaf"), encoding="utf-8")
        return Eaf(str(mended), suppress_version_warning=True)


def _origin(eaf: Eaf, recording: str | None) -> int:
    linked = sorted(eaf.media_descriptors, key=lambda each: Path(each["MEDIA_URL"]).stem != recording)
    return int(linked[0].get("TIME_ORIGIN", 0)) if linked else 0


def _spans(eaf: Eaf) -> dict[str, tuple[float, float]]:
    """Time each annotation, in milliseconds. Those with no times of their own share their parent's evenly."""
    spans: dict[str, tuple[float, float]] = {}
    slots = dict(eaf.timeslots)
    for aligned, references, _, _ in sorted(eaf.tiers.values(), key=lambda tier: _depth(eaf, tier[2])):
        following = {first: last for first, last, _, _ in aligned.values()}
        for slot in [first for first in following if slots[first] is not None]:
            chain = [slot, following[slot]]
            while slots[chain[-1]] is None and chain[-1] in following and len(chain) <= len(following):
                chain.append(following[chain[-1]])
            if (end := slots[chain[-1]]) is not None:
                each = (end - slots[slot]) / (len(chain) - 1)
                slots |= {name: slots[slot] + n * each for n, name in enumerate(chain[:-1])}
        for key, (first, last, _, _) in aligned.items():
            if slots[first] is not None and slots[last] is not None:
                spans[key] = slots[first], slots[last]
        children: dict[str, list[str]] = {}
        for key, (parent, *_) in references.items():
            children.setdefault(parent, []).append(key)
        for parent in children.keys() & spans.keys():
            start, end = spans[parent]
            each = (end - start) / len(children[parent])
            spans |= {
                key: (start + n * each, start + (n + 1) * each) for n, key in enumerate(children[parent])
            }
    return spans


def _depth(eaf: Eaf, about: dict[str, str]) -> int:
    depth = 0
    while about.get("PARENT_REF") in eaf.tiers and depth < len(eaf.tiers):
        about, depth = eaf.tiers[about["PARENT_REF"]][2], depth + 1
    return depth


def write_eaf(path: Path, file: TieredFile, recordings: Iterable[Path]) -> None:
    eaf = Eaf(author="cfnet")
    # pympi's own date is invalid in a time zone with half hours.
    eaf.adocument |= FORMAT | {"DATE": datetime.now().astimezone().isoformat(timespec="seconds")}
    eaf.remove_tier("default")
    for recording in recordings:
        _link(eaf, recording.resolve(), path.parent)
    for name, value in file.properties.items():
        eaf.add_property(name, value)
    for tier in file.tiers:
        name = CONTROL_CHARACTERS.sub(" ", tier.name)
        person = tier.participant and CONTROL_CHARACTERS.sub(" ", tier.participant)
        eaf.add_tier(name, part=person, ann=tier.annotator)
        for start, end, text in tier.marks:
            eaf.add_annotation(name, round(1000 * start), round(1000 * end), text)
    eaf.to_file(str(path))


def _link(eaf: Eaf, file: Path, folder: Path) -> None:
    """Link a recording as ELAN does, which neither writes nor decodes escapes such as %20."""
    kind = "audio/x-wav" if file.suffix.lower() == ".wav" else mimetypes.guess_type(file)[0] or "unknown"
    relative = unquote(relative_url(file, folder))
    if not relative.startswith(("../", "file:")):
        relative = f"./{relative}"
    eaf.add_linked_file(unquote(file.as_uri()), relative, kind)
