"""From interviews.csv to clips: turns, who the participant is, and codes."""

from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfnet.app.scanning import scan
from cfnet.base.errors import UserError
from cfnet.base.spans import joined, shared, without
from cfnet.corpus.interviews.turns import turns_of
from cfnet.corpus.study import read_study
from cfnet.formats.transcripts.cues import Cue

from .corpora import params_with, write_table
from .interviews import dialogue, manifest_of, write_marks, write_vtt
from .recordings import noise, write_audio

RULES = params_with().turns
SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=6)


def one(cues=None, codes=None, changes=None, **row):
    write_vtt("a.vtt", cues or dialogue(["Yes, well."] * 4))
    row = {"speaker": "p1", "turns": "a.vtt", "participant": "Sam", "codes": codes} | row
    return manifest_of([row], **changes or {})


@given(SPANS, SPANS)
def test_spans_are_as_sets_of_seconds(first, second):
    def seconds(spans):
        return {time for start, end in spans for time in range(int(start), int(end))}

    assert seconds(shared(joined(first), joined(second))) == seconds(first) & seconds(second)
    assert seconds(without(joined(first), joined(second))) == seconds(first) - seconds(second)


def test_cues_join_across_backchannels_and_a_short_turn_is_only_counted():
    write_audio(Path("a.flac"), noise(30))
    cues = [
        (0, 2, "Kim", "Would you like"),
        (2.1, 2.4, "Sam", "Mm."),
        (2.5, 4, "Kim", "to stop this year?"),
        (5, 7, "Sam", "I should,"),
        (7.2, 7.6, "Kim", "Mm-hmm."),
        (8, 10, "Sam", "but no."),
        (10.2, 10.6, "Kim", "Why?"),
        (11, 13, "Sam", "It helps."),
        (20, 22, "Sam", "I think."),
    ]
    manifest = one(cues, path="a.flac", site="north")
    assert [(clip.clip_id, clip.transcript, clip.context, clip.muted) for clip in manifest.clips] == [
        ("a.flac@5-10", "I should, but no.", "Would you like to stop this year?", [(7.2, 7.6)]),
        ("a.flac@11-13", "It helps.", "Why?", []),
        ("a.flac@20-22", "I think.", "Why?", []),
    ]
    (session,) = manifest.sessions
    assert ([turn.clip_id for turn in session.turns][:2], session.columns) == (
        [None, "a.flac@5-10"],
        {"site": "north"},
    )


@given(
    st.lists(st.tuples(st.booleans(), st.floats(0, 5), st.floats(0.1, 100), st.integers(0, 40)), max_size=12)
)
def test_turns_hold_each_of_the_participants_words_once_and_none_is_too_long(said):
    cues, time = [], 0.0
    for number, (is_theirs, gap, seconds, count) in enumerate(said):
        words = " ".join(f"w{number}x{n}" for n in range(count))
        cues.append(Cue(time + gap, time + gap + seconds, "P" if is_theirs else "I", words))
        time += gap + seconds
    turns = turns_of(cues, {"P"}, RULES)
    theirs = [word for cue in cues if cue.speaker == "P" for word in cue.text.split()]
    assert [word for turn in turns for word in turn.text.split()] == theirs
    assert all(turn.end - turn.start <= RULES.max_seconds for turn in turns)
    assert all(before.end <= after.start for before, after in pairwise(turns))
    assert not set(theirs) & {word for turn in turns for word in turn.context.split()}


def test_a_long_turn_is_cut_at_its_pause():
    cues = [Cue(start, start + 9.9, "P", "so") for start in (0, 10, 22, 32, 42)]
    assert [(turn.start, turn.end) for turn in turns_of(cues, {"P"}, RULES)] == [(0, 19.9), (22, 51.9)]


def test_a_transcript_alone_needs_no_times_and_starts_alone_are_given_ends():
    Path("a.txt").write_text(
        "I: Do you want to?\nP: No.\nI: Okay.\nP: Not really.\nI: And why not?\nP: Habit."
    )
    Path("b.csv").write_text("start,speaker,text\n0,I,Why?\n2,I,Tell me\n2,P,Well no\n6,I,Thanks")
    clips = manifest_of(
        [{"speaker": name[0], "turns": name, "participant": "p"} for name in ("a.txt", "b.csv")]
    ).clips
    assert [(clip.transcript, clip.context, clip.start, clip.end) for clip in clips] == [
        ("No. Not really.", "Do you want to?", None, None),
        ("Habit.", "And why not?", None, None),
        ("Well no", "Why? Tell me", 4, 6),
    ]


@pytest.mark.parametrize("typed", ["sam", " SAM ", "@0:05", "'@0:15", "@9.5", "Sam; Sam"])
def test_the_participant_by_name_or_time(typed):
    assert [clip.start for clip in one(participant=typed).clips] == [4, 14, 24, 34]


def test_a_name_that_recurs_for_other_people_is_the_interviewers():
    for name in ("Ann", "Bob"):
        write_vtt(f"{name}.vtt", dialogue([f"I am {name}."], name))
    write_vtt("again.vtt", dialogue(["Me again."], "Ann"))
    rows = [
        {"speaker": key, "turns": f"{name}.vtt"} for key, name in (("1", "Ann"), ("1", "again"), ("2", "Bob"))
    ]
    assert [clip.transcript for clip in manifest_of(rows).clips] == ["I am Ann.", "Me again.", "I am Bob."]
    with pytest.raises(UserError, match="not known who") as error:
        manifest_of(rows[:2])
    assert 'Ann: talks for 0:05, listen at @0:06, begins "I am Ann."' in str(error.value)


def test_numbered_speakers_settle_nothing():
    write_vtt("a.vtt", [(0, 2, "SPEAKER_00", "Hi"), (3, 5, "SPEAKER_01", "Yes")])
    write_vtt("b.vtt", [(0, 2, "SPEAKER_00", "Hi"), (3, 5, "SPEAKER_02", "Yes")])
    with pytest.raises(UserError, match=r"(?s)row 2: it is not known.*row 3: it is not known"):
        manifest_of([{"speaker": name, "turns": f"{name}.vtt"} for name in "ab"])


def test_each_persons_own_file(real):
    files = "; ".join(str(each) for each in real.glob("interviews/transcripts/consultation01_*"))
    first, second = manifest_of([{"speaker": "1", "turns": files, "participant": "patient"}]).clips[:2]
    assert (first.transcript, first.start) == ("Hello, how are you?", 3.907)
    assert second.transcript.startswith("Oh hey, um, I've just had some")
    assert second.context.endswith("how can I help you this morning?")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"participant": "Samuel"}, r"(?s)'Samuel', who is not among.*Kim: talks for 0:10"),
        ({"participant": "@9:00"}, "when nobody speaks"),
        ({"turns": "b.vtt"}, "turns names no file 'b.vtt'"),
        ({"codes": "codes/p1_*.eaf"}, "codes names no file"),
        ({"turns": ""}, "path and turns are both empty"),
        ({"path": "gone.mp4"}, "there is no file 'gone.mp4'"),
    ],
)
def test_a_mistake_is_named_with_its_row(row, cause):
    with pytest.raises(UserError, match=r"interviews.csv row 2") as error:
        one(**row)
    assert error.match(cause)


def test_coders_give_labels_certainty_and_segments():
    write_marks(
        "codes/p1_ann.eaf", {"A/H": [(3, 6, ""), (15, 16, "yes"), (24, 24.3, "A/H"), (35, 37, "A/H")]}
    )
    write_marks("codes/p1_bob.eaf", {"AH": [(5, 7, "1"), (34, 39, "unsure")], "notes": [(14, 19, "cough")]})
    Path("codes/p1_cy.csv").write_text("Subject,Behavior,Start (s),Stop (s)\nSam,A/H,8,8.6\nSam,nod,34,39\n")
    Path("codes/p1_ann.pfsx").touch()
    manifest = one(codes="codes/p1_*")
    assert [(clip.label, clip.certainty, clip.segments) for clip in manifest.clips] == [
        (1, 3, [(4, 7), (8, 8.6)]),
        (0, pytest.approx(5 / 3), None),
        (0, 3, None),
        (None, None, None),
    ]
    assert {each.coder: each.votes for each in manifest.sessions[0].codings} == {
        "ann": [1, 1, 0, 1],
        "bob": [1, 0, 0, None],
        "cy": [1, 0, 0, 0],
    }


def test_a_coded_tier_says_what_was_covered():
    write_marks("c.eaf", {"A/H": [(5, 6, ""), (35, 36, "no")], "coded": [(0, 20, "")]})
    assert [(clip.label, clip.certainty) for clip in one(codes="c.eaf").clips] == [
        (1, None),
        (0, None),
        (None, None),
        (0, None),
    ]


def test_several_coders_in_one_file():
    tiers = {"AH_ann": [(5, 6, "")], "AH_bob": [(5, 6, ""), (15, 16, "")]}
    write_marks("c.eaf", tiers)
    with pytest.raises(UserError, match="AH_ann and AH_bob name no annotator"):
        one(codes="c.eaf")

    def labels(tiers):
        return [clip.label for clip in one(codes="c.eaf", changes={"codes__tiers": tiers}).clips]

    assert (labels("AH_{coder}"), labels("AH_ann|AH_bob")) == ([1, None, 0, 0], [1, 1, 0, 0])
    write_marks("c.eaf", tiers, {"AH_ann": "A", "AH_bob": "B"})
    assert labels("AH*") == [1, None, 0, 0]


def test_a_value_that_is_not_known_is_never_taken_for_a_no():
    write_marks("c.eaf", {"A/H": [(5, 6, "Mixed"), (15, 16, "change talk")]})
    with pytest.raises(UserError, match=r"c.eaf: A/H at 0:05 is 'Mixed'.*codes.positive"):
        one(codes="c.eaf")
    assert [clip.label for clip in one(codes="c.eaf", changes={"codes__positive": "mixed"}).clips] == [
        1,
        0,
        0,
        0,
    ]
    write_table(
        Path("t"), [{"speaker": "s", "transcript": f"no {n}", "label": n} for n in ("1", "2.0", "unsure")]
    )
    assert [clip.label for clip in read_study(params_with(data__root="t", codes__positive=[2])).clips] == [
        0,
        1,
        None,
    ]


def test_codes_of_another_recording_or_with_no_tier_are_refused():
    write_audio(Path("a.flac"), noise(40))
    write_marks("c.eaf", {"A/H": [(50, 60, "")]})
    with pytest.raises(UserError, match=r"marks up to 1:00, but a.flac ends at 0:40"):
        one(codes="c.eaf", path="a.flac")
    write_marks("c.eaf", {"gaze": [(5, 6, "")]})
    with pytest.raises(UserError, match=r"no tier that codes.tiers names \(it has: gaze\)"):
        one(codes="c.eaf")


def test_scan_pairs_a_folder_of_downloads_and_names_nobody_by_their_name(capsys):
    cloud, local = "GMT20260105-100000_Recording", Path("2026-01-06 09.00.00 Check-in")
    (local / "Audio Record").mkdir(parents=True)
    sounds = [f"{cloud}_640x360.mp4", f"{cloud}_gvo_1280x720.mp4", f"{cloud}.m4a", "p1.mp4", "p10.mp4"]
    sounds += [
        local / name
        for name in ("video1234567.mp4", "audio1234567.m4a", "Audio Record/audioBoLi21234567.m4a")
    ]
    for name in sounds:
        Path(name).touch()
    write_vtt(f"{cloud}.transcript.vtt", dialogue(["Yes"] * 2, "Ann Example"))
    Path(f"{cloud}newChat.txt").write_text("00:01:23\tKim:\thello")
    write_vtt(local / "captions.vtt", dialogue(["Yes"] * 2, "Bo Li"))
    Path("p1.txt").write_text("I: Why?\nP: So.")
    for name in ("p1_a", "p1_b", "p10_a", "p7_a"):
        write_marks(f"codes/{name}.eaf", {"A/H": []})
    Path("interviews.csv").touch()
    rows = scan(Path(), params_with())
    assert [
        [row[name] or "" for name in ("speaker", "path", "turns", "participant", "codes", "audio")]
        for row in rows
    ] == [
        ["p01", f"{local}/video1234567.mp4", f"{local}/captions.vtt", "Bo Li", "", f"{sounds[-1]}"],
        ["p02", f"{cloud}_gvo_1280x720.mp4", f"{cloud}.transcript.vtt", "Ann Example", "", ""],
        ["p1", "p1.mp4", "p1.txt", "P", "codes/p1_a.eaf; codes/p1_b.eaf", ""],
        ["p10", "p10.mp4", "", "", "codes/p10_a.eaf", ""],
    ]
    said = capsys.readouterr().err
    assert all(each in said for each in ("Kim: talks for 0:05", "meeting's chat", "p7_a.eaf holds codes"))


def test_scan_joins_each_persons_transcript(real):
    rows = scan(real / "interviews/transcripts", params_with())
    assert (rows[0]["turns"], rows[0]["participant"], rows[0]["speaker"]) == (
        "consultation01_doctor.TextGrid; consultation01_patient.TextGrid",
        "Patient",
        "consultation01",
    )
