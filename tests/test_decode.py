from fractions import Fraction

import av
import numpy as np
import pytest

from cfnet.media import probe as probing
from cfnet.media.decode import SAMPLE_RATE, Decoder
from cfnet.media.loudness import HOP_SECONDS, cut_at_pauses, envelope, sounding
from cfnet.media.probe import probe

from .recordings import frames_of, noise, scene, sound_of, write_audio, write_video

WHITE = np.full((16, 16, 3), 255, np.uint8)


def moving(count):
    return [scene((WHITE, n % 100, n // 100 * 16), size=(64, 128)) for n in range(count)]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotated_video_comes_out_upright(tmp_path, degrees):
    upright = moving(1)[0]
    # The metadata says how far to turn the stored frame counter-clockwise.
    write_video(tmp_path / "a.mp4", [np.rot90(upright, -degrees // 90)] * 3, rotation=degrees)
    assert np.abs(frames_of(tmp_path / "a.mp4")[0].astype(int) - upright).mean() < 3


def test_non_square_pixels_are_stretched(tmp_path):
    write_video(tmp_path / "a.mp4", moving(3), aspect=Fraction(3, 2))
    assert frames_of(tmp_path / "a.mp4")[0].shape == (64, 192, 3)


def test_a_variable_frame_rate_is_sampled_by_timestamp(tmp_path):
    times = [0, 0.01, 0.02, 0.5, 0.51, 1.7, 2.0]
    write_video(tmp_path / "a.webm", moving(7), codec="libvpx", times=times)
    assert [time for time, _ in Decoder(tmp_path / "a.webm").frames(0, 3, 0.25)] == [0, 0.5, 1.7, 2.0]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mkv", "libx264"),
        ("a.ts", "libx264"),
        ("a.mpg", "mpeg2video"),
        ("a.avi", "mpeg4"),
    ],
)
def test_a_span_gives_what_reading_through_gives(tmp_path, name, codec):
    sweep = 0.5 * np.sin(np.linspace(0, 60, 10 * SAMPLE_RATE) ** 2)
    decoder = Decoder(write_video(tmp_path / name, moving(250), 25, sweep, codec))
    whole, (first, sound) = dict(decoder.frames(0, 11, 0.2)), decoder.samples(0, 11)
    for start in (1.0, 4.2, 8.0):
        span = dict(decoder.frames(start, start + 1, 0.2))
        assert list(span) == pytest.approx([time for time in whole if start <= time + 1e-3 < start + 1])
        assert all(
            np.array_equal(image, whole[min(whole, key=lambda t: abs(t - time))])
            for time, image in span.items()
        )
        at, samples = decoder.samples(start, start + 1)
        assert (at, len(samples)) == (start, SAMPLE_RATE)
        assert np.corrcoef(samples, sound[round((start - first) * SAMPLE_RATE) :][:SAMPLE_RATE])[0, 1] > 0.9
    assert not decoder.damaged


def test_a_file_cut_short_is_used_and_flagged(tmp_path):
    path = write_video(
        tmp_path / "a.mkv", list(np.random.default_rng(0).integers(0, 255, (96, 64, 64, 3), np.uint8))
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "cut short" in probe(path).warning
    assert 20 < len(frames_of(path)) < 70


def test_limits_are_refused(tmp_path, monkeypatch):
    assert "4 hours" in probe(write_video(tmp_path / "a.mkv", moving(2), times=[0, 5 * 3600])).refusal
    monkeypatch.setattr(probing, "MAX_PIXELS", 1000)
    assert "8K" in probe(write_video(tmp_path / "b.mp4", moving(2))).refusal


def test_an_unchanged_file_is_not_hashed_again(tmp_path, monkeypatch):
    path = write_audio(tmp_path / "a.flac", noise(1))
    first = probe(path)
    monkeypatch.setattr(probing, "file_digest", lambda _: "hashed again")
    assert probe(path) == first
    assert probe(write_audio(path, noise(2))).digest == "hashed again"


def test_pauses_are_found_and_a_steady_noise_is_not_sound(tmp_path):
    loud = np.concatenate([noise(8), noise(1) / 100, noise(4)])
    power = envelope(Decoder(write_audio(tmp_path / "a.flac", loud)), 0, 13)
    assert np.flatnonzero(~sounding(power))[[0, -1]] * HOP_SECONDS == pytest.approx([8, 9], abs=0.05)
    assert 8 < cut_at_pauses(power, 10)[0][1] * HOP_SECONDS < 9
    assert not sounding(power[:300]).any()


def test_every_awkward_file_is_read(real):
    # The 185 frames of chrome57.webm share 119 timestamps.
    counts = {
        "chrome57.webm": 119,
        "no_duration.webm": 74,
        "sample_fragmented.mp4": 30,
        "test_non_zero_start.mp4": 12,
    }
    for path in (real / "awkward").iterdir():
        recording = probe(path)
        assert 0 < recording.duration < 20, path.name
        assert recording.has_video == (path.name not in ("sample_ac3.mp4", "opus-5.1.mka"))
        if recording.has_video:
            times = [time for time, _ in Decoder(path).frames(0, recording.duration + 0.01, 1e-4)]
            assert len(times) == counts.get(path.name, len(times)) > 0, path.name
            assert times[0] == pytest.approx(1 if "edit_list" in path.name else 0, abs=0.2), path.name
        if recording.has_audio:
            assert len(sound_of(path)) > 0.4 * recording.duration * SAMPLE_RATE, path.name
    with av.open(str(real / "awkward/nasa_13013.mp4")) as container:
        default = container.streams.best("video")
        assert frames_of(real / "awkward/nasa_13013.mp4", 60)[0].shape[:2] == (default.height, default.width)
