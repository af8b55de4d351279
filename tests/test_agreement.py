"""Agreement statistics, against published examples and other libraries."""

from pathlib import Path

import krippendorff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from cfnet.app.agreeing import agreement_in, described
from cfnet.base.errors import UserError
from cfnet.base.sessions import Coding, Session, Turn
from cfnet.evaluation.agreement import among_coders, model_beside_coders
from cfnet.evaluation.reliability import cohens_kappa, icc, krippendorffs_alpha

from .corpora import write_table
from .interviews import dialogue, write_interviews, write_marks, write_vtt

SHROUT_AND_FLEISS = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
)


def test_published_examples():
    assert cohens_kappa(np.array([[53, 5, 2], [11, 14, 5], [1, 6, 3]])) == pytest.approx(0.429, abs=5e-4)
    assert icc(SHROUT_AND_FLEISS, np.ones((1, 6))) == pytest.approx(0.290, abs=5e-4)


def test_a_weight_is_so_many_copies():
    copies = np.array([2, 0, 1, 3, 1, 1])
    repeated = np.repeat(SHROUT_AND_FLEISS, copies, axis=0)
    assert icc(SHROUT_AND_FLEISS, copies[None]) == pytest.approx(icc(repeated, np.ones((1, 8))))


@given(st.integers(0, 1000), st.integers(2, 5))
def test_alpha_is_the_krippendorff_packages(seed, coders):
    rng = np.random.default_rng(seed)
    votes = rng.choice([0, 1, np.nan], (40, coders), p=[0.5, 0.3, 0.2])
    expected = krippendorff.alpha(votes.T, level_of_measurement="nominal")
    assert krippendorffs_alpha(votes, np.ones((1, 40))) == pytest.approx(expected)


def sessions_of(votes):
    """`votes` is [participant, coder, turn]. A turn lasts 4 s, and a yes marks all of it."""
    sessions = []
    for person, own in enumerate(votes):
        turns = [Turn(5 * n, 5 * n + 4, "", f"{person} {n}") for n in range(own.shape[1])]
        codings = [
            Coding(
                f"c{coder}",
                list(row),
                [(t.start, t.end) for t, vote in zip(turns, row, strict=True) if vote],
                [(0, 5 * len(turns))],
            )
            for coder, row in enumerate(own.tolist())
        ]
        sessions.append(Session(f"p{person}", "", True, turns, [], codings))
    return sessions


def noisy_votes(rng, people=20, coders=3, turns=12, error=0.15):
    truth = rng.random((people, 1, turns)) < rng.random((people, 1, 1))
    return (truth ^ (rng.random((people, coders, turns)) < error)).astype(int)


def test_the_whole_table_against_other_libraries():
    votes = noisy_votes(np.random.default_rng(0))
    found, by_coder = among_coders(sessions_of(votes), 200), votes.transpose(1, 0, 2).reshape(3, -1)
    assert found["alpha"] == pytest.approx(
        krippendorff.alpha(by_coder, level_of_measurement="nominal"), abs=1e-6
    )
    assert found["pairs"][1]["kappa"] == pytest.approx(cohen_kappa_score(by_coder[0], by_coder[2]), abs=1e-6)
    seconds = (by_coder[:, :, None] * [1, 1, 1, 1, 0]).reshape(3, -1)
    assert found["pairs"][0]["time_kappa"] == pytest.approx(cohen_kappa_score(*seconds[:2]), abs=1e-6)
    assert found["icc"] == pytest.approx(icc(votes.sum(axis=2), np.ones((1, 20)))[0], abs=1e-6)


def test_alphas_interval_holds_the_true_value_about_as_often_as_it_says():
    rng = np.random.default_rng(0)
    found = [among_coders(sessions_of(noisy_votes(rng, coders=2)), 300) for _ in range(100)]
    true = (1 - 2 * 0.15) ** 2  # where both classes are as common
    assert 88 <= sum(each["alpha_low"] <= true <= each["alpha_high"] for each in found) <= 99


def beside(votes, answers):
    """A model with these answers, as [participant, turn], beside the coders."""
    rows, timelines = [], {}
    for (person, turn), answer in np.ndenumerate(answers):
        key = f"{person} {turn}"
        rows.append({"clip_id": key, "probability": answer, "prediction": answer, "timeline_threshold": 0.5})
        timelines[key] = [{"start": 5 * turn, "end": 5 * turn + 4, "probability": answer}]
    return model_beside_coders(sessions_of(votes), rows, timelines, 300)


def test_a_model_that_is_one_more_coder_differs_from_them_by_chance_and_a_random_one_does_not():
    rng = np.random.default_rng(1)
    trials = [noisy_votes(rng, coders=4) for _ in range(40)]
    alike = [beside(votes[:, :3], votes[:, 3]) for votes in trials]
    random = beside(trials[0], rng.integers(0, 2, (20, 12)))
    kappas = [cohen_kappa_score(trials[0][:, 3].ravel(), trials[0][:, n].ravel()) for n in range(3)]
    assert alike[0]["model_kappa"] == pytest.approx(np.mean(kappas), abs=1e-6)
    for name in ("kappa", "time_kappa", "event_f1", "icc"):
        assert sum(each[f"{name}_diff_low"] < 0 < each[f"{name}_diff_high"] for each in alike) >= 35
        assert random[f"{name}_diff_high"] < 0


def test_agree_from_files_by_hand():
    write_vtt("p1.vtt", dialogue(["Yes, well."] * 4))
    write_marks("p1_a.eaf", {"A/H": [(4, 9, ""), (14, 19, "")]})
    write_marks("p1_b.eaf", {"A/H": [(5, 9, ""), (14, 16, ""), (24, 26, "")]})
    table = write_interviews(
        Path(), [{"speaker": "p1", "turns": "p1.vtt", "participant": "Sam", "codes": "p1_*.eaf"}]
    )
    found = agreement_in([table])
    # Of 39 seconds, both marked 6, one alone 4, and the other alone 2.
    by_time = cohens_kappa(np.array([[27, 2], [4, 6]]))
    expected = {
        "turns": 4,
        "kappa": 0.5,
        "time_kappa": by_time,
        "event_precision": 1 / 3,
        "event_recall": 0.5,
        "event_f1": 0.4,
    }
    assert found["pairs"] == [
        {"coders": ["a", "b"]} | {key: pytest.approx(each, abs=1e-6) for key, each in expected.items()}
    ]
    assert found["alpha"] == pytest.approx(1 - 7 / 15, abs=1e-6)
    assert "a and b, 4 turns" in described(found)


def test_agree_from_coders_rows():
    rows = [
        {"speaker": "s", "transcript": f"answer {n}", "coder": coder, "label": label}
        for coder, labels in {"a": "1100", "b": "1110"}.items()
        for n, label in enumerate(labels)
    ]
    assert agreement_in([write_table(Path("t"), rows)])["kappa"] == 0.5
    with pytest.raises(UserError, match="coded by two people"):
        agreement_in([write_table(Path("t"), rows[:4])])
