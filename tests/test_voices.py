"""Whose voice is heard, and when somebody speaks."""

from pathlib import Path

import numpy as np
import pytest

from cfnet.base.errors import UserError
from cfnet.base.tables import EVERY_TRACK, read_media, read_rows
from cfnet.corpus import column_values
from cfnet.extractors.markers import Markers
from cfnet.extractors.words import Words
from cfnet.media.decode import SAMPLE_RATE, Decoder
from cfnet.media.excerpts import excerpts
from cfnet.media.loudness import mixed_envelope, other_voices
from cfnet.media.speech import find_speech
from cfnet.runtime import runner

from .corpora import params_with
from .extraction import extracted, quick
from .recordings import music, noise, sound_of, spoken, write_audio, write_tracks

FIRST, SECOND = spoken("01_exercise", 8), np.roll(spoken("02_sleep", 8), 4 * SAMPLE_RATE)
HISS, SILENCE = noise(8) / 100, np.zeros(8 * SAMPLE_RATE)


def speech_in(decoder, start, end):
    return find_speech(decoder, start, end, mixed_envelope(decoder, start, end))


@pytest.mark.parametrize(("right", "level"), [(-1, 1), (-0.6, 0.8), (1, 1), (0, 0.5)])
def test_channels_never_cancel(right, level):
    mixed = sound_of(write_tracks(Path("a.flac"), [FIRST, right * FIRST]))
    np.testing.assert_allclose(mixed, level * FIRST, atol=1e-4)


def test_every_track_is_their_mean():
    decoder = Decoder(write_tracks(Path("a.mka"), FIRST, [SECOND, SECOND]), EVERY_TRACK)
    first, mixed = decoder.samples(1, 7)
    assert first == 1
    np.testing.assert_allclose(mixed, (FIRST + SECOND)[SAMPLE_RATE : 7 * SAMPLE_RATE] / 2, atol=1e-4)


@pytest.mark.parametrize(
    ("tracks", "flag"),
    [
        ([[FIRST, SECOND]], "different channels"),
        ([[FIRST + SECOND / 4 + HISS, SECOND + FIRST / 4 - HISS]], "different channels"),
        ([[FIRST, SECOND / 20]], "different channels"),
        ([FIRST, SECOND], "several audio tracks"),
        ([SILENCE, SECOND], "several audio tracks"),
        ([FIRST + SECOND, SECOND], "several audio tracks"),
        ([[FIRST, np.roll(FIRST, 40) / 3 + HISS]], None),
        ([[FIRST + SECOND, -FIRST - SECOND]], None),
        ([[FIRST, HISS]], None),
        ([FIRST, FIRST / 2, SILENCE], None),
    ],
)
def test_tracks_and_channels_are_flagged_only_if_they_differ(tracks, flag):
    said = other_voices(write_tracks(Path("a.mka"), *tracks), None, 0, 8)
    assert (said and said.partition(":")[0]) == flag


@pytest.mark.parametrize(
    ("cell", "voice"),
    [
        ("track:2", (None, 2, None)),
        ("Channel 1", (None, None, 1)),
        ("track: 2; channel=1", (None, 2, 1)),
        ("my soundtrack 2.wav channel:2", ("my soundtrack 2.wav", None, 2)),
        ("track 2.wav", ("track 2.wav", None, None)),
    ],
)
def test_the_audio_column_is_read_as_people_type_it(cell, voice):
    assert column_values.voice(cell) == voice


def test_the_audio_column_chooses_the_voice(tiny):
    write_tracks(Path("both.mka"), SECOND, [FIRST, SECOND])
    write_audio("own é.flac", FIRST)
    choices = {"": SECOND, "track:1": SECOND, "track:2 channel:1": FIRST, "own é.flac": FIRST}
    rows = [{"clip_id": f"as {each}", "path": "both.mka", "audio": each} for each in choices]
    tables = extracted(rows, **quick(tiny))
    clips = read_media(tables.media)
    for clip, sound in zip(clips, choices.values(), strict=True):
        np.testing.assert_allclose(Decoder.of_voice(clip).samples(0, 8)[1], sound, atol=1e-3)
    assert len({clip.digest for clip in clips}) == 4
    assert ["audio column" in (row["problem"] or "") for row in read_rows(tables.quality)] == [1, 0, 0, 0]
    assert (
        len({tuple(row["embedding"]) for row in read_rows(tables.features("audio")) if row["time"] == 0}) > 1
    )


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("track:2", "the last in a.flac is track:1"),
        ("channel:3", "the last in a.flac is channel:2"),
        ("track:0", "count from 1"),
        ("good", "names no file 'good'"),
        ("clips.csv", "clips.csv, which"),
    ],
)
def test_a_voice_that_is_not_there_is_refused(cell, cause):
    write_tracks(Path("a.flac"), [FIRST, SECOND])
    with pytest.raises(UserError, match=f"row 2: audio .*{cause}"):
        extracted([{"path": "a.flac", "audio": cell}], only=[])


@pytest.mark.parametrize(
    "sound", [SILENCE, noise(8), noise(8) * (np.arange(128_000) % 9000 < 4000), music(8)]
)
def test_silence_noise_and_music_are_no_speech(sound):
    assert speech_in(Decoder(write_audio(Path("a.flac"), sound)), 0, 8) == []


def test_a_clatter_does_not_end_a_pause_and_a_faint_voice_is_heard(tiny):
    talk = spoken("01_exercise")
    sound = np.concatenate([talk, SILENCE[:16_000], noise(1), SILENCE[:16_000], talk])
    rows = [{"path": write_audio(f"{n}.wav", sound / n, "pcm_f32le")} for n in (1, 300)]
    for row in read_rows(extracted(rows, only=[Words, Markers], **quick(tiny)).markers):
        assert row["longest_pause"] == pytest.approx(3.4, abs=0.25)


def test_excerpts_hold_all_the_speech_in_30_s_at_most_and_know_its_times():
    sound = np.concatenate([spoken("01_exercise", 3.5 + n % 4) for n in range(16)])
    decoder, seconds = Decoder(write_audio(Path("a.flac"), sound)), len(sound) / SAMPLE_RATE
    speech = speech_in(decoder, 2, seconds)
    found = list(excerpts(decoder, (2, seconds), speech, lambda start: True))
    assert len(found) in (2, 3)
    assert [stretch for each in found for stretch in each.speech] == speech
    for each in found:
        assert len(each.samples) <= 30 * SAMPLE_RATE + 100
        places = np.arange(1000, len(each.samples) - 1000, 997)
        sources = np.round(each.clock(places / SAMPLE_RATE) * SAMPLE_RATE).astype(int)
        assert np.corrcoef(each.samples[places], sound[sources])[0, 1] > 0.99


def test_a_replaced_recording_is_never_stored_under_the_old_digest(tiny, monkeypatch):
    tables = extracted([{"path": write_audio("a.flac", FIRST)}], only=[Words], **quick(tiny))
    markers, original = Markers(params_with()), Path("a.flac").read_bytes()
    (job,) = markers.jobs(tables)
    write_audio("a.flac", SECOND)
    with pytest.raises(UserError, match=r"a\.flac has changed since the manifest"):
        runner.extract(Markers, params_with(), tables)

    def replaced_midway(shard, findings):
        write_audio("a.flac", SECOND)
        yield {"level_db": 0}

    Path("a.flac").write_bytes(original)
    monkeypatch.setattr(markers, "prepare", replaced_midway)
    with pytest.raises(UserError, match="has changed"):
        runner.run_jobs(markers, [job], "markers")
    assert not job.entry.exists()
    Path("a.flac").write_bytes(original)  # the same bytes, with a new date
    runner.extract(Markers, params_with(), tables)
    assert read_rows(job.entry)[0]["stretches"][0]["start"] < 1
