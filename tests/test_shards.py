"""Shards of long clips, and batches across clips."""

from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
import torch

from cfnet.base.errors import UserError
from cfnet.base.provenance import read_backbone
from cfnet.base.tables import read_rows
from cfnet.extractors.audio import Audio
from cfnet.extractors.backbones import loading
from cfnet.extractors.backbones.audio import AudioEncoder
from cfnet.extractors.backbones.visual import VisualEncoder
from cfnet.extractors.faces import Faces
from cfnet.extractors.visual import Visual
from cfnet.runtime import extractor, progress, runner, shards

from .corpora import params_with, talking_clip
from .extraction import extracted, features, quick
from .recordings import frames_of, noise, scene, write_audio, write_video

STREAMS = [Faces, Visual, Audio]


@pytest.fixture(scope="module")
def recording(tmp_path_factory, real):
    """One person for 7 s. In the third second another, who is larger, is beside them."""
    faces = [
        frames_of(real / "talking" / name, 60)[0][40:280, 70:270] for name in ("bbaf2n.mpg", "lwbsza.mpg")
    ]
    one, other = (cv2.resize(faces[0], (130, 160)), 50, 50), (faces[1], 330, 10)
    frames = [scene(one)] * 12 + [scene(one, other)] * 6 + [scene(one)] * 24
    return write_video(tmp_path_factory.mktemp("shards") / "long.mp4", frames, fps=6, sound=noise(7))


@pytest.fixture
def short_shards(monkeypatch):
    monkeypatch.setattr(extractor, "SHARD_SECONDS", 2)
    monkeypatch.setattr("cfnet.extractors.audio.WINDOW_SECONDS", 1.1)


def stored(tables):
    crops = read_rows(Path(runner.cache_folder(), read_rows(tables.faces)[0]["crops"]))
    return crops, *(tables.features(name).read_bytes() for name in ("visual", "audio"))


@pytest.mark.usefixtures("short_shards")
def test_one_person_is_followed_across_shards_by_any_number_of_workers(recording, tiny, monkeypatch):
    found = []
    for workers in "13":
        monkeypatch.setenv("CFNET_WORKERS", workers)
        monkeypatch.setenv("CFNET_CACHE", workers)
        found.append(stored(extracted([{"path": recording}], only=STREAMS, **quick(tiny))))
        assert not list(Path(workers).rglob("*.shard"))
    assert found[0] == found[1]
    crops = found[0][0]
    assert [row["time"] for row in crops] == pytest.approx(np.arange(42) / 6, abs=0.01)
    assert all(row["box"][2] < 250 for row in crops)
    assert [row["several"] for row in crops] == [False] * 12 + [True] * 6 + [False] * 24


def test_sound_is_the_same_in_shards_as_whole(tiny, monkeypatch):
    monkeypatch.setattr("cfnet.extractors.audio.WINDOW_SECONDS", 1.1)
    rows, found = [{"path": write_audio("a.flac", noise(7)), "start": 0.3}], []
    for seconds in (60, 2):
        monkeypatch.setattr(extractor, "SHARD_SECONDS", seconds)
        monkeypatch.setenv("CFNET_CACHE", str(seconds))
        found.append(extracted(rows, only=[Audio], **quick(tiny)).features("audio").read_bytes())
    assert found[0] == found[1]


@pytest.mark.usefixtures("short_shards")
@pytest.mark.parametrize("kept", [2, 4])
def test_an_interrupted_run_goes_on_from_its_shards(recording, tiny, monkeypatch, kept):
    monkeypatch.setenv("CFNET_CACHE", "whole")
    whole = stored(extracted([{"path": recording}], only=STREAMS, **quick(tiny)))
    monkeypatch.setenv("CFNET_CACHE", "interrupted")
    write, prepare, prepared = shards.write_rows, Faces.prepare, []

    def write_until_interrupted(path, *rest, **notes):
        write(path, *rest, **notes)
        if len(list(path.parent.glob("*.shard"))) == kept:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(shards, "write_rows", write_until_interrupted)
        with pytest.raises(KeyboardInterrupt):
            extracted(None, only=STREAMS, **quick(tiny))
    monkeypatch.setattr(Faces, "prepare", lambda *given: prepared.append(given[1].start) or prepare(*given))
    assert stored(extracted(None, only=STREAMS, **quick(tiny))) == whole
    assert prepared == pytest.approx([0, 2, 4, 6][kept:])


@pytest.mark.usefixtures("short_shards")
def test_progress_moves_by_seconds_of_media(recording, tiny, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "LOG_INTERVAL_SECONDS", 0)
    extracted([{"path": recording}], only=[Faces], **quick(tiny))
    said = capsys.readouterr().err
    assert all(f" {seconds}/7 s of media" in said for seconds in (0, 2, 4, 6, 7))


def on_a_card(monkeypatch, kind, batch):
    """Take the path of a graphics card, with one thread that encodes large batches."""
    monkeypatch.setenv("CFNET_CACHE", "card")
    monkeypatch.setenv("CFNET_WORKERS", "3")
    monkeypatch.setattr(kind, "cpu_batch", batch)
    monkeypatch.setattr(kind, "encodes_in_parallel", False)


def test_batches_span_clips_and_are_halved_when_memory_runs_out(tiny, monkeypatch):
    rows = [{"path": talking_clip(Path(f"{n}.mp4"), n)} for n in range(4)]
    alone = features(extracted(rows, only=[Faces, Visual], **quick(tiny)), "visual")
    on_a_card(monkeypatch, Visual, 20)
    embed, sizes, room = VisualEncoder.embed, [], 7

    def embed_if_there_is_room(encoder, crops):
        sizes.append(len(crops))
        if len(crops) > room:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
        return embed(encoder, crops)

    monkeypatch.setattr(VisualEncoder, "embed", embed_if_there_is_room)
    together = features(extracted(rows, only=[Faces, Visual], **quick(tiny)), "visual")
    assert max(len(times) for times, _ in alone.values()) < 20
    assert (sizes[:3], max(sizes[3:])) == ([20, 10, 5], 5)
    for clip, (times, embeddings) in alone.items():
        np.testing.assert_array_equal(together[clip][0], times)
        np.testing.assert_allclose(together[clip][1], embeddings, atol=1e-5)
    room = 0
    with pytest.raises(UserError, match=r"too little free memory for visual\.model.*CFNET_DEVICE=cpu"):
        extracted(rows, only=[Faces, Visual], faces__size=100, **quick(tiny))


def test_sounds_share_a_batch_only_with_those_of_their_length(tiny, monkeypatch):
    rows = [
        {"path": write_audio(f"{n}.flac", noise(length, n))} for n, length in enumerate([1, 2, 1, 2, 1.5])
    ]
    alone = features(extracted(rows, only=[Audio], **quick(tiny)), "audio")
    on_a_card(monkeypatch, Audio, 8)
    embed, sizes = AudioEncoder.embed_alike, []
    monkeypatch.setattr(
        AudioEncoder, "embed_alike", lambda *given: sizes.append(len(given[1])) or embed(*given)
    )
    together = features(extracted(rows, only=[Audio], **quick(tiny)), "audio")
    assert sizes == [2, 1, 2]
    for clip, (_, embeddings) in alone.items():
        np.testing.assert_allclose(together[clip][1], embeddings, atol=1e-5)


@pytest.mark.parametrize(("free", "crops"), [(70e9, 256), (1.2e9, 50), (1e6, 1)])
def test_a_batch_is_sized_to_the_cards_free_memory(tiny, monkeypatch, free, crops):
    tables = extracted([{"path": talking_clip(Path("a.mp4"), 0)}], only=[], **quick(tiny))
    visual = Visual(params_with(**quick(tiny)), read_backbone(tables.backbone("visual")))
    monkeypatch.setattr(loading, "choose_device", lambda: torch.device("cuda"))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free, 80e9))
    assert (visual.batch_size, visual.encodes_in_parallel) == (crops, False)


def test_small_work_starts_no_worker_loads_each_model_once_and_leaves_torch_as_it_was(tiny, monkeypatch):
    monkeypatch.setenv("CFNET_WORKERS", "2")
    monkeypatch.setattr(runner, "local_workers", workers := Mock())
    monkeypatch.setattr(loading, "_loaded", {})
    build, built = loading.Part.build, []
    monkeypatch.setattr(
        loading.Part, "build", lambda part, **given: built.append(part.key) or build(part, **given)
    )
    torch.set_num_threads(2)
    try:
        extracted([{"path": talking_clip(Path(f"{n}.mp4"), n)} for n in range(3)], **quick(tiny))
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)
    assert (workers.called, sorted(built)) == (False, ["audio.encoder", "text.encoder", "visual.encoder"])


def test_cached_crops_are_read_only_to_be_embedded_and_are_then_mended(tiny):
    rows = [{"path": talking_clip(Path(f"{n}.mp4"), n)} for n in range(2)]
    extracted(rows[:1], only=[Faces], **quick(tiny))
    (crops,) = Path("data/cache").rglob("faces-*")
    whole = crops.read_bytes()
    crops.write_bytes(damaged := whole[: len(whole) // 2] + bytes(50) + whole[len(whole) // 2 + 50 :])
    extracted(rows, only=[Faces], **quick(tiny))
    assert crops.read_bytes() == damaged
    extracted(rows, only=[Faces, Visual], **quick(tiny))
    assert crops.read_bytes() == whole


def test_a_short_clips_words_beside_its_faces_give_what_one_after_the_other_gives(tiny, monkeypatch):
    talking_clip(Path("a.mp4"), 1)
    found = []
    for workers in "12":
        monkeypatch.setenv("CFNET_WORKERS", workers)
        monkeypatch.setenv("CFNET_CACHE", f"cache{workers}")
        tables = extracted([{"path": "a.mp4"}], **quick(tiny))
        found.append([features(tables, name)["a.mp4"][1].tolist() for name in ("visual", "audio", "text")])
    assert found[0] == found[1]
