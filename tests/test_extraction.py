import shutil

import numpy as np
import pytest
import torch
import transformers as tf

from pipeline.backbones import frozen, hub
from pipeline.backbones.audio import AudioBackbone
from pipeline.backbones.text import TextBackbone
from pipeline.backbones.visual import VisualBackbone
from pipeline.base.errors import UserError
from pipeline.base.tables import read_rows
from pipeline.features import cache
from pipeline.features.faces import require_a_face
from pipeline.features.visual import embed_visual

from .checkpoints import WIDTHS
from .corpora import talking_clip
from .extraction import extracted, features, tiny_models
from .recordings import drawn_face, noise, scene, write_audio, write_video


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One folder for the module, so that its tests share a cache and a worker."""
    return tmp_path_factory.mktemp("extraction")


@pytest.fixture(autouse=True)
def _in_folder(folder, monkeypatch, _away_from_the_checkout):
    monkeypatch.chdir(folder)


def test_spans_get_their_own_features_at_the_recordings_times(folder, tiny):
    first, second, sound = scene((drawn_face(1), 50, 50)), scene((drawn_face(2), 300, 80)), noise(4)
    write_video(folder / "both.mp4", [first] * 24 + [second] * 24, fps=12, sound=sound)
    write_audio(folder / "both.flac", sound)
    write_audio(folder / "late.flac", sound[32_000:])
    rows = [
        {"path": path, "start": start, "end": start + 2}
        for path in ("both.mp4", "both.flac")
        for start in (0, 2)
    ]
    tables = extracted([*rows, {"path": "late.flac"}], **tiny_models(tiny))
    visual, audio = features(tables, "visual"), features(tables, "audio")
    for found in (visual["both.mp4@2-4"], audio["both.flac@2-4"]):
        assert found[0] == pytest.approx(2 + np.arange(12) / 6, abs=0.07)
    assert not np.allclose(visual["both.mp4@0-2"][1].mean(0), visual["both.mp4@2-4"][1].mean(0), atol=0.01)
    np.testing.assert_allclose(audio["both.flac@2-4"][1], audio["late.flac"][1], atol=1e-5)


def test_a_long_clip_is_spread_over_the_cap_and_a_tiny_one_has_no_audio(folder, tiny):
    write_audio(folder / "long.flac", noise(60.01))
    write_audio(folder / "tiny.wav", noise(0.02), "pcm_s16le")
    tables = extracted([{"path": "long.flac"}, {"path": "tiny.wav"}], **tiny_models(tiny))
    ((times, _),) = features(tables, "audio").values()
    assert times == pytest.approx(np.arange(256) * 60.01 / 256)


def test_what_is_absent_is_recorded_and_the_clip_still_counts(folder, tiny):
    face = scene((drawn_face(1), 50, 50))
    write_video(folder / "mute.mp4", [face] * 2 + [scene()] * 4, fps=6)
    write_video(folder / "empty.mp4", [scene()] * 3, fps=6)
    rows = [{"path": "mute.mp4"}, {"path": "empty.mp4", "transcript": ""}, {"clip_id": "words"}]
    tables = extracted(rows, **tiny_models(tiny))
    mute, empty, words = read_rows(tables.quality)
    assert (mute["face_share"], mute["problem"], mute["left_out"]) == (
        1 / 3,
        "face in under half of the frames; no audio",
        False,
    )
    assert (empty["left_out"], words["left_out"], words["problem"]) == (True, False, None)
    faces = read_rows(tables.faces)
    assert [row["found"] for row in read_rows(folder / "data/cache" / faces[0]["crops"])] == [True] * 2 + [
        False
    ] * 4
    with pytest.raises(UserError, match="No face was found in any"):
        require_a_face(faces[1:])


def test_files_of_one_name_do_not_collide_and_lost_entries_are_rebuilt(folder, tiny):
    rows = [
        {"path": talking_clip(folder / f"{n}/clip.mp4", n).relative_to(folder).as_posix()} for n in (4, 8)
    ]
    tables = extracted(rows, **tiny_models(tiny))
    one, other = features(tables, "visual").values()
    assert not np.allclose(one[1], other[1])
    before = [tables.features(name).read_bytes() for name in ("visual", "audio")]
    for number, entry in enumerate((folder / "data/cache/clips").glob("*/*")):
        whole = entry.read_bytes()
        entry.write_bytes(
            whole[: len(whole) // 2]
            if "audio" not in entry.name
            else whole[:300] + bytes(number + 9) + whole[309 + number :]
        )
    extracted(rows, **tiny_models(tiny))
    assert [tables.features(name).read_bytes() for name in ("visual", "audio")] == before
    shutil.rmtree(folder / "data/cache")
    embed_visual(tables)
    assert tables.features("visual").read_bytes() == before[0]


def test_every_awkward_file_is_extracted(real, tiny):
    tables = extracted([{"path": path} for path in sorted((real / "awkward").iterdir())], **tiny_models(tiny))
    quality = {row["clip_id"].rpartition("/")[2]: row for row in read_rows(tables.quality)}
    assert not any(row["left_out"] for row in quality.values())
    assert quality["portrait-spanish.mp4"]["face_share"] == 1
    assert quality["silent-black-10s.mp4"]["face_share"] == 0
    assert quality["opus-5.1.mka"]["face_share"] is None


def test_the_cache_key_ignores_comments_but_not_code(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    for name, text in {"a": "x = 1", "b": '"""Doc."""\nx  =  1  # why', "c": "x = 2"}.items():
        (tmp_path / f"{name}.py").write_text(text)
    assert cache.code_digest(("a",)) == cache.code_digest(("b",)) != cache.code_digest(("c",))


def test_a_model_folder_is_pinned_by_content_and_checked_for_its_kind(tmp_path, tiny):
    copy = shutil.copytree(tiny / "hubert", tmp_path / "copy")
    pinned = hub.pin("audio", str(copy), "main")
    assert pinned.commit == hub.pin("audio", str(tiny / "hubert"), "main").commit
    (copy / "config.json").write_text((copy / "config.json").read_text() + "\n")
    with pytest.raises(UserError, match="has changed"):
        hub.restore(pinned)
    with pytest.raises(UserError, match="wrong kind"):
        hub.pin("text", str(copy), "main")


@pytest.mark.parametrize(("name", "plain"), [("siglip", tf.SiglipVisionModel), ("dinov2", tf.Dinov2Model)])
def test_visual_backbones_are_plain_transformers(tiny, name, plain, monkeypatch):
    crops = list(np.random.default_rng(0).integers(0, 255, (3, 64, 64, 3), np.uint8))
    inputs = tf.AutoImageProcessor.from_pretrained(tiny / name)(crops, return_tensors="pt")
    expected = plain.from_pretrained(tiny / name)(**inputs).pooler_output.detach().numpy()
    backbone = VisualBackbone(tiny / name)
    assert not any("text" in key for key in backbone.model.state_dict())
    for bf16, tolerance in ((False, 1e-5), (True, 0.1)):
        monkeypatch.setattr(frozen, "has_bf16", lambda _, bf16=bf16: bf16)
        np.testing.assert_allclose(VisualBackbone(tiny / name).embed(crops), expected, atol=tolerance)


@pytest.mark.parametrize("name", ["hubert", "wavlm"])
@pytest.mark.parametrize("layer", [-1, 0, 1, 2])
def test_audio_backbones_are_plain_transformers(tiny, name, layer, monkeypatch):
    samples = noise(1).astype(np.float32)
    inputs = tf.AutoFeatureExtractor.from_pretrained(tiny / name)(
        samples, sampling_rate=16_000, return_tensors="pt"
    )
    expected = tf.AutoModel.from_pretrained(tiny / name)(**inputs, output_hidden_states=True).hidden_states[
        layer
    ][0]
    for bf16, tolerance in ((False, 1e-5), (True, 0.2)):
        monkeypatch.setattr(frozen, "has_bf16", lambda _, bf16=bf16: bf16)
        times, steps = AudioBackbone(tiny / name, layer).embed(samples, 16_000)
        np.testing.assert_allclose(steps, expected.detach(), atol=tolerance)
    assert times[:2] == pytest.approx([0.0125, 0.0325])


@pytest.mark.parametrize("name", ["distilbert", "roberta"])
def test_text_is_a_masked_mean_and_nothing_is_cut(tiny, name):
    short, long = "hi there", "a" * 1200
    embeddings = TextBackbone(tiny / name).embed([short, long, long[:-50] + "b" * 50])
    ids = torch.tensor([tf.AutoTokenizer.from_pretrained(tiny / name)(short).input_ids])
    expected = tf.AutoModel.from_pretrained(tiny / name)(ids).last_hidden_state[0].mean(dim=0)
    np.testing.assert_allclose(embeddings[0], expected.detach(), atol=1e-5)
    assert embeddings.shape == (3, WIDTHS[name])
    assert not np.allclose(embeddings[1], embeddings[2], atol=1e-3)
