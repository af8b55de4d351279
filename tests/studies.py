"""Driving a study as a user does, with the real git and dvc."""

import atexit
import csv
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML

from cfnet.app.study.creation import FALLBACK_IDENTITY, create_study

from . import warm_python
from .extraction import quick
from .imports import ROOT

BIN = Path(sys.executable).parent


@cache
def warm_commands():
    """A folder with a `python` and a `cfnet` that start at once."""
    folder = Path(tempfile.mkdtemp())
    warm_python.write_shims(folder)
    command = [sys.executable, "-P", warm_python.__file__, "serve", folder]
    server = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    server.stdout.readline()
    atexit.register(shutil.rmtree, folder)
    atexit.register(server.kill)
    return folder


class Study:
    def __init__(self, root, site=None):
        """`site` is a folder in which another cfnet is installed, to be used in place of this checkout's."""
        self.root, self.site = root, site
        folders = [site / "bin", BIN] if site else [BIN]
        self.env = {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}
        self.env |= {"DVC_SITE_CACHE_DIR": f"{root}-site"} | ({"PYTHONPATH": str(site)} if site else {})

    @classmethod
    def create(cls, root, tiny, **changes):
        create_study(root)
        study = cls(root)
        study.set(**quick(tiny) | changes)
        study.commit()
        return study

    def __truediv__(self, path):
        return self.root / path

    def set(self, **changes):
        params = YAML().load(self / "params.yaml")
        for key, value in changes.items():
            section, name = key.split("__")
            params[section][name] = value
        YAML().dump(params, self / "params.yaml")

    def edit(self, path, old, new):
        text = (self / path).read_text()
        assert old in text
        (self / path).write_text(text.replace(old, new))

    def commit(self):
        self.run("git", "add", "-A")
        self.run("git", "commit", "--allow-empty", "-qm", "Work")

    def start(self, *command, env=None, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
        return subprocess.Popen(
            list(map(str, command)),
            cwd=self.root,
            env=os.environ | self.env | (env or {}),
            **streams | options,
        )

    def run(self, *command, fails=False, answer="", **options):
        """With options, such as an environment or limits, each process is a new one, as with `start`."""
        options = options or {"env": {"PATH": f"{warm_commands()}{os.pathsep}{self.env['PATH']}"}}
        process = self.start(*command, stdin=subprocess.PIPE, **options)
        output, _ = process.communicate(answer, timeout=900)
        assert bool(process.returncode) == fails, output
        assert "Traceback" not in output, output
        return output

    def cfnet(self, *arguments, **options):
        return self.run("cfnet", *arguments, **options)

    def stage(self, name, **options):
        return self.run("python", "-m", f"stages.{name}", **options)

    def repro(self):
        """The stages that ran, besides the two that always do. The output is kept in `log`."""
        self.log = self.run("dvc", "repro")
        return set(re.findall(r"Running stage '(\w+)'", self.log)) - {"recordings", "backbones"}

    def run_queue(self):
        """Start the queue, wait for its one experiment, and return that one's status."""
        self.run("dvc", "queue", "start")
        return self.wait_for_queue()

    def wait_for_queue(self):
        for _ in range(80):
            status = self.run("dvc", "queue", "status")
            if "Queued" not in status and "Running" not in status:
                return status
            time.sleep(5)  # asking takes a second of a core
        raise TimeoutError(status)

    def experiments(self, *options):
        shown = self.run("dvc", "exp", "show", "--csv", *options)
        return {row["Experiment"]: row for row in csv.DictReader(shown.splitlines())}

    def entries(self):
        return set((self / "data/cache/clips").glob("*/*"))


def copy_of_checkout(folder):
    """A clone, as it would be if the work in hand were committed."""
    listed = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for path in subprocess.check_output(listed, cwd=ROOT, text=True).split("\0"):
        if (ROOT / path).is_file():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / path, folder / path)
    clone = Study(folder)
    clone.run("git", "init", "-q")
    for key, value in FALLBACK_IDENTITY.items():
        clone.run("git", "config", key, value)
    clone.commit()
    return clone


def install(source, site):
    """Build and install cfnet from anything that pip takes, without its dependencies."""
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, source], check=True)
    return site
