"""Coders' files, as the marks that each coder made."""

import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from ...base.errors import UserError
from ...base.params import CodesParams
from ...base.spans import joined
from ...formats.numbers import clock
from ...formats.span_table import TABLE_SUFFIXES, read_marks_table
from ...formats.text_files import coders_name
from ...formats.tiers import (
    CODERS_TIER,
    COVERED_TIER,
    EXPORTED_TIERS,
    MODELS_MARKS,
    MODELS_TIER,
    Tier,
    TieredFile,
)
from ..clip import Marked
from ..column_values import code
lazy from ...formats.elan import read_eaf
lazy from ...formats.praat import read_textgrid

CODER = "{coder}"
WILDCARDS = {"*": ".*", "?": ".", CODER: "(?P<coder>.+)"}


@cache
def _alternatives(pattern: str) -> list[re.Pattern[str]]:
    found = []
    for each in pattern.split("|"):
        parts = re.split(r"(\*|\?|\{coder\})", each.strip())
        found.append(
            re.compile("".join(WILDCARDS.get(part, re.escape(part)) for part in parts), re.IGNORECASE)
        )
    return found


def _match(name: str, params: CodesParams) -> re.Match[str] | None:
    names = (name.partition("@")[0].strip(), name)
    matches = (
        each.fullmatch(own) for each in _alternatives(f"{params.tiers}|{CODERS_TIER}") for own in names
    )
    return next(filter(None, matches), None)


def holds_codes(tier: str, params: CodesParams) -> bool:
    return _match(tier, params) is not None


def read_coded_file(path: Path, recording: str | None = None) -> TieredFile:
    match path.suffix.lower():
        case ".eaf":
            return read_eaf(path, recording)
        case ".textgrid":
            return read_textgrid(path)
        case suffix if suffix in TABLE_SUFFIXES:
            return read_marks_table(path)
    raise UserError(f"{path} is no kind of codes that is read. Name an .eaf, a .TextGrid or a table of spans")


def read_codes(files: list[Path], recording: str | None, ids: list[str], params: CodesParams) -> list[Marked]:
    """Read an interview's codes. `ids` are what its files are named after, besides their coders."""
    by_file = {path: _marked_in(path, read_coded_file(path, recording), params) for path in files}
    # A template that all coders copied names its author in every file.
    uses = Counter(coder for each in by_file.values() for coder in {marked.coder for marked in each})
    for name, each in zip(_coders_of(files, ids), by_file.values(), strict=True):
        several = len({marked.coder for marked in each}) > 1
        for marked in each:
            if not marked.coder or uses[marked.coder] > 1:
                marked.coder = f"{name} {marked.coder}".strip() if several else name
    return [marked for each in by_file.values() for marked in each]


def _coders_of(files: list[Path], ids: list[str]) -> list[str]:
    """Name each file's coder by its name without the interview's, or else with its folder's."""

    def words(text: str) -> list[str]:
        return re.findall(r"[^\W_]+", text.casefold())

    own = {word for each in ids for word in words(Path(each).stem)} | {"codes", "coded"}
    for parts in (1, 2):
        stems = (" ".join(file.with_suffix("").parts[-parts:]) for file in files)
        names = [" ".join(word for word in words(stem) if word not in own) for stem in stems]
        if all(names) and len(set(names)) == len(names):
            return names
    return [f"coder {number}" for number in range(1, len(files) + 1)]


def _marked_in(path: Path, file: TieredFile, params: CodesParams) -> list[Marked]:
    ours = (COVERED_TIER, *(EXPORTED_TIERS if file.is_export else ()))
    matches = [(tier, _match(tier.name, params)) for tier in file.tiers if tier.kind.lower() not in ours]
    groups: dict[tuple[str, str | None], list[tuple[Tier, re.Match[str]]]] = defaultdict(list)
    for tier, match in matches:
        if match:
            coder = coders_name(match.groupdict().get("coder") or tier.annotator or "")
            groups[coder, tier.person].append((tier, match))
    if not groups:
        names = ", ".join(tier.name for tier in file.tiers)[:300]
        raise UserError(f"{path} has no tier that codes.tiers names (it has: {names}). Set that param")
    covering = [tier for tier in file.tiers if tier.kind.lower() == COVERED_TIER]
    found = []
    for (coder, person), tiers in groups.items():
        if not coder:
            _require_one_coder(path, tiers)
        marked = Marked(path, coder, person, saw_model=file.shows_a_model)
        for tier, _ in tiers:
            _add_marks(marked, tier, params)
        own = [
            tier
            for tier in covering
            if (len(groups) == 1 or coders_name(tier.annotator or coder) == coder)
            and tier.person in (None, person or tier.person)
        ]
        covered = joined((start, end) for tier in own for start, end, _ in tier.marks)
        marked.covered = covered if covered or file.is_export else None
        found.append(marked)
    is_changed = file.properties.get(MODELS_MARKS, file.models_marks) != file.models_marks
    if is_changed and not any(each.covered or any(each.spans.values()) for each in found):
        raise UserError(
            f"{path}: only the model's tier `{MODELS_TIER}` was changed, and that is never read. Copy what "
            f"you confirm to `{CODERS_TIER}`, and mark what you went through in `{COVERED_TIER}`"
        )
    return found


def _require_one_coder(path: Path, tiers: list[tuple[Tier, re.Match[str]]]) -> None:
    for pattern, count in Counter(match.re for _, match in tiers).items():
        if count > 1:
            names = [tier.name for tier, match in tiers if match.re == pattern]
            raise UserError(
                f"{path}: the tiers {' and '.join(names)} name no annotator. If each is a coder's, set "
                f'codes.tiers as in "AH_{CODER}"; if all are one\'s, to "{"|".join(names)}"'
            )


def _add_marks(marked: Marked, tier: Tier, params: CodesParams) -> None:
    for start, end, text in tier.marks:
        try:
            marked.spans[code(text, params.positive) if text else 1].append((start, end))
        except ValueError as error:
            raise UserError(f"{marked.file}: {tier.name} at {clock(start)} is {text!r}; {error}") from None
