"""What moved between two looks, once the head's own motion is discounted."""

from __future__ import annotations

import math

import cv2
import numpy as np

from active_vision.retina.gabor import BAND_LEVELS
from active_vision.retina.pyramid import level_scale

MOTION_BAND = 2
"""The overview's band in which looks are compared."""
NOISE = 0.015
"""A smaller change in that band, as a share of white, means nothing."""

_BAND_PX = level_scale(BAND_LEVELS[MOTION_BAND])
_SLACK_PX = 3.0  # the error that a homography may have, at the standard size or in the frame, whichever is more
_SLACK_PER_TRAVEL = 0.25  # a turning head blurs its frames, and its joints are read a little early or late
_RIM_PX = 2  # the pyramid's blur has to guess what lies beyond each frame's edge
_FULL_CHANGE = 0.06  # of white
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def motion_map(
    previous: np.ndarray, current: np.ndarray, previous_to_current: np.ndarray, frame_size_px: tuple[int, int]
) -> np.ndarray:
    """0 to 1 at each pixel of two (height, width, 3) opponent images; 0 where the earlier one did not reach.

    `previous_to_current` is a homography in the pixels of a frame of (width, height) `frame_size_px`.
    """
    height, width = current.shape[:2]
    across, down = width / frame_size_px[0], height / frame_size_px[1]
    to_band = np.array([[across, 0, -0.5], [0, down, -0.5], [0, 0, 1]])  # OpenCV centres pixels on whole numbers
    homography = to_band @ previous_to_current @ np.linalg.inv(to_band)
    centre = np.array([width / 2, height / 2, 1])
    moved = homography @ centre
    travel = np.linalg.norm(moved[:2] / moved[2] - centre[:2]) if moved[2] else math.inf
    slack = _SLACK_PX * max(1 / _BAND_PX, across) + _SLACK_PER_TRAVEL * travel
    if not slack < height / 4:  # too far to compare, or not a number
        return np.zeros((height, width), np.float32)

    # The fourth channel says where the earlier look reached.
    expected = cv2.warpPerspective(cv2.cvtColor(previous, cv2.COLOR_BGR2BGRA), homography, (width, height))
    reached = (expected[..., 3] > 0.999).astype(np.uint8)
    seen = cv2.erode(reached, _NEIGHBOURS, iterations=_RIM_PX, borderType=cv2.BORDER_CONSTANT, borderValue=0) > 0
    if not seen[::3, ::3].any():
        return np.zeros((height, width), np.float32)
    gains = np.sort(current[::3, ::3, 0][seen[::3, ::3]] / expected[::3, ::3, 0][seen[::3, ::3]])
    exposure = gains[len(gains) // 2]
    expected = cv2.cvtColor(expected, cv2.COLOR_BGRA2BGR) * exposure

    # A misplaced edge changes a pixel by no more than the range of its neighbours, times the misplacement.
    reach = math.ceil(slack)
    local_range = cv2.morphologyEx(current, cv2.MORPH_GRADIENT, _NEIGHBOURS, iterations=reach)
    excess = cv2.scaleAdd(local_range, -0.6 * slack / reach, cv2.absdiff(current, expected))
    change = np.maximum(np.maximum(excess[..., 0], excess[..., 1]), excess[..., 2])
    noise = NOISE + abs(math.log(exposure))  # clipped highlights do not follow a change of exposure
    return np.clip((change - noise) * (1 / _FULL_CHANGE), 0, 1) * seen
