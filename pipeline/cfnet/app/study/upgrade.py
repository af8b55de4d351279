"""Bringing an older study's files up to the installed cfnet, without losing anything of the user's."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from ...base.errors import UserError, listed
from ...base.files import delete, private_folder, write_bytes
from ...base.paths import MODEL, PARAMS
from ...base.version import __version__
from ...extractors.order import EXTRACTORS
from .matching import is_clone, is_newer, require_match
from .merging import merge
from .params_upgrade import upgrade_params
from .record import RECORD, Record, blob_id, read_record
from .template import record_of, study_files
from .tools import git, git_bytes

CODE_FOLDERS = ("pipeline/", "stages/")  # what is left over in these would look as if it still ran
MOST_NAMED = 4  # of one folder's files


@dataclass
class Upgrade:
    """What an upgrade will do. Files are named by their path in the study."""

    study: Path
    old: Record
    new: Record
    saved_in: Path
    model_copy: Path | None = None
    written: dict[str, bytes] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    edited: dict[str, str] = field(default_factory=dict)  # what becomes of each
    params: list[str] = field(default_factory=list)
    extracted_again: list[str] = field(default_factory=list)

    @property
    def is_needed(self) -> bool:
        return bool(self.written or self.removed or self.old != self.new)

    def description(self) -> str:
        saved_in = self.saved_in.relative_to(self.study).as_posix()
        edited = [f"{path}: {fate}" for path, fate in self.edited.items()]
        lists = {
            "Written:": _by_folder(list(self.written)),
            "Removed:": _by_folder(self.removed),
            f"In {PARAMS}, where your values and comments stay:": self.params,
            f"Files that you have edited. Those that change are first copied to {saved_in}:": edited,
        }
        parts = [f"This takes the study from cfnet {self.old.version} to {self.new.version}."]
        parts += [listed(heading, items) for heading, items in lists.items() if items]
        if self.extracted_again:
            parts.append(
                f"The next `dvc repro` extracts every clip again in {', '.join(self.extracted_again)}, and "
                "reruns the stages below. `cfnet clean` then frees the old cache entries."
            )
        elif self.old.version != self.new.version:
            parts.append("The next `dvc repro` trains and evaluates again, and extracts nothing.")
        if self.model_copy:
            parts.append(
                f"A copy of today's model is kept in {self.model_copy.relative_to(self.study).as_posix()}."
            )
        return "\n".join([*parts, "Experiments and their models are left as they are."])

    def carry_out(self) -> None:
        """Make the changes, and stage them in git. The record goes last, so this can be repeated."""
        changed = [*self.written, *self.removed]
        for path in changed:
            if path in self.edited or path == PARAMS.name:
                private_folder(self.saved_in.parent)
                write_bytes(self.saved_in / path, (self.study / path).read_bytes())
        if self.model_copy:
            shutil.copytree(self.study / MODEL, self.model_copy)
        for path, content in self.written.items():
            write_bytes(self.study / path, content)
        for path in self.removed:
            _remove(self.study, path)
        self.new.write(self.study)
        git(self.study, "update-index", "--add", "--remove", "--", *changed, RECORD, check=False)


def plan_upgrade(study: Path) -> Upgrade:
    if is_clone(study):
        raise UserError(f"{study} is a clone of cfnet, with its own library. Update it with `git pull`.")
    old = read_record(study)
    if old is None:
        raise UserError(f"{study} is not a cfnet study. Go to one, or make one with `cfnet init DIR`.")
    if is_newer(old.version):
        require_match(study)
    files = study_files()
    upgrade = Upgrade(study, old, record_of(files), _unused(study / "before-upgrade" / old.version))
    for path, content in files.items():
        _plan_file(upgrade, path, content)
    old_library = [file.relative_to(study).as_posix() for file in study.glob("pipeline/**/*.py")]
    for path in sorted({*old.files, *old_library} - set(files)):
        _plan_obsolete_file(upgrade, path)
    params = upgrade_params(study / PARAMS, old.defaults, upgrade.new.defaults)
    if params.changes:
        upgrade.written[PARAMS.name], upgrade.params = params.content, params.changes
    for kind in EXTRACTORS:
        if old.extractors.get(kind.stage) != kind.version or kind.name in params.altered:
            upgrade.extracted_again.append(kind.stage)
    if old.version != __version__ and (study / MODEL / "model.json").is_file():
        upgrade.model_copy = _unused(study / f"{MODEL}-{old.version}")
    return upgrade


def _plan_file(upgrade: Upgrade, path: str, new: bytes) -> None:
    """Decide on a file that the new version has."""
    file, first_id = upgrade.study / path, upgrade.old.files.get(path)
    ours_changed = blob_id(new) != first_id
    if not file.is_file():
        if ours_changed:  # otherwise the user deleted it, as they may the sample
            upgrade.written[path] = new
        return
    own = file.read_bytes()
    if own == new:
        return
    if blob_id(own) == first_id:
        upgrade.written[path] = new
    elif not ours_changed or path == "README.md":
        upgrade.edited[path] = "stays as it is"
    elif (merged := _merged(upgrade.study, path, own, first_id, new)) is not None:
        upgrade.written[path], upgrade.edited[path] = merged, "your edits are merged into the new one"
    else:
        upgrade.written[path], upgrade.edited[path] = new, "is replaced, so make your edits again"


def _plan_obsolete_file(upgrade: Upgrade, path: str) -> None:
    file = upgrade.study / path
    if not file.is_file():
        return
    if blob_id(file.read_bytes()) == upgrade.old.files.get(path):
        upgrade.removed.append(path)
    elif path.startswith(CODE_FOLDERS):
        upgrade.removed.append(path)
        upgrade.edited[path] = "no longer runs; make your edits a plug-in, or make them in a clone"
    else:
        upgrade.edited[path] = "stays as it is, though cfnet no longer uses it"


def _merged(study: Path, path: str, own: bytes, first_id: str | None, new: bytes) -> bytes | None:
    """Merge the user's edits and ours, from the file's first form in git. Give None if they clash."""
    first = git_bytes(study, "cat-file", "blob", first_id, check=False) if first_id else None
    return None if first is None else merge(path, own, first, new)


def _remove(study: Path, path: str) -> None:
    """Remove a file, and the folders that this empties."""
    (study / path).unlink()
    for folder in Path(path).parents[:-1]:
        delete(study / folder / "__pycache__")
        with suppress(OSError):
            (study / folder).rmdir()


def _unused(path: Path) -> Path:
    names = (path.name if number == 1 else f"{path.name}-{number}" for number in count(1))
    return next(path.with_name(name) for name in names if not path.with_name(name).exists())


def _by_folder(paths: list[str]) -> list[str]:
    """Shorten a list of paths, by counting the files of a top folder that has many."""
    folders: dict[str, list[str]] = {}
    for path in sorted(paths):
        folders.setdefault(path.partition("/")[0], []).append(path)
    lines = []
    for folder, inside in folders.items():
        lines += inside if len(inside) <= MOST_NAMED else [f"{len(inside)} files in {folder}/"]
    return lines
