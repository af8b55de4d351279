"""Whether a study and the running cfnet belong together, and what to run if they do not."""

from pathlib import Path

from packaging.version import Version

from ...base.errors import UserError, plain_errors, say
from ...base.paths import LIBRARY, run_folder, study_root
from ...base.version import PACKAGE, __version__, source_digest
from .record import read_record


def current_study() -> Path:
    if not (study_root() / "dvc.yaml").is_file():
        raise UserError(f"{Path.cwd()} is not in a study. Go to one, or make one with `cfnet init DIR`.")
    return study_root()


def matching_study() -> Path:
    """Find the current study, for a command that needs its params and stages to be this version's."""
    require_match(current_study())
    return current_study()


def check_stages() -> None:
    """Exit if the stages here were written for another cfnet. Every study calls this by this name."""
    with plain_errors():
        if run_folder() != study_root() and mismatch(run_folder()) and not mismatch(study_root()):
            raise UserError(
                f"This experiment's snapshot is of another cfnet than the study's, {__version__}. "
                "Commit the study's upgrade, and start the experiment again."
            )
        require_match(run_folder())


def require_match(study: Path) -> None:
    if problem := mismatch(study):
        raise UserError(problem)


def note_mismatch() -> None:
    """Tell of a study of another version, for a command that works with it all the same."""
    _require_own_library(run_folder())
    if problem := mismatch(run_folder()):
        say(problem)


def mismatch(study: Path) -> str | None:
    if is_clone(study):
        _require_own_library(study)
        return None
    record = read_record(study)
    if record is None or record.version == __version__:
        return None
    mend = "pip install -r requirements.txt" if is_newer(record.version) else "cfnet upgrade"
    return f"This study is of cfnet {record.version}, but cfnet {__version__} is installed. Run `{mend}`."


def is_clone(study: Path) -> bool:
    return (study / LIBRARY / "__init__.py").is_file()


def is_newer(version: str) -> bool:
    return Version(version) > Version(__version__)


def _require_own_library(study: Path) -> None:
    """Refuse other code than a clone's own, since its stages run that."""
    own = study / LIBRARY
    if is_clone(study) and own.resolve() != PACKAGE and source_digest(package=own) != source_digest():
        raise UserError(
            f"This clone's stages run the code in {own}, but this command runs other code, from {PACKAGE}. "
            "Activate the clone's .venv, or run `pip install -e .` in it."
        )
