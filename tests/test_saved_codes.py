"""What `cfnet code` writes besides its page, and what a page's saved file does to a corpus."""

import csv
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pympi.Elan import Eaf

from cfnet.app.agreeing import agreement_in
from cfnet.app.coding import coders_in
from cfnet.app.scanning import scan
from cfnet.base.errors import UserError
from cfnet.base.sessions import Session, Turn
from cfnet.corpus.sampling import Sampling, draw
from cfnet.corpus.study import read_study
from cfnet.extractors.hesitancy import Hedges
from cfnet.formats.numbers import beside_threshold
from cfnet.formats.saved_codes import COLUMNS
from cfnet.media.peaks import peaks_of

from .corpora import params_with, read_csv, write_table
from .interviews import write_marks, write_vtt
from .pages import coding_page, interviews
from .recordings import noise, spoken, write_audio


def manifest(**changes):
    return read_study(params_with(data__root=".", **changes))


def write_saved(name, coder, judged, saw_model="no", day=1, **cells):
    """Write codes as the page does, from a (start, end, label, segments) for each turn of the first row."""
    key = next(iter(manifest().keys().values()))
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        for each in judged:
            values = ("p0", "talk0.flac", *each, coder, saw_model, f"2027-01-0{day}T10:00:00.000Z", key, 1)
            writer.writerow(dict(zip(COLUMNS, values, strict=True)) | cells)


@pytest.fixture
def table():
    """Two interviews, of which only the second's row names the codes."""
    path = interviews(Path(), codes="")
    path.write_text(path.read_text().rstrip() + "codes*.csv\n")
    Path("codes.csv").write_text(",".join(COLUMNS))
    return path


def labels(**changes):
    return [clip.label for clip in manifest(**changes).clips]


def test_only_what_was_judged_counts_and_a_yes_has_times_only_where_they_were_marked(table):
    judged = [(4, 9, "yes", ""), (14, 19, "yes", "15-15.2"), (24, 29, "no", "")]
    write_saved("codes_ann.csv", "Ann", judged)
    found = manifest()
    assert [(clip.label, clip.segments) for clip in found.clips[:5]] == [
        (1, None),
        (1, [(15, 15.2)]),
        (0, None),
        (None, None),
        (None, None),
    ]
    (coding,) = found.sessions[0].codings
    assert (coding.coder, coding.covered) == ("ann", [(14, 19), (24, 29)])


def test_the_latest_copy_counts_and_a_correction_trains_but_is_not_agreed_on(table, capsys):
    write_saved("codes_ann (1).csv", "ann", [(4, 9, "yes", ""), (14, 19, "no", ""), (24, 29, "", "")], day=2)
    write_saved("codes_ann.csv", "ann", [(4, 9, "no", ""), (24, 29, "yes", "")])
    write_marks("talk0_bo.eaf", {"A/H": [(5, 8, "")]})
    table.write_text(table.read_text().replace("Sam,\n", "Sam,talk0_bo.eaf\n"))
    assert labels()[:4] == [1, 0, 0, 0]
    blind = agreement_in([table])
    assert (blind["coders"], blind["turns"], blind["kappa"]) == (["ann", "bo"], 2, 1)
    write_saved("codes_more.csv", "bo", [(4, 9, "no", ""), (34, 39, "yes", "")], saw_model="yes", day=3)
    assert labels()[:4] == [None, 0, 0, 1]
    assert agreement_in([table]) == blind
    assert "Left out: 1 set(s)" in capsys.readouterr().err


def test_codes_outlast_turns_that_are_cut_otherwise_and_a_recording_that_is_moved_or_saved_anew(
    table, capsys
):
    write_saved("codes_ann.csv", "ann", [(4, 9, "yes", ""), (14, 19, "yes", "15-16"), (24, 29, "no", "")])
    Path("talk0.flac").rename("moved.flac")
    table.write_text(table.read_text().replace("talk0.flac", "moved.flac"))
    assert labels()[:4] == [1, 1, 0, None]
    write_audio("talk0.flac", noise(40, 7))
    table.write_text(table.read_text().replace("moved.flac", "talk0.flac"))
    assert labels()[:4] == [1, 1, 0, None]
    assert "Not used" not in capsys.readouterr().err

    Path("moved.flac").replace("talk0.flac")
    halves = [(10 * n + start, 10 * n + start + 2, "Sam", "Yes") for n in range(4) for start in (4, 7)]
    write_vtt("talk0.vtt", halves)
    # Nothing says in which half of the first turn its A/H was.
    assert labels(turns__join_seconds=0)[:8] == [None, None, 1, 0, 0, 0, None, None]
    assert "Not used: 1 code(s)" in capsys.readouterr().err


def test_a_correction_replaces_a_clips_own_label_and_a_blind_code_is_a_vote_beside_it():
    write_audio("talk0.flac", noise(9))
    row = {"speaker": "p0", "path": "talk0.flac", "start": 4, "label": 0}
    write_table(Path(), [row])
    write_saved("blind.csv", "ann", [(4, 9, "yes", "")])
    write_saved("sighted.csv", "ann", [(4, 9, "yes", "")], saw_model="yes")
    for name, expected in (("blind.csv", None), ("sighted.csv", 1)):
        write_table(Path(), [row | {"codes": name}])
        assert labels() == [expected]
    write_table(Path(), [row | {"codes": "A12"}])
    with pytest.raises(UserError, match=r"names no file 'A12'.*means something else, rename it"):
        manifest()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"label": "maybe"}, "row 2: label is 'maybe'; write yes, no or unsure"),
        ({"cfnet_codes": 2}, "format 2, of a later cfnet"),
        ({"segments": "8-5"}, "8-5 must end after it starts"),
    ],
)
def test_a_bad_saved_file_is_named(table, cells, message):
    write_saved("codes_ann.csv", "ann", [(4, 9, "yes", "")], **cells)
    with pytest.raises(UserError, match=f"codes_ann.csv.*{message}"):
        manifest()


def test_elan_files_are_blind_and_are_read_back_and_scan_finds_what_coders_handed_in():
    table = interviews(Path())
    coding_page(table, coders=["ann", "bo"])
    eaf = Eaf("coding/talk0_ann.eaf")
    assert list(eaf.tiers) == ["turns", "others", "to code", "A/H", "coded"]
    eaf.add_annotation("A/H", 5000, 8000)
    eaf.add_annotation("coded", 0, 20_000)
    eaf.to_file("coding/talk0_ann.eaf")
    Path("coding/talk0_ann.bak").unlink(missing_ok=True)
    write_saved("codes_bo.csv", "bo", [(4, 9, "yes", ""), (14, 19, "no", ""), (24, 29, "no", "")])
    rows = scan(Path(), params_with())
    assert [(row["turns"], row["codes"]) for row in rows] == [
        ("talk0.vtt", "coding/talk0_ann.eaf; codes_bo.csv"),
        ("talk1.vtt", "codes_bo.csv"),
    ]
    table.unlink()
    (write_table(Path(), [rows[0] | {"participant": "Sam", "speaker": "p0"}]) / "clips.csv").rename(table)
    assert {name: agreement_in([table])[name] for name in ("turns", "kappa")} == {"turns": 2, "kappa": 1}
    with pytest.raises(UserError, match=r"talk0_ann\.eaf"):
        coding_page(table, coders=["ann", "bo"])
    Path("seen").mkdir()
    Path("seen/review.html").touch()
    with pytest.raises(UserError, match="coders must not see"):
        coding_page(table, out="seen")
    with pytest.raises(UserError, match=r"--coders has '\.\./bo'"):
        coders_in("ann, ../bo")


def test_markers_are_written_for_each_turn_and_pauses_on_request():
    write_audio("a.flac", np.concatenate([spoken(), np.zeros(24_000, np.float32), spoken()]))
    write_table(Path(), [{"speaker": "s", "path": "a.flac", "transcript": "Um, I guess so, but um, no."}])
    coding_page("clips.csv", with_pauses=True)
    (row,) = read_csv(Path("coding/markers.csv"))
    assert [row[name] for name in ("words", "fillers", "uncertainty", "contrast")] == ["7", "2", "1", "1"]
    assert 1.5 <= float(row["longest_pause"]) < 3


def test_a_sample_is_seeded_even_over_participants_and_shared_as_asked():
    sessions = [
        Session(f"p{n}", "", True, [Turn(t, t + 1, "", f"p{n} {t}") for t in range(20 + 30 * n)])
        for n in range(5)
    ]
    keys = {key: each.speaker for each in sessions for key in each.clip_ids}
    given = draw(sessions, keys, Sampling(50, ["a", "b"], 0.2))
    assert Counter(map(tuple, given.values())) == {("a", "b"): 10, ("a",): 20, ("b",): 20}
    assert set(Counter((keys[key], *coders) for key, coders in given.items()).values()) == {2, 4}
    assert given == draw(sessions[::-1], keys, Sampling(50, ["a", "b"], 0.2))
    assert given.keys() < draw(sessions, keys, Sampling(60)).keys()
    assert len(given.keys() & draw(sessions, keys, Sampling(50, seed=1)).keys()) < 25


@given(
    st.lists(
        st.sampled_from(
            ["Umm,", "I", "GUESS", "don\u2019t", "know", "-", "ß", "好的", "no", "e\u0301", " ", "\n"]
        )
    )
)
def test_marking_hedges_loses_no_text_and_marks_what_is_counted(words):
    hedges, text = Hedges({}), " ".join(words)
    runs, counts = hedges.runs(text, "en"), hedges.counts(text, "en")
    assert "".join(run if isinstance(run, str) else run[0] for run in runs) == text
    marked = Counter(run[1] for run in runs if not isinstance(run, str))
    assert marked == Counter({kind: counts[kind] for kind in ("fillers", "uncertainty")})


@given(st.floats(0.3, 0.7), st.floats(-0.01, 0.01).filter(lambda gap: abs(gap) > 1e-6))
def test_shown_figures_compare_as_the_true_ones_do(threshold, gap):
    probability, shown_threshold = map(float, beside_threshold(threshold + gap, threshold))
    assert (probability >= shown_threshold) == (gap > 0)


def test_peaks_lie_where_the_sound_is():
    sound = np.zeros(30 * 16_000, np.float32)
    sound[25 * 16_000 : 26 * 16_000] = noise(1)
    for start in (0, 20):
        loud = np.nonzero(peaks_of(write_audio(Path("a.flac"), sound), start, 30) > 0.3)[0] / 20 + start
        assert (loud[0], loud[-1]) == pytest.approx((25, 26), abs=0.11)


def test_a_coder_is_one_however_their_name_is_typed():
    interviews(Path(), ["p0"], codes="marks.csv")
    Path("marks.csv").write_text("start,end,coder\n5,8,Ann\n15,18,ann.\n")
    assert [(each.coder, each.votes) for each in manifest().sessions[0].codings] == [("ann", [1, 1, 0, 0])]
