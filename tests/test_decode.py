import gc
from fractions import Fraction

import av
import numpy as np
import pytest

from cfnet.media import probe as probing
from cfnet.media.decode import SAMPLE_RATE, Decoder
from cfnet.media.probe import probe
from cfnet.runtime import digests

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
    monkeypatch.setattr(digests, "file_digest", lambda _: "hashed again")
    assert probe(path) == first
    assert probe(write_audio(path, noise(2))).digest == "hashed again"


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("flip", ["hflip", "vflip"])
def test_mirrored_video_comes_out_as_ffmpeg_shows_it(tmp_path, degrees, flip):
    stored = moving(1)[0]
    write_video(tmp_path / "a.mp4", [stored] * 3, rotation=degrees, flips={flip: True})
    shown = np.flip(np.rot90(stored, degrees // 90), 1 if flip == "hflip" else 0)
    assert np.abs(frames_of(tmp_path / "a.mp4")[0].astype(int) - shown).mean() < 1


def pq(nits):
    light = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * light) / (1 + 2392 / 128 * light)) ** (2523 / 32)


def hlg(nits):
    luminance = np.maximum(nits @ [0.2627, 0.678, 0.0593] / 1000, 1e-9)[..., None]
    light = nits / 1000 * luminance ** (-0.2 / 1.2)
    upper = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
    return np.where(light <= 1 / 12, np.sqrt(3 * light), upper)


def write_tagged(path, frame, **tags):
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", 25, {"crf": "1"})
        codec = video.codec_context
        codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, frame.format.name
        for name, value in tags.items():
            setattr(codec, name, value)
            setattr(frame, name, value)
        container.mux([*video.encode(frame), *video.encode(None)])
    return path


@pytest.mark.parametrize(("transfer", "curve"), [(16, pq), (18, hlg)])
def test_hdr_gives_the_ordinary_picture_and_keeps_its_highlights(tmp_path, transfer, curve):
    colours = np.array([[200, 150, 120], [110, 70, 50], [30, 90, 160], [128] * 3, [255] * 3, [255] * 3])
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = 203 * (colours / 255) ** 2.4 @ to_bt2020.T * np.array([1, 1, 1, 1, 1, 3])[:, None]
    signal = np.round(65535 * curve(nits)).astype(np.uint16)[None].repeat(16, 0).repeat(16, 1)
    frame = av.VideoFrame.from_ndarray(signal, format="rgb48le").reformat(
        format="yuv420p10le", dst_colorspace=9
    )
    path = write_tagged(tmp_path / "a.mp4", frame, color_trc=transfer, color_primaries=9, colorspace=9)
    shown = frames_of(path)[0][8, 8::16].astype(int)
    assert np.abs(shown[:4] - colours[:4]).max() <= 4
    assert 225 < shown[4, 1] < shown[5, 1] - 10


@pytest.mark.parametrize("matrix", [3, 8, 10, 12, 14])
def test_a_rare_colour_matrix_is_read(tmp_path, matrix):
    image = moving(1)[0]
    frame = av.VideoFrame.from_ndarray(image, format="rgb24").reformat(format="yuv420p")
    decoder = Decoder(write_tagged(tmp_path / "a.mp4", frame, colorspace=matrix))
    assert np.abs(next(decoder.frames_and_glimpses(0, 1, 1))[1].astype(int) - image).mean() < 3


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
        assert frames_of(real / "awkward/nasa_13013.mp4", 60)[0].shape[:2] == (
            default.codec_context.height,
            default.codec_context.width,
        )


def test_frames_are_freed_without_a_collection_of_cycles(tmp_path):
    path = write_video(tmp_path / "a.mp4", moving(30), rotation=90)
    gc.collect()
    gc.disable()
    try:
        assert len(list(Decoder(path).frames_and_glimpses(0, 9, 0.2))) > 3
        assert sum(type(each) is av.VideoFrame for each in gc.get_objects()) == 0
    finally:
        gc.enable()


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    with av.open(str(tmp_path / "a.wav"), "w") as container:
        container.metadata["comment"] = "Rene's answer"
        audio = container.add_stream("pcm_s16le", SAMPLE_RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.ones((1, SAMPLE_RATE), np.int16), layout="mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux([*audio.encode(frame), *audio.encode(None)])
    saved = (tmp_path / "a.wav").read_bytes()
    assert b"Rene" in saved
    (tmp_path / "a.wav").write_bytes(saved.replace(b"Rene", "René".encode("cp1252")))
    assert probe(tmp_path / "a.wav").duration == pytest.approx(1)
