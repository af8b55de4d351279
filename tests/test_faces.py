from functools import partial
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pytest
import torch
from facenet_pytorch import MTCNN

from cfnet.media.decode import Decoder
from cfnet.media.faces.crops import crop, with_steady_boxes
from cfnet.media.faces.detector import overlap
from cfnet.media.faces.finding import Face, Shot, find_faces
from cfnet.media.faces.looks import distance
from cfnet.media.faces.people import ALIKE, choose, link
from cfnet.runtime import extractor

from .recordings import drawn_face, frames_of, scene, write_video

STEP = 1 / 6


@pytest.fixture(scope="module", params=["drawn", "real"])
def faces(request):
    if request.param == "drawn":
        return drawn_face(1), drawn_face(2)
    talking = request.getfixturevalue("real") / "talking"
    frames = (frames_of(talking / name, 60)[0] for name in ("bbaf2n.mpg", "lwbsza.mpg"))
    return [cv2.resize(frame[40:280, 70:270], (130, 160)) for frame in frames]


def shots_of(path, region=None, end=60, step=STEP):
    spans = extractor.shard_spans(0, end, step)
    return [
        shot for span in spans for shot, _ in find_faces(Decoder(path), span, step, region, span is spans[0])
    ]


def follow(frames, region=None, fps=6, step=STEP):
    path = write_video(Path("made.mp4"), frames, fps, preset="ultrafast")
    return followed(shots_of(path, region, step=step), step)


def followed(shots, step=STEP):
    """The chosen person's box in each sampled frame, and whether others were seen."""
    person, others = choose(link(shots), step)
    return [person.faces[shot].box if shot in person.faces else None for shot in shots], bool(others)


def seen(boxes):
    return [box is not None for box in boxes]


def assert_as_detection_on_every_frame(frames, found=None):
    with patch("torch.load", partial(torch.load, weights_only=False)):
        detector = MTCNN()
    boxes, several = found or follow(frames)
    assert not several
    for number, (frame, box) in enumerate(zip(frames, boxes, strict=True)):
        detected = detector.detect(frame)[0]
        assert (box is None) == (detected is None), number
        assert box is None or overlap(box, detected[0].astype(float)) > 0.65, number


def test_a_face_that_moves_leaves_and_returns_is_never_lost(faces):
    lefts = [20, 24, 32, 48, 70, 100, 140, 400, 400, None, None, None, 30, 30, None, 480, 470]
    assert_as_detection_on_every_frame(
        [scene() if left is None else scene((faces[0], left, 60)) for left in lefts]
    )


@pytest.mark.parametrize(
    "name", ["talking/1001_DFA_ANG_XX.flv", "talking/swiz3n.mpg", "awkward/portrait-spanish.mp4"]
)
def test_real_faces_are_where_detection_puts_them(real, name):
    shots = shots_of(real / name, end=14 * STEP)
    assert_as_detection_on_every_frame(frames_of(real / name, STEP)[: len(shots)], followed(shots))


def test_a_bystander_is_flagged_and_never_taken_for_the_speaker(faces):
    speaker, bystander = (cv2.resize(faces[0], None, fx=1.4, fy=1.4), 20, 30), (faces[1], 420, 60)
    boxes, several = follow(
        [scene(speaker, bystander)] * 3 + [scene(bystander)] * 3 + [scene(speaker, bystander)] * 2
    )
    assert several
    assert [box is not None and box[0] < 200 for box in boxes] == [True] * 3 + [False] * 3 + [True] * 2
    assert boxes[3:6] == [None] * 3


def test_the_region_chooses_the_person(faces):
    frame = scene((cv2.resize(faces[0], None, fx=1.4, fy=1.4), 20, 30), (faces[1], 420, 60))
    boxes, several = follow([frame] * 2, region=[0.5, 0, 0.5, 1])
    assert not several
    assert all(420 < (box[0] + box[2]) / 2 < 550 for box in boxes)


def test_a_small_face_in_a_large_frame_is_found(faces):
    assert follow([scene((faces[0], 900, 500), size=(1080, 1920))])[0][0] is not None


@pytest.mark.parametrize("size", [(2, 2), (12, 400), (42, 42)])
def test_tiny_frames_have_no_face(size):
    assert follow([scene(size=size)]) == ([None], False)


@pytest.fixture(scope="module")
def talking(real):
    names = ("bbaf2n", "brbk7n", "pwij3p", "sbia1a", "sbwe5n")
    return {name: frames_of(real / f"talking/{name}.mpg") for name in names}


def before_a_wall(frames, colour):
    """GRID's blue backdrop, painted over."""
    return [
        np.where(frame[..., 2:] > frame[..., :1] + 30.0, colour, frame).astype(np.uint8) for frame in frames
    ]


def test_in_speaker_view_one_persons_frames_are_kept_even_among_people_who_look_alike(talking):
    for one, other in combinations(list(talking.values())[1:], 2):
        boxes, several = follow(one[:25] + other[:50] + one[25:], fps=25)
        assert (seen(boxes), several) == ([True] * 6 + [False] * 12 + [True] * 12, True)


def test_a_cut_is_noticed_between_frames_that_are_seconds_apart(talking):
    one, other = talking["bbaf2n"], talking["sbia1a"]
    boxes, several = follow(one + other + one[::-1] + one, fps=25, step=2)
    assert (seen(boxes), several) == ([True, True, False, True, True, True], True)


def test_a_fade_to_somebody_before_another_wall_is_noticed(talking):
    one, other = (
        before_a_wall(talking["bbaf2n"], (200, 190, 170)),
        before_a_wall(talking["sbia1a"], (60, 90, 70)),
    )
    fade = [cv2.addWeighted(one[-1], 1 - n / 10, other[0], n / 10, 0) for n in range(10)]
    boxes, several = follow(one + fade + other[:50], fps=25)
    assert several
    assert (seen(boxes[:18]), seen(boxes[21:])) == ([True] * 18, [False] * 12)


def moved(frame, across=0.0, degrees=0.0):
    matrix = cv2.getRotationMatrix2D((180, 200), degrees, 1) + np.array([[0, 0, across], [0, 0, 0]])
    return cv2.warpAffine(frame, matrix, frame.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def covered(frame, top):
    return cv2.rectangle(frame.copy(), (100, top), (260, 288), (190, 140, 120), -1)


ONE_PERSON = {
    "sways": lambda frame, n: moved(frame, 70 * np.sin(n / 6)),
    "leans and stays so": lambda frame, n: moved(frame, degrees=np.clip(2 * (n - 40), 0, 20)),
    "jumps, as after a frozen picture": lambda frame, n: moved(frame, 60 * (n > 40)),
    "covers the mouth": lambda frame, n: covered(frame, 200) if 20 < n < 55 else frame,
    "is hidden": lambda frame, n: covered(frame, 0) if 25 < n < 50 else frame,
    "dims the light": lambda frame, n: (frame * (0.55 if n > 40 else 1)).astype(np.uint8),
}


@pytest.mark.parametrize("action", ONE_PERSON)
def test_one_person_stays_one_person(talking, action):
    boxes, several = follow(
        [ONE_PERSON[action](frame, n) for n, frame in enumerate(talking["bbaf2n"])], fps=25
    )
    assert not several
    assert all(seen(boxes[:5] + boxes[-4:]))


def test_no_two_real_people_look_alike_and_a_hand_held_one_is_one(real):
    paths = [*(real / "talking").glob("*.mpg"), real / "talking/1001_DFA_ANG_XX.flv"]
    people = [link(shots_of(path)) for path in (*paths, real / "awkward/portrait-spanish.mp4")]
    assert list(map(len, people)) == [1] * 12
    assert min(distance(one.looks, other.looks) for (one,), (other,) in combinations(people, 2)) > ALIKE


@pytest.mark.parametrize("seconds", [0.5, 1, 1.3])
def test_shards_change_neither_the_frames_nor_the_person(talking, monkeypatch, seconds):
    path = write_video(Path("a.mp4"), talking["bbaf2n"][:50] + talking["sbia1a"][:30], 25, preset="ultrafast")
    whole = shots_of(path, end=3.2)
    monkeypatch.setattr(extractor, "SHARD_SECONDS", seconds)
    sharded = shots_of(path, end=3.2)
    assert [shot.time for shot in sharded] == pytest.approx([shot.time for shot in whole])
    assert all(np.array_equal(one.jolts, other.jolts) for one, other in zip(sharded, whole, strict=True))
    assert [len(person.faces) for person in link(sharded)] == [12, 7]


def steadied(boxes, cut_at=None):
    shots = [
        Shot(n / 6, (400, 400), [Face(box, None, None, True)], np.full((16, 16), 255 * (n == cut_at)))
        for n, box in enumerate(boxes)
    ]
    return np.array([box for _, _, (box,) in with_steady_boxes(((shot, None) for shot in shots), 0.75)])


def test_smoothing_removes_jitter_without_lag_and_stops_at_a_cut():
    true = np.array([np.array([100.0, 100, 200, 200]) + 2 * n for n in range(40)])
    assert np.abs(steadied([box + 2 * (-1) ** n for n, box in enumerate(true)]) - true)[5:-5].max() < 0.2
    two_people = [true[0]] * 6 + [true[3]] * 6
    np.testing.assert_allclose(steadied(two_people, cut_at=6), two_people)


def test_a_crop_is_the_pixels_of_its_box():
    image = np.random.default_rng(0).integers(0, 255, (100, 100, 3), np.uint8)
    assert np.array_equal(crop(image, np.array([10.0, 20, 50, 60]), 0, 40), image[20:60, 10:50])
