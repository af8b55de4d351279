"""What a build holds, and how a study names the cfnet that made it."""

import tarfile

import pytest

from cfnet.app.study.source import checkout_url

from .studies import Study, copy_of_checkout, install


@pytest.fixture
def source(tmp_path):
    source = copy_of_checkout(tmp_path / "source")
    source.commit_id = source.run("git", "rev-parse", "HEAD").strip()
    source.url = f"git+file://localhost{source.root.as_posix()}@{source.commit_id}"
    return source


def files_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(folder).as_posix() for path in files}


def test_builds_hold_the_whole_library_and_nobodys_data(source, tmp_path):
    library = files_in(source / "pipeline/cfnet")
    for folder in ("", "data/sample", "data/cache/clips", ".dvc/cache", "pipeline/cfnet/model", "stages"):
        (source / folder).mkdir(parents=True, exist_ok=True)
        for name in ("private.mp4", "private.csv", "private.txt"):
            (source / folder / name).write_text("personal")
    source.run("python", "-m", "hatchling", "build", "-d", tmp_path / "dist")
    (sdist,), (wheel,) = (list(tmp_path.glob(f"dist/*.{suffix}")) for suffix in ("gz", "whl"))
    with tarfile.open(sdist) as archive:
        assert [name for name in archive.getnames() if "private" in name] == []
    built, rebuilt = (files_in(install(each, tmp_path / each.suffix) / "cfnet") for each in (wheel, sdist))
    assert {path for path in built if not path.startswith("app/study/built/")} == library
    assert [path for path in built if "private" in path] == []
    assert rebuilt == built - {"app/study/built/url.txt"}


def test_a_studys_requirements_install_the_cfnet_that_made_it(source, tmp_path):
    first = install(f"git+{source.root.as_uri()}", tmp_path / "first")
    Study(tmp_path, first).cfnet("init", "study")
    assert f"cfnet @ {source.url}\n" in (tmp_path / "study/requirements.txt").read_text()
    source.edit("pipeline/cfnet/base/version.py", '__version__ = "', '__version__ = "9')
    source.commit()
    second = install(f"--requirement={tmp_path / 'study/requirements.txt'}", tmp_path / "second")
    assert "up to date" in Study(tmp_path / "study", second).cfnet("upgrade")


def test_a_pushed_commit_is_named_by_its_origin_with_no_token(source):
    source.run("git", "remote", "add", "origin", "https://me:token@example.org/lab/cfnet.git")
    assert checkout_url(source.root) == source.url
    source.run("git", "update-ref", "refs/remotes/origin/main", source.commit_id)
    assert checkout_url(source.root) == f"git+https://example.org/lab/cfnet.git@{source.commit_id}"
    source.run("git", "remote", "set-url", "origin", "git@example.org:lab/cfnet.git")
    assert checkout_url(source.root) == f"git+ssh://git@example.org/lab/cfnet.git@{source.commit_id}"
