"""Inputs of the sizes that users have, enlarged from the suites' pictures."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from active_vision.library.images import read_image, write_image
from active_vision.library.video import VideoWriter
from active_vision.pipeline.evaluation import Suite
from benchmarks.scaling import varied_views
from benchmarks.scenes import with_alpha
from benchmarks.teaching_pictures import on_tables

SIZES_PX = {"0.3": (640, 480), "12": (4032, 3024), "50": (8160, 6120)}
"""By megapixels."""
_PANORAMA_PX, _VIDEO_PX = (16_384, 8192), (1920, 1080)
_VIDEO_S, _VIDEO_HZ = 60, 30


def enlarged(image: np.ndarray, size_px: Sequence[int]) -> np.ndarray:
    """With a sensor's noise, so that it costs as much to decode as a photo does."""
    cv2.setRNGSeed(0)
    noise = cv2.randn(np.empty((size_px[1], 3 * size_px[0]), np.int8), 0, 3).reshape(size_px[1], -1, 3)
    return cv2.add(cv2.resize(image, size_px, interpolation=cv2.INTER_CUBIC), noise, dtype=cv2.CV_8U)


def write_inputs(suites: Path, folder: Path) -> None:
    """object-MP.jpg and scene-MP.jpg, room.jpg and large-room.jpg, turning.mp4, and thousand/NAME/*.png."""
    clutter, rooms = Suite(suites / "clutter"), Suite(suites / "rooms")
    sides = [image for _, image, _ in islice(on_tables(clutter, (0.3, 0.8), 0), 8)]
    for megapixels, size_px in SIZES_PX.items():
        write_image(folder / f"object-{megapixels}.jpg", enlarged(sides[0], size_px))
        write_image(folder / f"scene-{megapixels}.jpg", enlarged(next(clutter.queries())[1], size_px))
    room = read_image(rooms.folder / next(iter(rooms.truth)))
    write_image(folder / "room.jpg", room)
    write_image(folder / "large-room.jpg", enlarged(room, _PANORAMA_PX))
    with VideoWriter(folder / "turning.mp4", _VIDEO_HZ) as video:
        for side in sides:
            frame = cv2.resize(side, _VIDEO_PX)
            for shift_px in range(_VIDEO_S * _VIDEO_HZ // len(sides)):
                video.write(np.roll(frame, shift_px // 2, axis=1))
    for number, (name, image, mask) in enumerate(varied_views(clutter, 1000)):
        (folder / "thousand" / name).mkdir(parents=True, exist_ok=True)
        write_image(folder / "thousand" / name / f"{number}.png", with_alpha(image, mask))
