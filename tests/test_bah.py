"""docs/bah.md, followed on a miniature release, in a study made from the built wheel."""

import json

import pytest
from scipy.special import expit, logit

from cfnet.base.tables import read_rows

from .corpora import bah_id, bah_release, read_csv
from .extraction import quick
from .studies import Study

SPEAKERS = {str(90001 + n): split for n, split in enumerate(["train"] * 4 + ["val", "test", "test"])}


@pytest.fixture(scope="module")
def study(tmp_path_factory, tiny, wheel):
    home = tmp_path_factory.mktemp("bah")
    stranger = {"GIT_CONFIG_GLOBAL": str(home / "none"), "GIT_CONFIG_NOSYSTEM": "1"}
    assert "git has no user.name" in Study(home, wheel).cfnet("init", "study", env=stranger)
    study = Study(home / "study", wheel)
    bah_release(home / "BAH/data", SPEAKERS)
    bah_release(home / "private", {"90021": "test", "90022": "test"}, private=True)
    study.set(data__root="../BAH", data__unlabelled="../private", train__epochs=2, model__name="anchored")
    study.set(**quick(tiny, ("dinov2", "wavlm", "roberta")))
    study.run("dvc", "exp", "run", env=stranger)
    return study


def test_the_release_runs_through_and_the_private_set_is_only_predicted(study):
    rows = read_rows(study / "reports/predictions.parquet")
    assert [row["role"] for row in rows] == ["fitted"] * 8 + ["stopping"] * 2 + ["held_out"] * 4 + [
        "unlabelled"
    ] * 4
    assert {row["modalities"] for row in rows} == {"visual audio text"}
    metrics = json.loads((study / "reports/metrics.json").read_text())
    assert metrics["test"]["clips"] == 4
    assert {"timeline_ap", "timeline_ap_flat", "ap_organisers"} <= set(metrics["test"])
    assert set(metrics["baselines"]) == {"majority", "prompt", "tfidf"}
    assert json.loads((study / "models/cfnet/model.json").read_text())["widths"] == {
        "visual": 20,
        "audio": 28,
        "text": 32,
    }
    assert "decisions about individuals" in (study / "models/cfnet/README.md").read_text()


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_is_offline_and_fits_the_screen(study, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((study / "reports/report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 5
    text = page.inner_text("body")
    assert all(
        words in text for words in ("By prompt", "By certainty", "By Is student", "There is no interval")
    )
    assert not any(words in text for words in ("kites", "90006"))


def test_ablate_writes_one_table_and_resumes(study):
    study.cfnet("ablate", "--only", "text-only")
    output = study.cfnet("ablate", "--only", "no-speaker-normalisation")
    assert output.count("done already") == output.count("Running stage 'train'") == 1
    rows = [row for row in read_csv(study / "reports/ablation.csv") if row["split"] == "test"]
    assert [row["run"] for row in rows] == ["full", "no-speaker-normalisation", "text-only"]
    for row in rows[1:]:
        assert float(row["ap_diff"]) == pytest.approx(float(row["ap"]) - float(rows[0]["ap"]), abs=1e-5)
    assert all("text-only" in (study / f"reports/ablation.{kind}").read_text() for kind in ("md", "tex"))


def test_a_final_fit_is_submitted_in_the_templates_order(study, tmp_path):
    study.run("dvc", "exp", "run", "-S", "train.fit_on=[train,val,test]", "-S", "train.stop_on=none")
    study.cfnet("submit")
    lines = [
        line.split(",")
        for line in (study / "reports/submission/trial-0.txt").read_bytes().decode().split("\n")
    ]
    ids = [bah_id(speaker, question) for speaker in ("90022", "90021") for question in (2, 1)]
    assert [line[0] for line in lines] == ids
    predicted = {row["clip_id"]: row for row in read_rows(study / "reports/predictions.parquet")}
    for clip_id, p0, p1, call in lines:
        assert float(p0) + float(p1) == 1.0
        row = predicted[clip_id]
        assert float(p1) == pytest.approx(
            expit(logit(row["probability"]) - logit(row["threshold"])), abs=2e-4
        )
        assert int(call) == row["prediction"] == (float(p1) > float(p0))
    (tmp_path / "template.txt").write_text(
        "\n".join(f"{each},0.5,0.5,0" for each in [*ids, "Videos/unseen.mp4"])
    )
    assert "Videos/unseen.mp4" in study.cfnet(
        "submit", "--trial", "1", "--template", tmp_path / "template.txt", fails=True
    )
    assert not (study / "reports/submission/trial-1.txt").exists()
