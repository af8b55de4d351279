"""Which rows are one clip, which ids are one person, and who must share a split."""

import shutil
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cfnet
from cfnet.app.inputs import Options, gather_clips
from cfnet.base.errors import UserError
from cfnet.base.sessions import read_sessions
from cfnet.base.tables import read_media, read_rows, read_transcripts
from cfnet.corpus.clip import Clip
from cfnet.corpus.groups import Stretch, find_twins
from cfnet.corpus.splits import moved_speakers
from cfnet.corpus.study import read_study
from cfnet.evaluation.results import evaluate
from cfnet.extractors.quality import assess_quality
from cfnet.model.clip_means import sum_speakers
from cfnet.model.fitting import train_model

from .corpora import params_with, read_csv, write_table, written_answers
from .extraction import extracted, quick
from .recordings import noise, write_audio
from .test_corpus import error_for, manifest

LONG = "I would like to stop but all my friends smoke"


def labels_of(folder, rows):
    return read_rows(manifest(write_table(folder, rows)).labels)


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(1, 20)), max_size=15))
def test_twins_are_those_that_comparing_every_pair_finds(spans):
    stretches = [
        Stretch(Clip(str(n), "", "", None, label=0), at, at + long) for n, (at, long) in enumerate(spans)
    ]
    expected = set()
    for one, other in combinations(stretches, 2):
        ours, theirs = (set(range(each.start, each.end)) for each in (one, other))
        shared, lengths = len(ours & theirs), (len(ours), len(theirs))
        if shared > 0.9 * max(lengths) or (shared > 5 and shared > min(lengths) / 2):
            expected.add(frozenset((one.clip.where, other.clip.where)))
    assert {frozenset((one.where, other.where)) for one, other in find_twins({"": stretches})} == expected


def test_an_interjection_joins_no_speakers(tmp_path):
    write_audio(tmp_path / "talk.flac", noise(110))
    rows = [{"speaker": n, "start": 10 * n, "end": 10 * n + 9} for n in range(10)]
    rows += [{"speaker": n, "start": 10 * n + 12, "end": 10 * n + 12.4} for n in range(10)]
    found = labels_of(tmp_path / "c", [row | {"path": "../talk.flac", "label": 1} for row in rows])
    assert len({row["speaker_group"] for row in found}) == 10
    assert {row["split"] for row in found} == {"train", "val", "test"}


def test_a_speaker_copied_under_another_id_shares_a_fold_and_is_scored(tmp_path, tiny):
    rows = []
    for n in range(12):
        write_audio(tmp_path / f"{n}.flac", noise(0.5, n))
        shutil.copy(tmp_path / f"{n}.flac", tmp_path / f"copy{n}.flac")
        rows += [
            {"path": f"{copy}{n}.flac", "speaker": f"{copy}{n // 2}", "label": n % 2} for copy in ("", "copy")
        ]
    tables = extracted([row | {"split": "train"} for row in rows], **quick(tiny))
    params = params_with(train__folds=3, train__epochs=1, train__stop_on="none")
    results = evaluate(train_model(tables, params.model, params.train), tables, params.evaluate)
    assert [results.metrics["cv"][key] for key in ("clips", "speakers", "left_out")] == [24, 6, 0]
    assert {row["role"] for row in results.rows} == {"held_out"}


def test_speakers_who_move_in_a_drawn_split_are_named(tmp_path):
    def draw(count):
        write_table(
            tmp_path / "c", [{"speaker": f"p{n}", "label": 1, "transcript": "hi"} for n in range(count)]
        )
        params = params_with(data__root="c")
        clips = read_study(params).clips
        return {clip.speaker: clip.split for clip in clips}, moved_speakers(clips, params.data)

    (before, first), (_, second), (after, third) = draw(9), draw(9), draw(20)
    moved = [
        f"{name} was in {split}, and is in {after[name]}"
        for name, split in before.items()
        if after[name] != split
    ]
    assert (first, second) == (None, None)
    assert "`split` column" in third
    assert third.split("\n  - ")[1:] == moved != []


def test_an_inserted_row_changes_no_other_clip(tmp_path, tiny, capsys):
    rows = read_csv(written_answers(tmp_path) / "clips.csv")
    params = params_with(train__epochs=1)
    train_model(extracted(rows, **quick(tiny)), params.model, params.train).save(tmp_path / "model")
    before = cfnet.predict("clips.csv", "model")
    write_table(tmp_path, [rows[0] | {"transcript": "something new"}, *rows])
    capsys.readouterr()
    after = cfnet.predict("clips.csv", "model")
    assert "embed_text: 1 to compute, 32 cached" in capsys.readouterr().err
    assert list(after.role) == ["held_out", *before.role]
    assert list(before.role).count("fitted") == 16


@pytest.mark.parametrize("ids", [("anna", "Anna"), ("7", "7.0"), ("p 1", "P  1")])
def test_ids_that_look_alike_are_refused(tmp_path, ids):
    rows = [{"speaker": name, "transcript": "hi"} for name in ids]
    assert f"{ids[0]!r} (clips.csv row 2) and {ids[1]!r} (clips.csv row 3)" in error_for(
        write_table(tmp_path, rows)
    )


def test_an_empty_cell_as_programs_write_it_is_no_speech(tmp_path):
    write_audio(tmp_path / "a.flac", noise(1))
    cells = ["N/A", "nan", "NaN", "#N/A", "NULL", "Na", "None", "50/50"]
    rows = [
        {"clip_id": n, "path": "../a.flac", "speaker": "s", "transcript": cell}
        for n, cell in enumerate(cells)
    ]
    found = read_transcripts(manifest(write_table(tmp_path / "c", rows)).supplied_transcripts)
    assert [each.text for each in found] == [""] * 5 + cells[5:]


def test_coders_rows_are_one_clip(tmp_path):
    def rows(text, votes, **more):
        return [
            {"speaker": "s", "transcript": text, "label": vote, "Coder": f"c{n}"} | more
            for n, vote in enumerate(votes)
        ]

    table = rows(LONG, "1111110000") + rows("Yes", "001") + rows("Yes", "110") + rows("No", "10")
    assert [(row["label"], row["coder"].count("c")) for row in labels_of(tmp_path / "c", table)] == [
        (1, 10),
        (0, 3),
        (1, 3),
        (None, 2),
    ]
    for unnamed in (rows(LONG, "10", Coder=""), rows("Yes", "11", Coder="", start=3)):
        assert "row 3: this repeats clips.csv row 2" in error_for(write_table(tmp_path / "c", unnamed))
    assert len(labels_of(tmp_path / "c", rows("Yes", "11", Coder=""))) == 2


def test_a_coder_is_one_person_however_typed_and_no_vote_is_lost(tmp_path):
    def table(*cells):
        rows = [
            {"speaker": "s", "transcript": f"{LONG} {turn}", "label": label, "coder": coder}
            for turn, coder, label in cells
        ]
        return write_table(tmp_path / "c", rows)

    spelt = table((1, "Ann", 1), (1, "NA", 0), (2, "ann.", 0), (2, "NA", 0))
    (session,) = read_sessions(manifest(spelt).sessions)
    assert {each.coder: each.votes for each in session.codings} == {"ann": [1, 0], "na": [0, 0]}
    assert "row 3: this repeats" in error_for(table((1, "Ann", 1), (1, "ANN", 1)))
    assert "row 3: this repeats" in error_for(table((1, "Ann", 1), (1, "N/A", 0)))


def test_a_transcripts_times_are_kept(tmp_path, tiny):
    tables = extracted([{"start": "1:00", "end": 64.5}, {"start": 70}, {}], **quick(tiny))
    assert [(clip.start, clip.end) for clip in read_media(tables.media)] == [(60, 64.5), (70, 70), (0, 0)]
    assert [row["seconds"] for row in read_rows(tables.markers)] == [4.5, None, None]


def test_a_transcripts_path_is_never_taken_for_its_words(tmp_path):
    def words(typed):
        return gather_clips([tmp_path / "a.mp4"], Options(transcript=typed))[0].transcript

    (tmp_path / "some").mkdir()
    for name in ("some/file", "my wörds.txt", "a.vtt"):
        (tmp_path / name).write_bytes("\ufeffWell,\r\nmaybe.\r\n".encode())
    assert words("some/file") == words("my wörds.txt") == words("Well, maybe.") == "Well, maybe."
    assert words("nan") == ""
    for typed, cause in {
        "some/other": "no such file",
        "gone.txt": "no such file",
        "a.vtt": "only plain text",
    }.items():
        with pytest.raises(UserError, match=cause):
            words(typed)
    found = manifest(write_table(tmp_path / "c", [{"speaker": "s", "transcript": "../some/file"}]))
    assert read_transcripts(found.supplied_transcripts)[0].text == "Well, maybe."


def test_a_cut_or_stale_table_is_named(tmp_path, tiny):
    rows, params = read_csv(written_answers(tmp_path) / "clips.csv"), params_with(train__epochs=1)
    tables = extracted(rows, **quick(tiny))
    for path in (tables.labels, tables.features("text"), tables.speakers):
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(UserError, match="dvc repro"):
            train_model(tables, params.model, params.train)
        path.write_bytes(whole)
    extracted([*rows, rows[0] | {"transcript": "more"}], only=[], **quick(tiny))
    for stage in (
        lambda: assess_quality(tables),
        lambda: sum_speakers(tables, params.normalise),
        lambda: train_model(tables, params.model, params.train),
    ):
        with pytest.raises(UserError, match=r"parquet is older than .* `dvc repro`"):
            stage()
