import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from playwright.sync_api import sync_playwright

from .checkpoints import make_checkpoints
from .studies import copy_of_checkout, install

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)  # two test processes share the cores
os.environ.update(OMP_NUM_THREADS="1", DVC_NO_ANALYTICS="1", CFNET_DEVICE="cpu", CFNET_WORKERS="1")
os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # or training would spin a thread on the other process's core
for name in ("CFNET_CACHE", "CFNET_SCHEDULER", "DVC_ROOT"):
    os.environ.pop(name, None)


SLOW = (
    "dvc",
    "privacy",
    "upgrade",
    "interviews_in_a_study",
    "turn_finding",
    "coding_in_a_study",
    "resilience",
    "bah",
    "pretrained",
    "plugins_in_a_study",
    "clean",
    "clone",
    "faults",
)


def pytest_collection_modifyitems(items):
    """Start the slow files first, so that no test process is left alone with one at the end."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in SLOW)


@pytest.fixture(autouse=True)
def _away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return make_checkpoints(tmp_path_factory.mktemp("checkpoints"))


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """A folder in which cfnet is installed from a wheel, whose source is gone."""
    home = tmp_path_factory.mktemp("wheel")
    source = copy_of_checkout(home / "source")
    build = ["pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "--wheel-dir", home, source.root]
    subprocess.run([sys.executable, "-m", *build], check=True)
    shutil.rmtree(source.root)
    return install(next(home.glob("*.whl")), home / "site")


@pytest.fixture(scope="session")
def real():
    """The folder of real recordings: talking/, ravdess/ and awkward/."""
    if not (folder := os.environ.get("CFNET_TEST_DATA")):
        pytest.skip("CFNET_TEST_DATA does not name a folder of real recordings")
    return Path(folder)


@pytest.fixture
def page():
    """A page in headless Chromium. A script error fails the test."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []
