"""Draw where a head looked, and what it found, on the panorama of its room."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from active_vision.drawing.overlay import CONFIRMED, label
from active_vision.gaze.messages import SeenObject
from active_vision.library.images import shrunk
from active_vision.sim.panorama import checked_panorama, panorama_places_px

_SHAPE = (1024, 2048)
_MARGIN_RAD = math.radians(28)
_TEXT_PX = 15


def draw_gaze_path(panorama: np.ndarray, angles_rad: np.ndarray, objects: Sequence[SeenObject]) -> np.ndarray:
    """The part of the room that was searched, with the path of (n, 2) pan and tilt: blue at first, red at the end."""
    canvas = cv2.resize(shrunk(checked_panorama(panorama), _SHAPE[1]), _SHAPE[::-1])
    angles = np.array(angles_rad, float).reshape(-1, 2)
    angles[:, 0] = (angles[:, 0] + math.pi) % math.tau - math.pi
    path_px = panorama_places_px(angles, _SHAPE).round().astype(int).tolist()
    shades = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_TURBO).reshape(-1, 3).tolist()
    for number in range(1, len(path_px)):
        start, end = path_px[number - 1], path_px[number]
        if abs(start[0] - end[0]) < _SHAPE[1] / 2:
            cv2.line(canvas, tuple(start), tuple(end), shades[20 + 220 * number // len(path_px)], 2, cv2.LINE_AA)
    for seen in objects:
        x_px, y_px = panorama_places_px(np.array([seen.pan_rad, seen.tilt_rad]), _SHAPE).round().astype(int).tolist()
        radius_px = round(0.8 * seen.size_rad * _SHAPE[1] / math.tau)
        cv2.circle(canvas, (x_px, y_px), radius_px, CONFIRMED, 2, cv2.LINE_AA)
        label(canvas, seen.name, (x_px - radius_px, y_px - radius_px - 1.7 * _TEXT_PX), _TEXT_PX, CONFIRMED)
    shown = np.array([*angles, *[(seen.pan_rad, seen.tilt_rad) for seen in objects]] or [(0, 0)])
    corners = np.array([shown.max(axis=0) + _MARGIN_RAD, shown.min(axis=0) - _MARGIN_RAD])
    (left, top), (right, bottom) = np.maximum(panorama_places_px(corners, _SHAPE), 0).astype(int)
    return canvas[top:bottom, left:right]
