"""A version that should have been raised is noticed here."""

import json
from contextlib import chdir

import pytest

import cfnet
from cfnet.app.study.template import record_of, study_files
from cfnet.base.files import digest_of

from .imports import ROOT
from .stored_outputs import VERSIONS, stored_file, todays_outputs

STUDY_FILES = {  # add a line for each version; never change one
    "0.2.0": "2b7baed6f13650a5779204e4b1c8e026",
    "0.3.0": "3779aac6e03afc4e3a8076d910df813a",
    "0.4.0": "a56814c1ab8b3844042108d30be42d61",
    "0.5.0": "aa8f10004e52475bd6d05a63f681d8ee",
    "0.6.0": "b0fb5bb37f4e9697d0825817d9238a00",
    "0.7.0": "b0fb5bb37f4e9697d0825817d9238a00",
    "0.8.0": "ad8b46c08df813885fa39f8c4eb76a25",
}
# Another kind of CPU moves a box by a hundredth of a pixel, and a word by a step.
TOLERANCES = {"faces": 0.1, "visual": 0.03, "transcribe": 0.03}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("outputs")):
        return todays_outputs()


def leaves(value, path=""):
    """Flatten nested lists and dicts, for pytest.approx."""
    if not isinstance(value, list | dict):
        return {path: value}
    found = {}
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        found |= leaves(inner, f"{path}/{key}")
    return found


@pytest.mark.parametrize("name", VERSIONS)
def test_an_extractors_output_changes_only_with_its_version(outputs, name):
    mend = f"Raise the version of {name}, and run `python -m tests.stored_outputs`."
    stored = json.loads(stored_file(name).read_text())
    assert leaves(outputs[name]) == pytest.approx(leaves(stored), abs=TOLERANCES.get(name, 1e-3)), mend


def test_a_studys_files_change_only_with_the_version():
    record = record_of(study_files())
    del record.files["requirements.txt"]  # it names the commit
    assert digest_of(record.files, record.defaults) == STUDY_FILES[cfnet.__version__]


def test_the_changelog_and_the_citation_have_this_version():
    assert f"\n## {cfnet.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()
    assert f"\nversion: {cfnet.__version__}\n" in (ROOT / "CITATION.cff").read_text()
