"""Transcripts and coders' files, against a second parser or values worked out by hand."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import docx
import pytest
from pympi.Praat import TextGrid

from cfnet.base.errors import UserError
from cfnet.formats.elan import read_eaf
from cfnet.formats.praat import read_textgrid, write_textgrid
from cfnet.formats.tiers import Mark, Tier, TieredFile
from cfnet.formats.transcripts.reading import read_cues

from .interviews import write_marks


@pytest.fixture
def files(real):
    return real / "interviews"


def cues_in(path, *more):
    return [tuple(vars(cue).values()) for cue in read_cues(Path(path), *more)]


def read(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return cues_in(name)


def document(*paragraphs):
    made = docx.Document()
    for each in paragraphs:
        made.add_paragraph(each)
    made.save("made.docx")
    return cues_in("made.docx")


def test_teams_captions(files):
    assert cues_in(files / "transcripts/teams.vtt") == [
        (3.21, 6.05, "Interviewer, A.", "Would you like to stop smoking this year?"),
        (6.4, 10.12, "P01 (Guest)", "Um, I mean, I know I should & all,"),
        (9.3, 9.7, "Interviewer, A.", "Mm-hmm."),
        (10.12, 13.88, "P01 (Guest)", "but it's the one break that I get."),
        (14.0, 14.3, None, "OK."),
    ]


def test_an_old_teams_document_does_not_pad_its_milliseconds(files):
    cues = cues_in(files / "transcripts/teams-old.docx")
    assert [cue[0] for cue in cues] == [0, 2.09, 3.52, 5.3, 7.08, 8.81, 10.69]
    assert cues[1] == (2.09, 4.48, "John Doe", "Hi, I'm John Doe, no relation, Ha! COO.")


def test_zooms_captions_against_a_plain_reading(files):
    expected = []
    for block in (files / "transcripts/zoom.vtt").read_text().strip().split("\n\n")[1:]:
        _, times, line = block.split("\n")
        spans = [
            int(h) * 3600 + int(m) * 60 + float(s) for h, m, s in re.findall(r"(\d+):(\d+):([\d.]+)", times)
        ]
        named = re.match(r"(Host \(she\|he\)|P \d\d): (.*)", line)
        expected.append((*map(pytest.approx, spans), *(named.groups() if named else (None, line))))
    assert len(expected) == 300
    assert cues_in(files / "transcripts/zoom.vtt") == expected


def test_rttm_and_stm(files):
    assert cues_in(files / "audio/call.rttm")[:2] == [
        (6.69, 7.12, "speaker90", ""),
        (7.55, 8.35, "speaker91", ""),
    ]
    said = cues_in(files / "audio/call.stm")
    assert (len(said), said[3]) == (13, (8.916, 9.798, "Diane", "I didn't know you were there."))
    lines = [line.split() for line in (files / "audio/meetings.rttm").read_text().splitlines()]
    for name in ("trn03", "trn06", "trn08"):
        own = [(float(each[3]), each[7]) for each in lines if each[1] == name]
        assert [(cue[0], cue[2]) for cue in cues_in(files / "audio/meetings.rttm", name)] == own != []
    with pytest.raises(UserError, match=r"covers the recordings trn00, .* none is named other"):
        cues_in(files / "audio/meetings.rttm", "other")


@pytest.mark.parametrize("name", [f"0{n}_{who}" for n in "123" for who in ("doctor", "patient")])
def test_consultations_against_pympi(files, name):
    path = files / f"transcripts/consultation{name}.TextGrid"
    (tier,) = TextGrid(str(path)).get_tiers()
    expected = [
        (start, end, tier.name, re.findall(r"\w+", re.sub("<.*?>", " ", text)))
        for start, end, text in tier.get_intervals()
        if text.strip()
    ]
    assert [(*cue[:3], re.findall(r"\w+", cue[3])) for cue in cues_in(path)] == expected


def test_praats_forms_hold_the_same(files):
    short, *long = (
        read_textgrid(files / f"praat/mary{end}.TextGrid")
        for end in ("", "_longfile", "_longfile_with_negative_zero")
    )
    assert short == long[0] == long[1]
    assert [tier.name for tier in short.tiers] == ["phone", "word"]  # and not the points of pitch
    assert [cue[2:] for cue in cues_in(files / "praat/mary.TextGrid")] == [
        ("word", word) for word in ("mary", "rolled", "the", "barrel")
    ]
    assert "ə" in [mark.text for mark in long[0].tiers[0].marks]
    same = read_textgrid(files / "praat/all_tiers_have_the_same_name.TextGrid").tiers
    assert len(same) > len({tier.name for tier in same}) == 1
    broken = read_textgrid(files / "praat/bobby_words_with_newlines_longfile_elan.TextGrid").tiers[0]
    assert [mark.text for mark in broken.marks][:2] == ['"""BOBBY""" Noun', "RIPPED Verb"]


def test_a_textgrid_keeps_quotes_and_reads_exponents():
    made = TieredFile([Tier("A/H", [Mark(0.00005, 2.5, 'say "é"')])])
    write_textgrid(path := Path("a.TextGrid"), made, 3)
    path.write_text(path.read_text().replace("0.000050", "5e-05"))
    assert "5e-05" in path.read_text()
    assert read_textgrid(path) == made


@pytest.mark.parametrize("name", ["vocabulary.eaf", "empty-tier.eaf", "all-tier-kinds.eaf.gz"])
def test_elan_against_its_xml(files, name):
    content = (files / "elan" / name).read_bytes()
    Path("a.eaf").write_bytes(gzip.decompress(content) if name.endswith("gz") else content)
    root, tiers = ElementTree.parse("a.eaf"), {tier.name: tier for tier in read_eaf(Path("a.eaf")).tiers}
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    assert len(tiers) == len(list(root.iter("TIER")))
    for element in root.iter("TIER"):
        tier = tiers[element.get("TIER_ID")]
        assert (tier.participant, tier.annotator) == (element.get("PARTICIPANT"), element.get("ANNOTATOR"))
        values = [" ".join((each.text or "").split()) for each in element.iter("ANNOTATION_VALUE")]
        assert Counter(mark.text for mark in tier.marks) == Counter(values)
        spans = {mark[:2] for mark in tier.marks}
        for each in element.iter("ALIGNABLE_ANNOTATION"):
            times = [slots[each.get(f"TIME_SLOT_REF{n}")] for n in "12"]
            assert None in times or tuple(int(time) / 1000 for time in times) in spans
        if tier.parent:
            within = tiers[tier.parent].marks
            assert all(
                any(a - 1e-6 <= start <= end <= b + 1e-6 for a, b, _ in within) for start, end in spans
            )


def test_only_speech_tiers_are_speakers(files):
    assert {cue[2] for cue in cues_in(files / "elan/vocabulary.eaf")} == {"P001"}
    write_marks("a.eaf", {"lex@CHI": [(0, 2, "no")], "gesture": [(0.5, 1, "nod")], "MOT": [(2, 3, "why")]})
    assert cues_in("a.eaf") == [(0, 2, "CHI", "no"), (2, 3, "MOT", "why")]


def test_elan_with_an_origin_a_bare_licence_and_no_schema():
    text = write_marks("a.eaf", {"A": [(1, 2, "hi")]}).read_text()
    text = re.sub(r' xsi:noNamespaceSchemaLocation="[^"]*"', "", text)
    media = '<MEDIA_DESCRIPTOR MEDIA_URL="file:///{}" MIME_TYPE="x" TIME_ORIGIN="{}"/>'
    linked = media.format("b.wav", 500) + media.format("c.mp4", 9000)
    Path("a.eaf").write_text(re.sub(r"(<HEADER[^>]*>)", rf"<LICENSE>ours</LICENSE>\1{linked}", text))
    assert [cues_in("a.eaf", each)[0][:2] for each in (None, "c")] == [(1.5, 2.5), (10, 11)]


def test_subtitles_without_numbers_and_with_empty_cues():
    text = (
        "00:00:01,000 --> 00:00:02,5\n[SPEAKER_00]: Why?\n\n2\n00:00:03,000 --> 00:00:04,000\n\n"
        "00:00:05,000 --> 00:00:06,000\n[SPEAKER_01]: <i>Well</i>, at 10:30\n"
        "4\n00:00:06,000 --> 00:00:07,000\nthe thing is: no"
    )
    assert read("a.srt", text) == [
        (1, 2.5, "SPEAKER_00", "Why?"),
        (5, 6, "SPEAKER_01", "Well, at 10:30"),
        (6, 7, "SPEAKER_01", "the thing is: no"),
    ]


def test_noscribes_captions():
    text = (
        "WEBVTT interview\n\nNOTE\nmedia: a.wav\n\n1\n00:01.000 --> 00:02.000\n<v S00>Why?\n\n"
        "2\n00:02.000 --> 00:04.000\n<v >(..)\n\n3\n00:04.000 --> 00:05.000\n<v S01>Note: no.\n"
    )
    assert read("a.vtt", text) == [(1, 2, "S00", "Why?"), (4, 5, "S01", "Note: no.")]


def test_whisperx_parts_a_segment_where_the_speaker_changes():
    words = [
        {"word": "Ready?", "start": 1, "end": 1.5, "speaker": "A"},
        {"word": "In", "start": 2, "end": 2.2, "speaker": "B"},
        {"word": "2030."},
    ]
    segments = [
        {"start": 1, "end": 3, "text": " Ready? In 2030.", "words": words},
        {"start": 4, "end": 5, "text": " So"},
    ]
    assert read("a.json", json.dumps({"segments": segments})) == [
        (1, 1.5, "A", "Ready?"),
        (2, 2.2, "B", "In 2030."),
        (4, 5, None, "So"),
    ]


def test_tables_of_turns():
    daic = "start_time\tstop_time\tspeaker\tvalue\n1.5\t2\tEllie\thow are you\n2.5\t4\tP\tum <sigh> ok\n"
    assert read("a.csv", daic) == [(1.5, 2, "Ellie", "how are you"), (2.5, 4, "P", "um ok")]
    assert read("b.csv", "Time;Name;Text\n0:07;I;Why?\n") == [(7, None, "I", "Why?")]


TYPED = [(None, None, "I", "Why now?"), (None, None, "P", "Um, well. The thing is: I, I tried.")] * 2


def test_a_typed_transcript_keeps_fillers_and_drops_its_header():
    lines = [
        "Interview 7",
        "Date: 3 May",
        *["I: Why now?", "P:\tUm, well. [laughs]", "The thing is: I, I tried."] * 2,
    ]
    assert read("a.txt", "\n".join(lines)) == document(*lines) == TYPED


def test_meets_summary_and_footer_are_not_speech():
    head = ["Notes", "Summary: they spoke", "Attendees: a@example.org", "I: led it", "Transcript"]
    turns = ["I: Why now?", "P: Um, well. The thing is: I, I tried."]
    assert (
        read("a.txt", "\n".join([*head, "00:00:00", *turns, "00:05:00", *turns, "Ended after 00:06:00"]))
        == TYPED
    )


def test_todays_teams_document():
    top = [
        "Talk-20260105_100000-Meeting Recording",
        "5 January 2026, 10:00",
        "3m 2s",
        "Kim Lee a démarré la transcription",
    ]
    turns = ["\nKim Lee   0:03\nWhy now?\nTell me.", "\nP01 (Guest)   1:02:05\nAt about 10:30\nI gave up."]
    assert document(*top, *turns, "Kim Lee a arrêté la transcription") == [
        (3, None, "Kim Lee", "Why now? Tell me."),
        (3725, None, "P01 (Guest)", "At about 10:30 I gave up."),
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "10:01:23 From Kim to Everyone:\n\thello", "a meeting's chat"),
        ("a.txt", "00:01:23\tKim:\thello", "a meeting's chat"),
        ("a.txt", "[Kim Lee] 10:01:23\nhello", "time of day"),
        ("a.txt", "Just some prose.", "does not say who speaks"),
        ("a.vtt", "WEBVTT\n\n1\n00:00:0x.000 --> 00:00:02.000\nA: hi", "line 4"),
        ("a.vtt", "WEBVTT\n\n00:00:03.000 --> 00:00:02.000\nA: hi", "ends before"),
        ("a.vtt", "WEBVTT\n", "holds no speech"),
        ("a.json", '{"text": "hi"}', "lacks 'segments'"),
        ("a.rttm", "SPEAKER a 1 2", "line 1 has 4 fields"),
        ("a.csv", "start,end,speaker\nsoon,2,A", "row 2: start is 'soon'"),
        ("a.csv", "age,sex\n1,2", "no table of turns"),
        ("a.eaf", "<ANNOTATION_DOCUMENT", "not a whole ELAN file"),
        ("a.TextGrid", "hello", "not a whole TextGrid"),
        ("a.docx", "hello", "not a Word document"),
        ("a.pdf", "hello", "no kind of transcript"),
    ],
)
def test_what_is_no_transcript_is_refused_with_its_cause(name, text, cause):
    with pytest.raises(UserError, match=f"{name}.*{cause}"):
        read(name, text)
