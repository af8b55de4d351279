"""MTCNN, on the CPU: a full search of a reduced frame, or a cheap second look at a known box."""

import math
from functools import cache
from importlib import resources

import cv2
import numpy as np
import torch
from facenet_pytorch import ONet, PNet, RNet
from facenet_pytorch.models.utils.detect_face import detect_face

ONET_PIXELS = 48
SMALLEST_FACE_PIXELS = 20
THRESHOLDS, PYRAMID_FACTOR = (0.6, 0.7, 0.7), 0.709  # facenet-pytorch's defaults


@cache
def _network(kind: type) -> torch.nn.Module:
    """Load weights that come in the package. Their format is too old for torch's `weights_only`."""
    weights = resources.files("facenet_pytorch") / "data" / f"{kind.__name__.lower()}.pt"
    network = kind(pretrained=False)
    network.load_state_dict(torch.load(str(weights), weights_only=False))
    return network.eval()


@torch.no_grad()
def detect(image: np.ndarray, long_side: int) -> list[np.ndarray]:
    """Find faces, largest first, as (left, top, right, bottom), with the frame reduced to `long_side`."""
    scale = min(1.0, long_side / max(image.shape[:2]))
    if min(image.shape[:2]) * scale < 2 * SMALLEST_FACE_PIXELS:
        return []
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    networks = map(_network, (PNet, RNet, ONet))
    (found,), _ = detect_face(small, SMALLEST_FACE_PIXELS, *networks, THRESHOLDS, PYRAMID_FACTOR, "cpu")
    return sorted((box[:4].astype(float) / scale for box in found), key=area, reverse=True)


@torch.inference_mode()
def refine(image: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Give O-Net's correction of a box, its confidence that a face is there, and the eyes' tilt."""
    around = square(box)
    pixels = torch.from_numpy(cut(image, around, ONET_PIXELS)).permute(2, 0, 1)[None]
    shift, landmarks, confidence = _network(ONet)((pixels.float() - 127.5) / 128)
    across, down = landmarks[0].reshape(2, 5).tolist()
    tilt = math.atan2(down[1] - down[0], across[1] - across[0])
    return around + shift[0].numpy() * (around[2] - around[0]), float(confidence[0, 1]), tilt


def square(box: np.ndarray, margin: float = 0.0) -> np.ndarray:
    centre, half = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]).max() * (1 + margin) / 2
    return np.concatenate([centre - half, centre + half])


def cut(image: np.ndarray, box: np.ndarray, size: int, tilt: float = 0.0) -> np.ndarray:
    """Cut a square box out at `size` pixels, placed to a fraction of one: rounding would be jitter."""
    side = box[2] - box[0]
    oversample = max(1, round(side / size))
    scale = side / (size * oversample)
    turn = scale * np.array([[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]])
    middle = np.full(2, (size * oversample - 1) / 2)
    to_source = np.column_stack([turn, (box[:2] + box[2:]) / 2 - 0.5 - turn @ middle])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    large = cv2.warpAffine(
        image, to_source, (size * oversample,) * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return cv2.resize(large, (size, size), interpolation=cv2.INTER_AREA)


def overlap(one: np.ndarray, other: np.ndarray) -> float:
    """Give the intersection over the union."""
    shared = np.prod(np.maximum(np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2]), 0))
    return float(shared / (area(one) + area(other) - shared))


def area(box: np.ndarray) -> float:
    return float(np.prod(box[2:] - box[:2]))
