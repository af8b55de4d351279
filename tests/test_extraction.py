import shutil

import numpy as np
import pytest
import torch
import transformers as tf

from cfnet.base.errors import UserError
from cfnet.base.provenance import Backbone, read_provenance
from cfnet.base.tables import read_rows
from cfnet.extractors.backbones.audio import AudioEncoder
from cfnet.extractors.backbones.pinning import pin, restore
from cfnet.extractors.backbones.text import TextEncoder
from cfnet.extractors.backbones.visual import VisualEncoder
from cfnet.extractors.faces import require_a_face
from cfnet.extractors.visual import Visual
from cfnet.runtime.device import has_bf16
from cfnet.runtime.runner import extract

from .checkpoints import WIDTHS
from .corpora import params_with, talking_clip
from .extraction import extracted, features, quick
from .recordings import drawn_face, noise, scene, write_audio, write_video

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One folder for the module, so that its tests share a cache."""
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
    tables = extracted([*rows, {"path": "late.flac"}], **quick(tiny))
    visual, audio = features(tables, "visual"), features(tables, "audio")
    for found in (visual["both.mp4@2-4"], audio["both.flac@2-4"]):
        assert found[0] == pytest.approx(2 + np.arange(12) / 6, abs=0.07)
    assert not np.allclose(visual["both.mp4@0-2"][1].mean(0), visual["both.mp4@2-4"][1].mean(0), atol=0.01)
    np.testing.assert_allclose(audio["both.flac@2-4"][1], audio["late.flac"][1], atol=1e-5)


def test_a_long_clip_is_spread_over_the_cap_and_a_tiny_one_has_no_audio(folder, tiny):
    write_audio(folder / "long.flac", noise(60.01))
    write_audio(folder / "tiny.wav", noise(0.02), "pcm_s16le")
    tables = extracted([{"path": "long.flac"}, {"path": "tiny.wav"}], **quick(tiny))
    ((times, _),) = features(tables, "audio").values()
    assert times == pytest.approx(np.arange(256) * 60.01 / 256)


def test_what_is_absent_is_recorded_and_the_clip_still_counts(folder, tiny):
    face = scene((drawn_face(1), 50, 50))
    write_video(folder / "mute.mp4", [face] * 2 + [scene()] * 4, fps=6)
    write_video(folder / "empty.mp4", [scene()] * 3, fps=6)
    rows = [{"path": "mute.mp4"}, {"path": "empty.mp4", "transcript": ""}, {"clip_id": "words"}]
    tables = extracted(rows, **quick(tiny))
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
    tables = extracted(rows, **quick(tiny))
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
    extracted(rows, **quick(tiny))
    assert [tables.features(name).read_bytes() for name in ("visual", "audio")] == before
    shutil.rmtree(folder / "data/cache")
    extract(Visual, params_with(**quick(tiny)), tables)
    assert tables.features("visual").read_bytes() == before[0]


def test_every_awkward_file_is_extracted(real, tiny):
    tables = extracted([{"path": path} for path in sorted((real / "awkward").iterdir())], **quick(tiny))
    quality = {row["clip_id"].rpartition("/")[2]: row for row in read_rows(tables.quality)}
    assert not any(row["left_out"] for row in quality.values())
    assert quality["portrait-spanish.mp4"]["face_share"] == 1
    assert quality["silent-black-10s.mp4"]["face_share"] == 0
    assert quality["opus-5.1.mka"]["face_share"] is None


def test_the_precision_asked_for_is_keyed_and_the_one_chosen_is_recorded(folder, tiny):
    rows = [{"path": talking_clip(folder / "precise.mp4", 5).name}]
    chosen = read_provenance(extracted(rows, **quick(tiny)).features("visual")).precisions
    assert chosen == ["fp32"]  # nothing lower is known to suit this model
    before = set(folder.glob("data/cache/clips/*/*"))
    tables = extracted(rows, visual__precision="bf16", **quick(tiny))
    assert read_provenance(tables.features("visual")).precisions == ["bf16" if has_bf16(CPU) else "fp32"]
    assert [entry.name[:6] for entry in set(folder.glob("data/cache/clips/*/*")) - before] == ["visual"]


def test_crops_of_other_settings_are_not_embedded_as_if_they_were_these(folder, tiny):
    tables = extracted([{"path": talking_clip(folder / "stale.mp4", 6).name}], **quick(tiny))
    with pytest.raises(UserError, match=r"faces\.parquet is out of date"):
        extract(Visual, params_with(faces__fps=2, **quick(tiny)), tables)


def test_a_model_folder_is_pinned_by_content_and_checked_for_its_kind(tmp_path, tiny):
    copy = shutil.copytree(tiny / "hubert", tmp_path / "copy")
    pinned = pin(Backbone("audio", str(copy), "main"))
    assert pinned.commit == pin(Backbone("audio", str(tiny / "hubert"), "main")).commit
    (copy / "config.json").write_text((copy / "config.json").read_text() + "\n")
    with pytest.raises(UserError, match="has changed"):
        restore(pinned)
    with pytest.raises(UserError, match="wrong kind"):
        pin(Backbone("text", str(copy), "main"))


@pytest.mark.parametrize(("name", "plain"), [("siglip", tf.SiglipVisionModel), ("dinov2", tf.Dinov2Model)])
def test_visual_backbones_are_plain_transformers(tiny, name, plain):
    crops = list(np.random.default_rng(0).integers(0, 255, (3, 64, 64, 3), np.uint8))
    inputs = tf.AutoImageProcessor.from_pretrained(tiny / name)(crops, return_tensors="pt")
    expected = plain.from_pretrained(tiny / name)(**inputs).pooler_output.detach().numpy()
    backbone = VisualEncoder(tiny / name, params_with().visual, CPU)
    assert not any("text" in key for key in backbone.model.state_dict())
    for precision, tolerance in (("fp32", 1e-5), ("bf16", 0.1), ("int8", 0.1)):
        encoder = VisualEncoder(tiny / name, params_with(visual__precision=precision).visual, CPU)
        np.testing.assert_allclose(encoder.embed(crops), expected, atol=tolerance)


@pytest.mark.parametrize("name", ["hubert", "wavlm"])
@pytest.mark.parametrize("layer", [-1, 0, 1, 2])
def test_audio_backbones_are_plain_transformers(tiny, name, layer):
    samples = noise(1).astype(np.float32)
    inputs = tf.AutoFeatureExtractor.from_pretrained(tiny / name)(
        samples, sampling_rate=16_000, return_tensors="pt"
    )
    expected = tf.AutoModel.from_pretrained(tiny / name)(**inputs, output_hidden_states=True).hidden_states[
        layer
    ][0]
    for precision, tolerance in (("fp32", 1e-5), ("bf16", 0.2), ("int8", 0.2)):
        encoder = AudioEncoder(
            tiny / name, params_with(audio__layer=layer, audio__precision=precision).audio, CPU
        )
        times, steps = encoder.embed(samples, 16_000)
        np.testing.assert_allclose(steps, expected.detach(), atol=tolerance)
    assert times[:2] == pytest.approx([0.0125, 0.0325])


@pytest.mark.parametrize("name", ["distilbert", "roberta"])
def test_text_is_a_masked_mean_and_nothing_is_cut(tiny, name):
    short, long = "hi there", "a" * 1200
    embeddings = TextEncoder(tiny / name, params_with().text, CPU).embed([short, long, long[:-50] + "b" * 50])
    ids = torch.tensor([tf.AutoTokenizer.from_pretrained(tiny / name)(short).input_ids])
    expected = tf.AutoModel.from_pretrained(tiny / name)(ids).last_hidden_state[0].mean(dim=0)
    np.testing.assert_allclose(embeddings[0], expected.detach(), atol=1e-5)
    rounded = TextEncoder(tiny / name, params_with(text__precision="int8").text, CPU).embed([short])
    np.testing.assert_allclose(rounded[0], expected.detach(), atol=0.01)
    assert embeddings.shape == (3, WIDTHS[name])
    assert not np.allclose(embeddings[1], embeddings[2], atol=1e-3)
