"""Other programs, hubs and machines, as far as they can be stood in for here."""

import json
import os
import shutil
import subprocess
import sys
import time
from fnmatch import fnmatch
from pathlib import Path
from unittest.mock import Mock
from xml.etree import ElementTree

import pytest
import torch
import transformers as tf
import xmlschema
from huggingface_hub.errors import GatedRepoError

from cfnet.base.errors import UserError
from cfnet.base.provenance import Backbone
from cfnet.base.tables import Media
from cfnet.extractors.backbones import hub
from cfnet.extractors.backbones.hub import download
from cfnet.extractors.backbones.pinning import pin
from cfnet.extractors.markers import Markers
from cfnet.formats.elan import write_eaf
from cfnet.formats.tiers import Tier, TieredFile, laid_out
from cfnet.runtime import device, runner
from cfnet.runtime.shards import shards_of

from .checkpoints import SHAPE
from .corpora import params_with, talking_clip
from .extraction import extracted, quick
from .imports import ROOT

RECORDING = "entretiens é/p 1 #100%25.mp4"
TIERS = TieredFile([Tier("segments", []), Tier("transcript", laid_out([(0, 1.5, "<b> & 我")]))])


def test_elan_gets_paths_as_they_are(tmp_path):
    (tmp_path / "out").mkdir()
    write_eaf(tmp_path / "out/a.eaf", TIERS, [tmp_path / RECORDING])
    media = ElementTree.parse(tmp_path / "out/a.eaf").find(".//MEDIA_DESCRIPTOR")
    assert media.get("MEDIA_URL") == f"file://{tmp_path}/{RECORDING}"
    assert media.get("RELATIVE_MEDIA_URL") == f"../{RECORDING}"


@pytest.mark.parametrize("zone", ["UTC0", "IST-5:30", "NST3:30", "NPT-5:45"])
def test_an_eaf_is_valid_in_any_time_zone(real, tmp_path, zone):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        write_eaf(tmp_path / "a.eaf", TIERS, [tmp_path / RECORDING, tmp_path / "voice.wav"])
    time.tzset()
    xmlschema.validate(tmp_path / "a.eaf", real / "interviews/elan/EAFv3.0.xsd")
    assert ElementTree.parse(tmp_path / "a.eaf").getroot().get("FORMAT") == "3.0"


@pytest.mark.parametrize("emptied", [False, True])
def test_a_model_without_a_real_tokenizer_is_refused(tiny, tmp_path, emptied):
    text = shutil.copytree(tiny / "distilbert", tmp_path / "text")
    (text / "tokenizer.json").unlink()
    sizes = {
        "d_model": 12,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 4,
        "decoder_ffn_dim": 4,
    }
    for part in (tf.WhisperForConditionalGeneration(tf.WhisperConfig(**sizes)), tf.WhisperFeatureExtractor()):
        part.save_pretrained(tmp_path / "transcribe")
    if emptied:
        tf.DistilBertTokenizer().save_pretrained(text)
        tf.WhisperTokenizer().save_pretrained(tmp_path / "transcribe")
    for kind in ("text", "transcribe"):
        with pytest.raises(UserError, match=f"{kind}.model: .* lacks its preprocessor or tokenizer"):
            pin(Backbone(kind, str(tmp_path / kind), "main"))


def test_a_backbone_that_masks_at_random_is_refused_and_the_log_names_the_machine(tiny, tmp_path, capsys):
    config = tf.ViTMAEConfig(hidden_size=16, image_size=32, patch_size=8, **SHAPE)
    for part in (tf.ViTMAEModel(config), tf.ViTImageProcessor(size={"height": 32, "width": 32})):
        part.save_pretrained(tmp_path / "mae")
    with pytest.raises(UserError, match=r"visual\.model: mae, .* another result on each call"):
        extracted([{"path": talking_clip(tmp_path / "a.mp4", 0)}], **quick(tiny) | {"visual__model": "mae"})
    assert "embed_text: in fp32 on cpu\n" in capsys.readouterr().err


@pytest.mark.parametrize("sharded", [False, True])
def test_only_one_copy_of_the_weights_is_fetched(tmp_path, monkeypatch, sharded):
    shards = [f"model-0000{n}-of-00002.safetensors" for n in (1, 2)]
    copies = [name.replace("model", "model.fp32") for name in shards]
    indexes = {"model.safetensors.index.fp32.json": copies} | (
        {"model.safetensors.index.json": shards} if sharded else {}
    )
    wanted = shards if sharded else ["model.safetensors"]

    def snapshot_download(model, revision, allow_patterns):
        for name in (
            *wanted,
            *copies,
            *indexes,
            "pytorch_model.bin",
            "pytorch_model.fp32-00001-of-00002.bin",
        ):
            if any(fnmatch(name, pattern) for pattern in allow_patterns):
                (tmp_path / name).write_text(
                    json.dumps({"weight_map": dict(enumerate(indexes.get(name, ())))})
                )
        return tmp_path

    monkeypatch.setattr(hub, "snapshot_download", snapshot_download)
    download("transcribe", "some/whisper", "main")
    assert sorted(file.name for file in tmp_path.iterdir() if file.suffix != ".json") == wanted


def test_a_worker_names_a_path_that_it_cannot_see(tmp_path):
    markers = Markers(params_with())
    job = markers.job(Media("a", str(tmp_path), "unmounted.flac", digest="0"), None)
    with pytest.raises(UserError, match=r"cannot see .*unmounted\.flac"):
        runner._work(markers, tmp_path, runner.extraction_digest(), shards_of(markers, job))


def test_a_gated_model_says_how_to_log_in(monkeypatch):
    refusal = GatedRepoError("401 Client Error.\n\nCannot access gated repo", response=Mock(headers={}))
    monkeypatch.setattr(hub, "snapshot_download", Mock(side_effect=refusal))
    with pytest.raises(UserError, match=r"huggingface\.co/some/model and log in with `hf auth login`"):
        download("visual", "some/model", "main")


@pytest.fixture
def machine(monkeypatch):
    monkeypatch.delenv("CFNET_DEVICE")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    device.card_problem.cache_clear()
    yield lambda owner, **answers: [
        monkeypatch.setattr(owner, name, Mock(return_value=each)) for name, each in answers.items()
    ]
    device.card_problem.cache_clear()


@pytest.mark.parametrize(
    ("card", "works"), [((6, 1), False), ((7, 0), False), ((7, 5), True), ((8, 9), True), ((13, 0), True)]
)
def test_a_card_without_kernels_is_passed_over_with_the_mend(machine, monkeypatch, card, works):
    builds = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    machine(
        torch.cuda,
        is_available=True,
        get_device_capability=card,
        get_device_name="Card",
        get_arch_list=builds,
    )
    chosen = device.choose_device()
    assert chosen.type == ("cuda" if works else "cpu")
    assert ("whl/cu126" in device.described(chosen)) != works
    if not works:
        monkeypatch.setenv("CFNET_DEVICE", "cuda")
        with pytest.raises(UserError, match=r"no kernels for the Card .* pip install"):
            device.choose_device()


@pytest.mark.parametrize(
    ("cuda", "mend"), [("13.0", "Install a driver for CUDA 13.0"), (None, "built without CUDA")]
)
def test_a_card_that_torch_cannot_see_is_reported(machine, monkeypatch, tmp_path, cuda, mend):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: Card'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(torch.version, "cuda", cuda)
    machine(torch.cuda, is_available=False)
    assert mend in device.described(device.choose_device())
    monkeypatch.setenv("CFNET_DEVICE", "cpu")
    assert device.described(device.choose_device()) == "cpu"


@pytest.mark.parametrize(("new_macos", "for_sound"), [(True, "mps"), (False, "cpu")])
def test_mps_gets_only_the_work_that_it_can_do(machine, new_macos, for_sound):
    machine(torch.cuda, is_available=False)
    machine(torch.backends.mps, is_available=True, is_macos_or_newer=new_macos)
    chosen = device.choose_device(), device.waveform_device(), device.network_device()
    assert [each.type for each in chosen] == ["mps", for_sound, "cpu"]


def test_make_refuses_an_old_python_before_it_makes_an_environment(tmp_path):
    for name in ("Makefile", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "old").mkdir()
    (tmp_path / "old/sitecustomize.py").write_text("import sys; sys.version_info = (3, 9, 0)")
    command = ["make", "repro", f"PYTHON={sys.executable}"]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": "old"}, capture_output=True, text=True)
    assert done.returncode
    assert "needs Python 3.15 or later, and this is 3.9" in done.stderr
    assert not Path(".venv").exists()


def test_redirected_output_holds_names_outside_the_code_page():
    script = "from cfnet.base.errors import *\nwith plain_errors(): print('Ł我'); raise UserError('我')"
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert (done.stdout.decode(), done.stderr.decode()) == ("Ł我\n", "error: 我\n")


def test_a_process_that_loaded_a_backbone_ends_with_its_own_words_alone():
    script = "import stages, sys; from transformers import DistilBertModel; sys.exit('last words')"
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "last words\n")
