"""One picture of every miss and false detection in a suite."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from active_vision.drawing.overlay import HYPOTHESIS, WRONG, label
from active_vision.pipeline.evaluation import Verdict

_TILE_PX = 240
_COLUMNS = 6
_TEXT_PX = 11
MOST_TILES = 600


def error_tiles(path: str, image: np.ndarray, verdict: Verdict) -> list[np.ndarray]:
    """A captioned close-up of each error in one BGR image."""
    tiles = [
        _tile(image, each.corners, path, f"false: {each.name} {each.probability:.2f}", WRONG) for each in verdict.false
    ]
    for entry in verdict.missed:
        left, top, right, bottom = entry.get("box", (0, 0, *image.shape[1::-1]))
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        tiles.append(_tile(image, corners, path, f"missed: {entry['name']}", HYPOTHESIS))
    return tiles


def contact_sheet(tiles: Sequence[np.ndarray]) -> np.ndarray:
    """The first MOST_TILES tiles, in rows."""
    if not tiles:  # so that an earlier run's sheet is not taken for this one's
        sheet = np.zeros((2 * _TEXT_PX, _TILE_PX, 3), np.uint8)
        label(sheet, "no errors", (0, 0), _TEXT_PX)
        return sheet
    shown = list(tiles[:MOST_TILES])
    shown += [np.zeros_like(shown[0])] * (-len(shown) % _COLUMNS)
    return np.vstack([np.hstack(shown[first : first + _COLUMNS]) for first in range(0, len(shown), _COLUMNS)])


def _tile(image: np.ndarray, corners: np.ndarray, path: str, caption: str, colour: tuple[int, int, int]) -> np.ndarray:
    size_px = np.array(image.shape[1::-1])
    low, high = corners.min(axis=0).clip(0, size_px - 1), corners.max(axis=0).clip(1, size_px)
    reach_px = 0.62 * (high - low).max() + 8
    first = np.maximum((low + high) / 2 - reach_px, 0).astype(int)
    last = np.minimum((low + high) / 2 + reach_px, size_px).astype(int)
    zoom = (_TILE_PX - 2) / (last - first).max()
    width, height = np.maximum(zoom * (last - first), 1).astype(int).tolist()
    tile = np.zeros((_TILE_PX, _TILE_PX, 3), np.uint8)
    crop = image[first[1] : last[1], first[0] : last[0]]
    tile[:height, :width] = cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
    cv2.polylines(tile, [np.rint((corners - first) * zoom).astype(np.int32)], True, colour, 2, cv2.LINE_AA)
    label(tile, path, (0, 0), _TEXT_PX)
    label(tile, caption, (0, _TILE_PX), _TEXT_PX, colour)
    return tile
