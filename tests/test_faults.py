"""Ordinary recordings that are easy to get wrong, with real models for words."""

from contextlib import chdir
from difflib import SequenceMatcher
from pathlib import Path

import cv2
import jiwer
import numpy as np
import pytest

from cfnet.base.tables import read_rows, read_transcripts, rows_by_clip
from cfnet.base.words import bare, split_words
from cfnet.extractors.words import Words
from cfnet.media.decode import SAMPLE_RATE

from .extraction import extracted, tiny_models
from .recordings import music, noise, sound_of, write_audio

CALL, SPANISH = "interviews/audio/call.flac", "awkward/portrait-spanish.mp4"
SMALLEST = "openai/whisper-tiny"
OTHER_WORDS = (
    "I would like to quit smoking, but my friends all smoke, so I do not know what to do about that."
)


def reference(real):
    """Each word of the call, with the start and end of its turn."""
    turns = [
        line.split(maxsplit=5)[3:] for line in (real / CALL).with_suffix(".stm").read_text().splitlines()
    ]
    return [(word, float(start), float(end)) for start, end, text in turns for word in text.split()]


def typed_call(real):
    return " ".join(word for word, *_ in reference(real))


def share_in_their_turn(words, real):
    truth, inside = reference(real), 0
    matcher = SequenceMatcher(None, [bare(each[0]) for each in truth], [bare(each["text"]) for each in words])
    for tag, low, high, first, last in matcher.get_opcodes():
        for place, word in enumerate(words[first:last] if high > low else ()):
            own = truth[low + place : low + place + 1] if tag == "equal" else truth[low:high]
            inside += own[0][1] - 0.3 <= word["start"] < word["end"] <= own[-1][2] + 0.3
    return inside / len(words)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("faults")


@pytest.fixture(autouse=True)
def _in_folder(folder, monkeypatch, _away_from_the_checkout):
    monkeypatch.chdir(folder)


def rows_of(clips, tiny, **changes):
    """Each clip's rows of the tables, in one."""
    rows = [{"clip_id": name, "speaker": name, "transcript": ""} | row for name, row in clips.items()]
    tables = extracted(rows, text__languages="en", **tiny_models(tiny) | changes)
    quality, faces, words = map(rows_by_clip, (tables.quality, tables.faces, tables.transcripts))
    return {name: quality[name] | faces.get(name, {}) | words[name] for name in clips}


@pytest.fixture(scope="module")
def found(real, tiny, folder):
    """The call gets the default Whisper. The smallest is enough for the other recordings."""
    faults, blue, red = real / "faults", "bin blue at f two now", "bin red by k seven now"
    with chdir(folder):
        clips = {
            "typed call": {"path": real / CALL, "transcript": typed_call(real)},
            "other words": {"path": real / CALL, "transcript": OTHER_WORDS},
            "spanish": {"path": real / SPANISH},
            "late": {"path": faults / "late.flac"},
            "inverted": {"path": faults / "inverted.wav"},
            "track 2": {"path": faults / "two-tracks.mp4", "audio": "track:2"},
            "music": {"path": write_audio("music.flac", music(10))},
            "noise": {"path": write_audio("noise.flac", noise(10))},
            "silence": {"path": real / "awkward/silent-black-10s.mp4"},
            "two-tracks": {"path": faults / "two-tracks.mp4", "transcript": red},
            "joined": {"path": faults / "joined.mp3", "transcript": f"{blue} {red}"},
            "speaker view": {"path": faults / "speaker-view.mp4", "transcript": f"{red} {blue}"},
            "mirrored": {"path": faults / "mirrored.mp4", "transcript": blue},
            "blue": {"path": real / "talking/bbaf2n.mpg", "transcript": blue},
        }
        return rows_of({"call": {"path": real / CALL}}, tiny) | rows_of(
            clips, tiny, transcribe__model=SMALLEST
        )


def test_a_real_call_is_transcribed_and_nothing_is_invented(found, real):
    truth, heard = (" ".join(map(bare, text.split())) for text in (typed_call(real), found["call"]["text"]))
    errors = jiwer.process_words(truth, heard)
    assert errors.wer < 0.15
    assert errors.insertions <= 3
    assert (found["call"]["language"], found["call"]["problem"]) == ("en", None)


@pytest.mark.parametrize("name", ["call", "typed call"])
def test_words_lie_in_their_turns(found, real, name):
    assert [word["text"] for word in found[name]["words"]] == split_words(found[name]["text"])
    assert share_in_their_turn(found[name]["words"], real) >= 0.9


def test_without_an_aligner_whispers_own_times_serve(found, real, tiny):
    heard = rows_of({"call": {"path": real / CALL}}, tiny, transcribe__aligners={})
    texts = {"typed": typed_call(real), "other": OTHER_WORDS}
    clips = {name: {"path": real / CALL, "transcript": text} for name, text in texts.items()}
    typed = rows_of(clips, tiny, transcribe__aligners={}, transcribe__model=SMALLEST)
    assert heard["call"]["words"] != found["call"]["words"]
    assert min(share_in_their_turn(each["words"], real) for each in (heard["call"], typed["typed"])) >= 0.9
    assert (typed["typed"]["problem"], "does not fit" in typed["other"]["problem"]) == (None, True)


def test_only_a_transcript_of_other_words_is_flagged(found):
    assert [name for name, row in found.items() if "does not fit" in (row["problem"] or "")] == [
        "other words"
    ]


def test_silence_music_and_noise_give_no_words(found):
    assert [found[name]["text"] for name in ("silence", "music", "noise")] == [""] * 3


def test_spanish_is_recognised_timed_and_left_out(found):
    spanish = found["spanish"]
    assert (spanish["language"], "words left out" in spanish["problem"]) == ("es", True)
    assert 5 < next(word["start"] for word in spanish["words"] if bare(word["text"]) == "idioma") < 6.5


def test_late_words_are_late(found):
    assert "blue" in found["late"]["text"].lower()
    assert all(25 <= word["start"] < word["end"] <= 28 for word in found["late"]["words"])


def test_inverted_channels_are_heard_at_their_real_level(found):
    assert "blue" in found["inverted"]["text"].lower()
    assert found["inverted"]["audio_level_db"] == pytest.approx(found["blue"]["audio_level_db"], abs=1)


def test_a_second_track_is_flagged_and_can_be_chosen(found):
    assert "several audio tracks" in found["two-tracks"]["problem"]
    assert ("blue" in found["track 2"]["text"].lower(), found["track 2"]["problem"]) == (True, None)


def test_a_joined_mp3_is_whole(found):
    assert (round(found["joined"]["duration"]), found["joined"]["problem"]) == (6, None)
    assert found["joined"]["words"][-1]["start"] > 4.5


def crops_of(row):
    frames = read_rows(Path("data/cache", row["crops"]))
    return {
        each["time"]: cv2.imdecode(np.frombuffer(each["image"], np.uint8), 1)
        for each in frames
        if each["found"]
    }


def test_speaker_view_gives_one_persons_crops_and_a_flag(found):
    assert "several faces" in found["speaker view"]["problem"]
    sides = [time < 3 for time in crops_of(found["speaker view"])]
    assert sides in ([True] * 18, [False] * 18)


def test_a_mirrored_video_gives_the_crops_of_the_original(found):
    mirrored, original = (
        np.array(list(crops_of(found[name]).values()), float) for name in ("mirrored", "blue")
    )
    assert np.abs(mirrored - original).mean() < np.abs(mirrored[:, :, ::-1] - original).mean() / 3


def test_a_grunt_is_heard_in_its_speakers_language_and_past_30_seconds(real, tiny):
    spanish = sound_of(real / SPANISH)
    write_audio("long.flac", np.concatenate([spanish] * 3))
    rows = [{"path": "long.flac", "start": 11.4, "end": 12.4}, {"path": "long.flac", "start": 13}]
    tables = extracted([row | {"transcript": ""} for row in rows], only=[Words], **tiny_models(tiny))
    grunt, rest = read_transcripts(tables.transcripts)
    assert (grunt.language, rest.language) == ("es", "es")
    assert rest.words[-1]["end"] > 3 * len(spanish) / SAMPLE_RATE - 2
