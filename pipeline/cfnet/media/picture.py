"""A decoded frame as a player shows it: upright, undistorted, and in ordinary colours."""

from functools import cache
from typing import Any

import numpy as np
from av.sidedata.sidedata import SideDataContainer, Type
from av.video.reformatter import VideoReformatter
lazy import cv2

# Colour tags, as ITU-T H.273 numbers them.
UNSPECIFIED, BT2020, PQ, HLG = 2, 9, 16, 18
KNOWN_MATRICES = {0, 1, UNSPECIFIED, 4, 5, 6, 7, BT2020}  # FFmpeg refuses to convert the others
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
BT2020_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]])
WHITE_NITS = 203  # of a sheet of paper, in ITU-R BT.2408
HLG_PEAK_NITS, HLG_GAMMA = 1000, 1.2
DISPLAY_GAMMA = 2.4
KNEE = 0.6  # the share of white above which light is squeezed. FFmpeg would clip a sunlit face
BRIGHTEST = 8  # times white
LEVELS = 2**16
GLIMPSE_PIXELS = 64


def picture_of(frame: Any, pixel_aspect: float, reformatter: VideoReformatter) -> np.ndarray:
    """Give a frame as uint8 RGB."""
    _mend_matrix(frame)
    is_hdr, width = frame.color_trc in (PQ, HLG), round(frame.width * pixel_aspect)
    rgb = reformatter.reformat(frame, width, frame.height, "rgb48le" if is_hdr else "rgb24", threads=1)
    image = rgb.to_ndarray()
    if is_hdr:
        image = _tone_mapped(image, frame.color_trc, frame.color_primaries)
    return np.ascontiguousarray(_upright(image, frame))


def glimpse_of(frame: Any, reformatter: VideoReformatter) -> np.ndarray:
    """Give a frame as a small grey square, cheaply enough to do so for every one."""
    _mend_matrix(frame)
    small = reformatter.reformat(
        frame, GLIMPSE_PIXELS, GLIMPSE_PIXELS, "gray", interpolation="AREA", threads=1
    )
    return _upright(small.to_ndarray(), frame)


def _mend_matrix(frame: Any) -> None:
    """Take a rare colour matrix for the usual one, as players do. Most such tags are mistakes."""
    if frame.colorspace not in KNOWN_MATRICES:
        frame.colorspace = BT2020 if frame.color_primaries == BT2020 else UNSPECIFIED


def _upright(image: np.ndarray, frame: Any) -> np.ndarray:
    """Apply the display matrix, which shows the pixel (x, y) at (ax + cy, bx + dy)."""
    # `frame.side_data` makes a cycle, which would keep every frame until Python next collects those.
    matrix = SideDataContainer(frame).get(Type.DISPLAYMATRIX)  # type: ignore[call-arg]
    if matrix is None:
        return image
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    across, down = a, d
    if abs(b) > abs(a):
        image, across, down = image.swapaxes(0, 1), c, b
    return image[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]


def _tone_mapped(signal: np.ndarray, transfer: int, primaries: int) -> np.ndarray:
    """Turn 16-bit HDR into the picture that an ordinary camera would have taken."""
    light = _light_of_signal(transfer).take(signal)
    if transfer == HLG:  # it records the scene's light, to which a display adds contrast
        light *= cv2.transform(light, BT2020_LUMINANCE)[..., None] ** (HLG_GAMMA - 1)
    peak = HLG_PEAK_NITS if transfer == HLG else 10_000
    to_display = BT2020_TO_BT709 if primaries in (BT2020, UNSPECIFIED) else np.eye(3)
    levels = cv2.transform(light, to_display * peak / WHITE_NITS / BRIGHTEST * LEVELS)
    return _signal_of_light().take(levels.astype(np.int32), mode="clip")


@cache
def _light_of_signal(transfer: int) -> np.ndarray:
    """Tabulate the curves of ITU-R BT.2100, from each signal level to a share of the peak."""
    signal = np.linspace(0, 1, LEVELS)
    if transfer == HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, upper).astype(np.float32)
    root = signal ** (1 / 78.84375)
    light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return light.astype(np.float32)


@cache
def _signal_of_light() -> np.ndarray:
    light = np.linspace(0, BRIGHTEST, LEVELS)
    above = np.maximum(light - KNEE, 0) / (1 - KNEE)
    squeezed = np.minimum(light, KNEE) + (1 - KNEE) * above / (1 + above)
    return np.round(255 * squeezed ** (1 / DISPLAY_GAMMA)).astype(np.uint8)
