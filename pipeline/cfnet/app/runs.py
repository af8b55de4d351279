"""Reading what a run of the pipeline gave: the workspace's, an experiment's or a commit's."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from ruamel.yaml import YAML
lazy from dvc.api import DVCFileSystem
lazy from dvc.exceptions import DvcException
lazy from dvc.repo import Repo
lazy from dvc.scm import resolve_rev

from ..base.errors import UserError
from ..base.files import digest_of
from ..base.migrations import migrate_labels
from ..base.paths import METRICS, PARAMS, PREDICTIONS
from ..evaluation.comparison import Run

WORKSPACE = "workspace"
# What else makes runs differ, by the out that tells it, or the folder of those.
BESIDES_PARAMS = {"corpus": "data/manifest", "backbones": "data/backbones", "code": "data/versions"}


class Gone(UserError):
    """A run's predictions are not on this machine."""


def read_run(study: Path, name: str, revision: str | None = None) -> Run:
    read = _reader(study, revision or name)
    try:
        stages = YAML(typ="safe").load(read("dvc.lock"))["stages"]
        predictions = pq.read_table(io.BytesIO(read(PREDICTIONS.as_posix()))).to_pylist()
        metrics = json.loads(read(METRICS.as_posix()))
    except FileNotFoundError:
        raise Gone(
            f"{name} has no predictions on this machine: it was never run here, or `dvc gc` or "
            "`cfnet forget` removed them. Check it out, or `dvc exp apply` it, and run `dvc repro`."
        ) from None
    params = _by_dotted_name(YAML(typ="safe").load(read(PARAMS.name)))
    used = [_by_dotted_name(stage.get("params", {}).get(PARAMS.name, {})) for stage in stages.values()]
    digests = {out["path"]: out["md5"] for stage in stages.values() for out in stage["outs"]}
    is_whole = all(
        digests.get(dep["path"], dep["md5"]) == dep["md5"]
        for stage in stages.values()
        for dep in stage["deps"]
    )
    if not is_whole or not all(each.items() <= params.items() for each in used):
        raise UserError(
            f"{name} has not been run to its end with its params. Run it, or let the queue finish."
        )
    for key, folder in BESIDES_PARAMS.items():
        params[key] = digest_of({path: md5 for path, md5 in digests.items() if path.startswith(folder)})[:7]
    return Run(name, list(map(migrate_labels, predictions)), params, metrics)


def _by_dotted_name(params: dict[str, Any]) -> dict[str, Any]:
    """Spell sections out. The lock file has both whole sections and lone params, such as `model.name`."""
    spelled: dict[str, Any] = {}
    for name, own in params.items():
        is_section = isinstance(own, dict) and "." not in name
        spelled |= {f"{name}.{key}": value for key, value in own.items()} if is_section else {name: own}
    return spelled


def _reader(study: Path, revision: str) -> Callable[[str], Any]:
    if revision == WORKSPACE:
        return lambda path: (study / path).read_bytes()

    try:
        with Repo(str(study)) as repo:
            commit = resolve_rev(repo.scm, revision)
    except DvcException as error:
        raise UserError(
            f"{revision!r} is not one finished experiment, commit or `{WORKSPACE}` ({error}). "
            "`dvc exp show -A` lists them."
        ) from None
    files = DVCFileSystem(str(study), rev=commit)
    return lambda path: files.read_bytes(f"/{path}")
