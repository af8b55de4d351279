"""Who speaks when, and whose face that is, in real sound and video."""

from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from cfnet.base.errors import UserError
from cfnet.base.machine import cache_folder
from cfnet.base.spans import joined, shared_seconds, total_seconds
from cfnet.base.tables import Tables, read_rows
from cfnet.corpus.study import Study
from cfnet.extractors.backbones.pinning import transcriber_asked_for
from cfnet.extractors.faces import Faces
from cfnet.extractors.turns import diarising
from cfnet.extractors.turns.finding import find_turns
from cfnet.formats.transcripts.reading import read_cues
from cfnet.media.decode import SAMPLE_RATE, Decoder
from cfnet.runtime.runner import extract

from .corpora import params_with
from .interviews import manifest_of, talking_heads, write_interviews, write_vtt
from .recordings import noise, sound_of, write_audio, write_tracks, write_video


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def call(real, cache, monkeypatch):
    monkeypatch.setenv("CFNET_CACHE", str(cache))
    return real / "interviews/audio/call.flac"


def found_in(**row):
    write_interviews(Path(), [{"speaker": "p"} | row])
    params = params_with(data__root=".", transcribe__model="openai/whisper-tiny")
    study = Study(params)
    study.manifest()
    found = find_turns(study.rows, params, params.turns, transcriber_asked_for(params.transcribe))
    return next(iter(found.values()), None), study.manifest(found)


def right_share(cues, call, names):
    """The share of the reference's speech that is given to the right one of two `names`."""
    reference = read_cues(call.with_suffix(".rttm"))

    def spans(cues, name):
        return joined((cue.start, cue.end) for cue in cues if cue.speaker == name)

    pairs = zip(names, ("speaker90", "speaker91"), strict=True)
    right = sum(shared_seconds(spans(cues, ours), spans(reference, theirs)) for ours, theirs in pairs)
    return right / total_seconds(joined((cue.start, cue.end) for cue in reference))


def test_a_typed_transcript_is_aligned_and_keeps_its_words(call):
    said = read_cues(call.with_suffix(".stm"))
    Path("call.txt").write_text("\n".join(f"{cue.speaker}: {cue.text}" for cue in said))
    found, manifest = found_in(path=call, turns="call.txt", participant="@0:16")
    print(share := right_share(found.cues, call, ("Diane", "Sheila")))
    assert share >= 0.9
    assert manifest.clips[-1].transcript == " ".join(cue.text for cue in said[-3:-1])
    assert manifest.clips[-1].context.endswith("I'm in New Jersey now though.")


def test_a_silent_videos_transcript_is_aligned_to_the_sound_beside_it(call):
    said = read_cues(call.with_suffix(".stm"))
    Path("call.txt").write_text("\n".join(f"{cue.speaker}: {cue.text}" for cue in said))
    silent = write_video(Path("silent.mp4"), np.zeros((30, 32, 32, 3), np.uint8), fps=1)
    with pytest.raises(UserError, match="Name the file with its sound in `audio`"):
        found_in(path=silent, turns="call.txt", participant="Sheila")
    found, _ = found_in(path=silent, audio=call, turns="call.txt", participant="Sheila")
    assert right_share(found.cues, call, ("Diane", "Sheila")) >= 0.9


@pytest.mark.parametrize("shift", [-5, 3600])
def test_times_that_do_not_fit_are_reported_and_not_used(call, shift):
    said = read_cues(call.with_suffix(".stm"))
    write_vtt("call.vtt", [(cue.start + shift, cue.end + shift, cue.speaker, cue.text) for cue in said])
    found, manifest = found_in(path=call, turns="call.vtt", participant="Sheila")
    assert right_share(found.cues, call, ("Diane", "Sheila")) >= 0.9
    assert "times do not fit" in manifest.media[0].warning


def test_times_that_fit_are_kept_and_another_recordings_transcript_is_refused(call):
    assert found_in(path=call, turns=call.with_suffix(".stm"), participant="Sheila")[0] is None
    Path("other.txt").write_text(
        "I: Would you like to stop smoking this year?\nP: Um, I know I should, but it is my break."
    )
    with pytest.raises(UserError, match="words are not heard in"):
        found_in(path=call, turns="other.txt", participant="P")


def test_voices_are_told_apart_by_sound_alone(call):
    found, manifest = found_in(path=call, participant="@0:16")
    print(share := right_share(found.cues, call, ("voice 1", "voice 2")))
    assert share >= 0.85
    assert "Yankee" in manifest.clips[-1].transcript
    assert "Jersey" in manifest.clips[-1].context
    with pytest.raises(UserError, match=r"voice 2: talks for 0:1\d, listen at @0:2\d, begins"):
        found_in(path=call)


def test_without_senko_the_message_says_what_to_install(call, monkeypatch):
    monkeypatch.setattr(
        diarising.metadata, "version", Mock(side_effect=diarising.metadata.PackageNotFoundError)
    )
    with pytest.raises(UserError, match=r"pip install .* senko"):
        found_in(path=call)


def own_sounds(call, bleed):
    """Each person's microphone, in which the other is fainter."""
    sound, own = sound_of(call), np.zeros((2, 30 * SAMPLE_RATE))
    for cue in read_cues(call.with_suffix(".stm")):
        own[int(cue.speaker == "Sheila"), round(cue.start * SAMPLE_RATE) : round(cue.end * SAMPLE_RATE)] = 1
    return sound * np.maximum(own[:, : len(sound)], bleed)


@pytest.mark.parametrize("audio", ["", "track:2"])
@pytest.mark.parametrize("turns", ["typed.txt", "early.vtt"])
def test_a_transcript_is_aligned_to_everybodys_track(call, audio, turns):
    said = read_cues(call.with_suffix(".stm"))
    Path("typed.txt").write_text("\n".join(f"{cue.speaker}: {cue.text}" for cue in said))
    write_vtt("early.vtt", [(cue.start - 5, cue.end - 5, cue.speaker, cue.text) for cue in said])
    path = write_tracks(Path("a.mka"), *own_sounds(call, bleed=0))
    found, _ = found_in(path=path, turns=turns, audio=audio, participant="Sheila")
    assert right_share(found.cues, call, ("Diane", "Sheila")) >= 0.9


@pytest.mark.parametrize("where", ["channel:2", "track:2", "own.flac"])
def test_turns_come_from_a_persons_own_sound(call, where):
    diane, sheila = own_sounds(call, bleed=0.2 if where == "channel:2" else 0)
    write_audio(Path("own.flac"), sheila[round(4.2 * SAMPLE_RATE) :])  # it starts late
    tracks = {"channel:2": [(diane, sheila)], "track:2": [diane, sheila], "own.flac": [diane + sheila]}
    found, manifest = found_in(path=write_tracks(Path("a.mka"), *tracks[where]), audio=where)
    other = next(cue.speaker for cue in found.cues if cue.speaker != "participant")
    assert right_share(found.cues, call, (other, "participant")) >= 0.85
    assert "Yankee" in manifest.clips[-1].transcript
    assert manifest.media[0].audio_delay == (4.2 if where == "own.flac" else 0)


def test_the_interviewers_voice_is_no_part_of_a_turn():
    cues = [
        (0, 2.5, "Kim", "Why is that so?"),
        (2, 4, "Sam", "Well,"),
        (4.2, 4.6, "Kim", "Mm."),
        (5, 7, "Sam", "no."),
    ]
    write_vtt("a.vtt", cues)
    heard = []
    for seed in (1, 2):
        sound = noise(8)
        for start, end, _, _ in cues[::2]:
            sound[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)] += noise(end - start, seed)
        write_audio(Path(f"{seed}.flac"), sound)
        (clip,) = manifest_of(
            [{"speaker": "p", "path": f"{seed}.flac", "turns": "a.vtt", "participant": "Sam"}]
        ).media
        heard.append(Decoder.of_voice(clip).samples(clip.start, clip.end)[1])
    assert np.array_equal(*heard)
    assert np.count_nonzero(heard[0]) / SAMPLE_RATE == pytest.approx(4.1, abs=0.01)


def crops_of(real, participant, interviewer, view):
    """For each crop, whether it is the participant's; how many frames showed them; and the faces table."""
    files = (real / f"talking/{name}.mpg" for name in (participant, interviewer))
    cues, layouts = talking_heads(Path("a.mp4"), *files, view, rounds=3)
    write_vtt("a.vtt", cues)
    tables = Tables(Path("tables").absolute())
    manifest_of([{"speaker": "p", "path": "a.mp4", "turns": "a.vtt", "participant": "Sam"}]).write(tables)
    extract(Faces, params_with(), tables)
    right, shown = [], 0
    for row in (table := read_rows(tables.faces)):
        for frame in read_rows(cache_folder() / row["crops"]):
            layout = layouts[round(frame["time"] * 25)]
            shown += bool(layout)
            if frame["found"]:
                right.append(bool(layout) and layout[0] < frame["box"][0] < frame["box"][2] < layout[1])
    return right, shown, table


@pytest.mark.parametrize("view", ["gallery", "speaker"])
@pytest.mark.parametrize("people", [("bbaf2n", "brbk7n"), ("lwbsza", "sbia1a")])
def test_the_face_that_speaks_is_cropped_though_the_other_is_first_and_larger(real, people, view):
    right, shown, table = crops_of(real, *people, view)
    assert np.mean(right) >= 0.95
    assert len(right) >= 0.9 * shown
    assert not any(row["several"] for row in table)


def test_with_only_the_interviewer_in_the_picture_the_face_is_left_out_and_flagged(real):
    right, _, table = crops_of(real, "bbaf2n", "brbk7n", "interviewer")
    assert right == []
    assert all("face left out" in row["warning"] for row in table)
