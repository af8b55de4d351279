"""Driving a study as a user does, with the real git and dvc."""

import os
import re
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from pipeline.app.study import create_study

from .extraction import tiny_models

BIN = Path(sys.executable).parent


class Study:
    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root, tiny, **changes):
        create_study(root)
        study = cls(root)
        study.set(**tiny_models(tiny) | changes)
        study.run("git", "commit", "--allow-empty", "-qam", "Set params")
        return study

    def __truediv__(self, path):
        return self.root / path

    def set(self, **changes):
        params = YAML().load(self / "params.yaml")
        for key, value in changes.items():
            section, name = key.split("__")
            params[section][name] = value
        YAML().dump(params, self / "params.yaml")

    def start(self, *command, env=None, **options):
        path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "DVC_SITE_CACHE_DIR": f"{self.root}-site"}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
        return subprocess.Popen(
            list(map(str, command)), cwd=self.root, env=os.environ | path | (env or {}), **streams | options
        )

    def run(self, *command, fails=False, answer="", **options):
        process = self.start(*command, stdin=subprocess.PIPE, **options)
        output, _ = process.communicate(answer, timeout=900)
        assert bool(process.returncode) == fails, output
        assert "Traceback" not in output, output
        return output

    def cfnet(self, *arguments, **options):
        return self.run("python", "-m", "pipeline", *arguments, **options)

    def stage(self, name, **options):
        return self.run("python", "-m", f"stages.{name}", **options)

    def repro(self):
        """The stages that ran, besides the two that always do. The output is kept in `log`."""
        self.log = self.run("dvc", "repro")
        return set(re.findall(r"Running stage '(\w+)'", self.log)) - {"manifest", "backbones"}
