import datetime
import shutil

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfnet.base.errors import UserError
from cfnet.base.params import DEFAULTS, load_params
from cfnet.base.tables import Tables, read_media, read_rows, read_transcripts
from cfnet.corpus import column_values
from cfnet.corpus.checks import check_failures, check_sample_folder, check_trainable
from cfnet.corpus.study import read_study
from cfnet.formats import numbers

from .corpora import bah_id, bah_release, params_with, write_table
from .recordings import noise, write_audio

CLEAN = (
    'path,speaker,label,start,certainty,transcript\nin/a.flac,007,1,0.5,2.5,"Café, maybe"\nb.flac,7,0,,,No\n'
)


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus/in").mkdir(parents=True)
    for seed, name in enumerate(("in/a.flac", "b.flac")):
        write_audio(tmp_path / "corpus" / name, noise(2, seed))
    return tmp_path / "corpus"


def manifest(root, **changes):
    tables = Tables(root.parent / "tables")
    read_study(params_with(data__root=str(root), **changes)).write(tables)
    return tables


def manifest_bytes(root):
    return [path.read_bytes() for path in sorted(manifest(root).media.parent.iterdir())]


def error_for(root, text=None):
    if text is not None:
        (root / "clips.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(UserError) as caught:
        manifest(root)
    return str(caught.value)


def test_a_clean_table(corpus):
    (corpus / "clips.csv").write_bytes(CLEAN.encode())
    tables = manifest(corpus)
    assert [(each.clip_id, each.start, each.end) for each in read_media(tables.media)] == [
        ("in/a.flac@0.5-", 0.5, 2),
        ("b.flac", 0, 2),
    ]
    assert [(row["speaker"], row["label"], row["certainty"]) for row in read_rows(tables.labels)] == [
        ("007", 1, 2.5),
        ("7", 0, None),
    ]
    assert read_transcripts(tables.supplied_transcripts)[0].text == "Café, maybe"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "My study, 2026\n\n" + CLEAN.replace("\nb.", "\n,,,,,\n\nb.") + ",,,,,\n",
        " Path ;SPEAKER;Label;Start;Certainty;Transcript\n"
        "in\\a.flac;007;yes;0,5;2,5;Café, maybe\n./b.flac;7;No;;NA;No",
        "path\tspeaker\tlabel\tstart\tcertainty\ttranscript\n"
        "in/a.flac\t007\tTRUE\t0:00:00.5\t2.5\tCafé, maybe\nb.flac\t7\tFALSE\t\t\tNo\n",
        "path,speaker,label,start,certainty,transcript\n"
        'in/a.flac,007,1.00E+00,5E-01,2.5E+00,"Café, maybe"\nb.flac,7,0E+00,,,No\n',
        ",path,speaker,label,start,certainty,transcript,\n"
        '0,in/a.flac, 007 ,1.0,0.5,2.5, "Café, maybe",\n1,b.flac,7,0.0,,,No,\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_same_bytes(corpus, saved):
    (corpus / "clips.csv").write_bytes(CLEAN.encode())
    expected = manifest_bytes(corpus)
    (corpus / "clips.csv").write_bytes(saved.encode())
    assert manifest_bytes(corpus) == expected


def test_a_workbook_gives_the_same_bytes(corpus):
    (corpus / "clips.csv").write_bytes(CLEAN.encode())
    expected, book = manifest_bytes(corpus), openpyxl.Workbook()
    sheet = book.create_sheet()
    half = datetime.timedelta(seconds=0.5)
    for row in (
        ["Title"],
        CLEAN.split("\n")[0].split(","),
        ["in/a.flac", 7, True, half, 2.5, "Café, maybe"],
        ["b.flac", 7, 0, None, None, "No"],
    ):
        sheet.append(row)
    sheet["B3"].number_format = "000"
    book.save(corpus / "clips.xlsx")
    assert "both clips.csv and clips.xlsx" in error_for(corpus)
    (corpus / "clips.csv").unlink()
    assert manifest_bytes(corpus) == expected


def test_all_problems_are_reported_at_once_with_their_rows(corpus):
    rows = [
        "path,speaker,label,split,start,end,region,segments",
        "b.flac,s1,maybe,train",
        "",
        "gone.flac,,1,tarin",
        "in/a.flac,s1,1,test,5,9",
        "in/a.flac,s2,1,,1,0.5,0 0 640 480",
        "b.flac,s3,0,val,,,,7-8",
        "b.flac,s4,0,val,,,,,surplus",
    ]
    message = error_for(corpus, "\n".join(rows))
    for expected in (
        "row 2: label is 'maybe'",
        "row 4: there is no file",
        "row 4: speaker is empty",
        "row 4: split is 'tarin'",
        "row 5: start (5 s) is past the end",
        "speaker 's1' is in train (clips.csv row 2) and test (clips.csv row 5)",
        "row 6: end (0.5 s)",
        "row 6: region",
        "row 6: split is empty",
        "row 7: the id 'b.flac'",
        "row 7: a segment",
        "row 8: 'surplus'",
    ):
        assert expected in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "path,speaker,label\n  b.flac,p01,0"),
        ("", "is empty"),
        ("Title\nfile;participant;code\nb.flac;1;1", "no speaker column (it has: file, participant, code)"),
        ("path,speaker\n", "no rows"),
        ("path,label\nb.flac,1", "no speaker column"),
        ("path,speaker,Speaker\n", "two columns"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ('speaker,transcript\na,"open\nb,swallowed\n', "row 2: a quotation mark"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(corpus, text, cause):
    assert cause in error_for(corpus, text)


def test_the_same_recording_in_two_splits_is_an_error_but_separate_turns_are_not(corpus):
    shutil.copy(corpus / "b.flac", corpus / "copy.flac")
    rows = "path,speaker,label,split,start,end\nb.flac,a,1,train,0,1\ncopy.flac,b,0,test,{},2"
    assert "same recording in two splits" in error_for(corpus, rows.format(0))
    (corpus / "clips.csv").write_text(rows.format(1))
    assert len(read_media(manifest(corpus).media)) == 2


def test_a_drawn_split_keeps_speakers_apart_whatever_their_labels(tmp_path):
    def splits(flip, seed=0):
        rows = [
            {"speaker": n // 2, "label": "" if n >= 40 else (n + flip) % 2, "transcript": "hi"}
            for n in range(42)
        ]
        return [
            row["split"]
            for row in read_rows(manifest(write_table(tmp_path / "c", rows), data__split_seed=seed).labels)
        ]

    drawn = splits(0)
    assert drawn[::2] == drawn[1::2]
    assert [drawn.count(split) for split in ("train", "val", "test", None)] == [28, 6, 6, 2]
    assert splits(1) == drawn != splits(0, seed=1)


@given(st.integers(0, 4 * 36_000))
def test_a_clock_time_is_its_seconds(tenths):
    typed = f"{tenths // 36_000}:{tenths // 600 % 60:02}:{tenths % 600 / 10:04.1f}"
    assert numbers.seconds(typed) == numbers.seconds(typed.replace(".", ",")) == tenths / 10


def test_segments_and_regions_take_decimal_commas():
    assert numbers.spans("3,0 - 6,5, 0:12\u201314") == [(3, 6.5), (12, 14)]
    assert column_values.region("0,5 0 0,5 1") == column_values.region("0.5, 0, 0.5, 1") == [0.5, 0, 0.5, 1]


def test_numbers_as_programs_write_them():
    assert (numbers.seconds("2.5E-01"), column_values.prompt("4.0"), column_values.prompt("4.10")) == (
        0.25,
        "4",
        "4.10",
    )


def test_checks_of_a_whole_corpus(tmp_path):
    check_failures({"a": "broken"}, 20, 0.05)
    with pytest.raises(UserError, match="a: broken"):
        check_failures({"a": "broken"}, 19, 0.05)
    with pytest.raises(UserError, match="all have label 1"):
        check_trainable([("train", 1), ("val", 0)], params_with().train)
    with pytest.raises(UserError, match="stop_on"):
        check_trainable([("train", 1), ("train", 0)], params_with().train)
    write_table(tmp_path / "data/sample", [{"speaker": "real", "transcript": "private"}])
    found = read_study(params_with())
    with pytest.raises(UserError, match="git tracks"):
        check_sample_folder(found.clips, found.media)


def test_bad_params_are_all_named(tmp_path):
    text = DEFAULTS.read_text()
    (tmp_path / "p.yaml").write_text(text.replace("lr: 0.0003", "lr: 1e-05"))
    assert load_params(tmp_path / "p.yaml").train.lr == 1e-5
    (tmp_path / "p.yaml").write_text(
        text.replace("epochs: 30", "epoch: 30").replace("conflict", "sum").replace("fps: 6", "fps: 0")
    )
    with pytest.raises(
        UserError, match=r"(?s)faces.fps is 0.*model.fusion is 'sum'.*train.epoch is not a known"
    ):
        load_params(tmp_path / "p.yaml")


def sound_only(path, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_audio(path, noise(2, number), "aac")


@pytest.mark.parametrize("inside", ["", "data", "data/data"])
def test_a_bah_release_and_its_private_set(tmp_path, inside):
    bah_release(tmp_path / "bah" / inside, {"90001": "train", "90002": "test"}, make_video=sound_only)
    bah_release(tmp_path / "private", {"90003": "test"}, private=True, make_video=sound_only)
    tables = manifest(tmp_path / "bah", data__unlabelled=str(tmp_path / "private"))
    negative, positive, *_, private = read_rows(tables.labels)
    assert (negative["label"], negative["certainty"], negative["segments"]) == (0, None, [])
    assert positive == {
        "clip_id": bah_id("90001", 2),
        "speaker": "90001",
        "label": 1,
        "split": "train",
        "certainty": 2.5,
        "prompt": "2",
        "segments": [{"start": 0.2, "end": 0.6}, {"start": 0.8, "end": 1}],
        "speaker_group": "90001",
        "Gender": "Female",
        "Is student": "yes",
    }
    assert (private["label"], private["split"]) == (None, None)
    for words in read_transcripts(tables.supplied_transcripts)[1::2]:
        assert words.text == 'I like "kites", but, um, maybe not.'
        assert words.chunks[-1]["end"] == pytest.approx(2, abs=0.1)
    assert {row["label"] for row in read_rows(manifest(tmp_path / "private").labels)} == {None}


def test_whispers_restarted_clock_is_unwound_and_python_tags_are_refused(tmp_path):
    root = bah_release(tmp_path / "bah", {"90001": "train"}, make_video=sound_only)
    write_audio(root / bah_id("90001", 1), noise(40), "aac")
    chunks = ", ".join(
        f"{{text: a, timestamp: !!python/tuple {times}}}" for times in ([0, 20], [21, 28], [0.5, 4], [5, 9])
    )
    (root / "video_annotation_transcript.yaml").write_text(
        f"{bah_id('90001', 1)}:\n  transcript: {{chunks: [{chunks}]}}\n"
    )
    found = read_transcripts(manifest(root).supplied_transcripts)[0].chunks
    assert [(each["start"], each["end"]) for each in found] == [(0, 20), (21, 28), (28.5, 32), (33, 37)]
    (root / "meta_data.yml").write_text("a: !!python/object/apply:os.getcwd []")
    assert "meta_data.yml cannot be read" in error_for(root)
