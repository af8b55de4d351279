"""Build hooks: take the dependencies from requirements.txt, and add a study's files to each build."""

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface


class Requirements(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        lines = Path(self.root, "requirements.txt").read_text(encoding="utf-8").splitlines()
        metadata["dependencies"] = [bare for line in lines if (bare := line.partition("#")[0].strip())]


class StudyFiles(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # it reads them from the checkout
            return
        root = Path(self.root)
        source = runpy.run_path(str(root / "pipeline/cfnet/app/study/source.py"))
        files = source["shared_files"](root)
        if self.target_name == "sdist":  # a wheel is built from it later
            files["requirements.txt"] = root / "requirements.txt"
            build_data["force_include"] |= {str(file): path for path, file in files.items()}
            return
        if url := source["checkout_url"](root):
            self.scratch = tempfile.TemporaryDirectory()
            files[source["BUILT_URL"]] = Path(self.scratch.name, "url")
            files[source["BUILT_URL"]].write_text(url, encoding="utf-8")
        for path, file in files.items():
            build_data["force_include"][str(file)] = f"cfnet/{source['BUILT_FOLDER']}/{path}"
