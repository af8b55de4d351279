import cv2
import numpy as np
import pytest
from facenet_pytorch import MTCNN

from cfnet.media.detector import overlap
from cfnet.media.tracker import Sighting, Tracker, crop, smoothed

from .recordings import drawn_face, frames_of, scene


@pytest.fixture(scope="module", params=["drawn", "real"])
def faces(request):
    if request.param == "drawn":
        return drawn_face(1), drawn_face(2)
    talking = request.getfixturevalue("real") / "talking"
    frames = (frames_of(talking / name, 60)[0] for name in ("bbaf2n.mpg", "lwbsza.mpg"))
    return [cv2.resize(frame[40:280, 70:270], (130, 160)) for frame in frames]


def follow(frames, region=None):
    tracker = Tracker(region)
    sightings = smoothed((tracker.follow(n / 6, frame) for n, frame in enumerate(frames)), 0.75)
    return [each.box for each in sightings], tracker.several


def assert_as_detection_on_every_frame(frames):
    detector = MTCNN()
    for number, (frame, box) in enumerate(zip(frames, follow(frames)[0], strict=True)):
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
    assert_as_detection_on_every_frame(frames_of(real / name, 1 / 6)[:14])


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


@pytest.mark.parametrize("size", [(2, 2), (12, 400), (41, 41)])
def test_tiny_frames_have_no_face(size):
    assert follow([scene(size=size)]) == ([None], False)


def test_smoothing_removes_jitter_without_lag():
    true = [np.array([100.0, 100, 200, 200]) + 2 * n for n in range(40)]
    shaky = (Sighting(n / 6, None, box + 2 * (-1) ** n) for n, box in enumerate(true))
    boxes = [each.box for each in smoothed(shaky, 0.75)]
    assert np.abs(np.subtract(boxes, true))[5:-5].max() < 0.2


def test_a_crop_is_the_pixels_of_its_box():
    image = np.random.default_rng(0).integers(0, 255, (100, 100, 3), np.uint8)
    assert np.array_equal(crop(image, np.array([10.0, 20, 50, 60]), 0, 40), image[20:60, 10:50])
