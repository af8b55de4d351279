"""Finding and loading the class that a param names: a built-in one, or a plug-in as `module:Class`.

A saved model names its plug-ins, and may come from anyone. So a plug-in is imported only from the
study's plugins/ or an installed entry point, and only once its code is known to be the expected one.
"""

import importlib
import importlib.util
import re
import sys
import threading
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any
lazy from importlib.metadata import entry_points

from .errors import UserError
from .paths import run_folder, study_root
from .plugin_digest import class_digest, module_file

BUILT_IN = {
    "model.name": {
        "cfnet": "cfnet.model.kinds:ModelKind",
        "anchored": "cfnet.model.kinds:Anchored",
    },
    "model.fusion": {
        "conflict": "cfnet.model.fusion:ConflictFusion",
        "concat": "cfnet.model.fusion:ConcatFusion",
        "mean": "cfnet.model.fusion:MeanFusion",
        "attention": "cfnet.model.fusion:AttentionFusion",
        "lowrank": "cfnet.model.fusion:LowRankFusion",
    },
    "visual.encoder": {"transformers": "cfnet.extractors.backbones.visual:VisualEncoder"},
    "audio.encoder": {"transformers": "cfnet.extractors.backbones.audio:AudioEncoder"},
    "text.encoder": {"transformers": "cfnet.extractors.backbones.text:TextEncoder"},
}
PLUGINS = "plugins"
ENTRY_POINTS = "cfnet.plugins"
_importing = threading.Lock()


@dataclass(frozen=True)
class Part:
    """A class that has been found, but not imported. It can be sent to a worker."""

    key: str  # the param that names it
    target: str  # module:Class
    root: Path | None = None  # the folder that holds a plug-in's top package
    digest: str | None = None  # of a plug-in's code

    def require_digest(self, digest: str | None) -> None:
        if digest != self.digest:
            raise UserError(
                f"{self.key}: the plug-in {self.target} has changed since it made this model or its "
                "features. Restore its code, or run `dvc repro` to make them again."
            )

    def load(self) -> Any:
        module, _, name = self.target.partition(":")
        if self.root is None:
            return getattr(importlib.import_module(module), name)
        self.require_digest(class_digest(self.root, module, name))  # it may be edited during a run
        try:
            with _importing:
                if module.startswith(f"{PLUGINS}."):
                    _use_plugins_in(self.root)
                return getattr(importlib.import_module(module), name)
        except ImportError as error:
            raise UserError(
                f"{self.key}: the plug-in {self.target} cannot be imported: {error}. Install what it "
                f"needs. A queued experiment has only the files that git tracks, so `git add {PLUGINS}`."
            ) from None

    def build(self, **arguments: Any) -> Any:
        """Make an instance. The arguments are passed by position, and named only for the message."""
        found = self.load()
        try:
            return found(*arguments.values())
        except TypeError as error:
            if self.root is None:
                raise
            raise UserError(
                f"{self.key}: {self.target} cannot be built: {error}. "
                f"It needs an `__init__(self, {', '.join(arguments)})`."
            ) from None


def is_plugin(name: str) -> bool:
    return re.fullmatch(r"\w+(\.\w+)*:\w+", name) is not None


def find_part(key: str, name: str, study: Path | None = None) -> Part:
    """Find the class that `name` means for the param `key`, without running any of its code."""
    if name in BUILT_IN[key]:
        return Part(key, BUILT_IN[key][name])
    module, _, class_name = name.partition(":")
    if module.startswith(f"{PLUGINS}."):
        root = study or run_folder()
        _require_in_study(key, name, root, module)
    else:
        root = _installed_root(key, name, module)
    digest = class_digest(root, module, class_name)
    if digest is None:
        raise UserError(
            f"{key}: the plug-in {name} is missing, since {module_file(root, module)} defines no "
            f"{class_name}. Check the name, or restore the class."
        )
    return Part(key, name, root, digest)


def _require_in_study(key: str, name: str, folder: Path, module: str) -> None:
    if (folder / "dvc.yaml").is_file() and module_file(folder, module):
        return
    if folder != study_root() and (file := module_file(study_root(), module)):
        path = file.relative_to(study_root()).as_posix()
        raise UserError(
            f"{key}: git does not track {path}, so this experiment's snapshot lacks it. "
            f"Run `git add {path}`, commit it, and start the experiment again."
        )
    raise UserError(
        f"{key}: the plug-in {name} is missing. Work in a study that has {module.replace('.', '/')}.py, "
        "or copy that file into yours."
    )


def _installed_root(key: str, name: str, module: str) -> Path:
    offered = {f"{entry.module}:{entry.attr}" for entry in entry_points(group=ENTRY_POINTS)}
    spec = importlib.util.find_spec(module.partition(".")[0]) if name in offered else None
    if spec is None:
        raise UserError(
            f"{key}: the plug-in {name} is missing. Put it in the study's {PLUGINS}/ and name it "
            f"{PLUGINS}.<file>:<Class>, or install a package that lists it as a {ENTRY_POINTS} entry point."
        )
    return Path(next(iter(spec.submodule_search_locations or ()), str(spec.origin))).parent


def _use_plugins_in(root: Path) -> None:
    """Make `import plugins` mean this folder as it is now, whatever a long-lived process had before."""
    folder = root / PLUGINS
    state = [(file, file.read_bytes()) for file in sorted(folder.rglob("*.py"))]
    if getattr(sys.modules.get(PLUGINS), "_state", None) == state:
        return
    for name in [name for name in sys.modules if name.partition(".")[0] == PLUGINS]:
        del sys.modules[name]
    for file, _ in state:  # Python trusts bytecode whose source changed within the same second
        Path(importlib.util.cache_from_source(str(file))).unlink(missing_ok=True)
    importlib.invalidate_caches()
    spec: Any = PathFinder.find_spec(PLUGINS, [str(root)])
    spec.submodule_search_locations = [str(folder)]
    package = sys.modules[PLUGINS] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    vars(package)["_state"] = state
