"""The scene at a standard size, so that attention behaves alike at every camera resolution.

A frame is treated as if it had the area of 640x480 pixels; the Gabor bands refer to that size.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from active_vision.retina.gabor import BAND_LEVELS
from active_vision.retina.pyramid import (
    FOVEA,
    LEVEL_SIGMA_PX,
    PERIPHERY,
    WHITE,
    Eye,
    Retina,
    level_scale,
)

STANDARD_PIXELS = 640 * 480
ALL_BANDS = tuple(range(len(BAND_LEVELS)))
GRID_BAND = 3
"""Saliency and contexts have one cell for each pixel of this band: 40x30 for a 4:3 frame."""
CELL_PX = level_scale(BAND_LEVELS[GRID_BAND])
"""The side of a cell, at the standard size."""

_MOST_ASPECT = 12.0
_REDUCTION_SIGMA_PX = math.sqrt(3 * LEVEL_SIGMA_PX**2 - 0.25)  # averaging 2x2 pixels supplies the rest

Overview = dict[int, np.ndarray]
"""Band -> (3, height, width) float32 luminance, red-green and yellow-blue, with white at 1."""


def window_for(retina: Retina, band: int) -> np.ndarray:
    """The periphery's window whose size is nearest a band's."""
    height, width = _band_shape(retina.width_px, retina.height_px, band)
    index = round(math.log2(retina.width_px * retina.height_px / (width * height))) - retina.periphery_level
    return retina.window_image(min(max(index, 0), retina.windows[:, FOVEA].tolist().count(PERIPHERY) - 1))


def _band_shape(width_px: int, height_px: int, band: int) -> tuple[int, int]:
    aspect = min(max(width_px / height_px, 1 / _MOST_ASPECT), _MOST_ASPECT)
    coarsest_side, magnification = (
        math.sqrt(STANDARD_PIXELS) / level_scale(BAND_LEVELS[-1]),
        2 ** (ALL_BANDS[-1] - band),
    )
    return magnification * round(coarsest_side / aspect**0.5), magnification * round(coarsest_side * aspect**0.5)


def retina_overview(retina: Retina, bands: Sequence[int]) -> Overview:
    """A Burt pyramid of the whole frame, for consecutive bands from fine to coarse."""
    height, width = _band_shape(retina.width_px, retina.height_px, bands[0])
    planes = window_for(retina, bands[0])[..., :3].transpose(2, 0, 1).astype(np.float32, order="C")
    planes *= 1 / WHITE
    overview = {bands[0]: resized(planes, (height, width))}
    for band in bands[1:]:
        height, width = height // 2, width // 2
        blurred = [cv2.GaussianBlur(plane, (7, 7), _REDUCTION_SIGMA_PX) for plane in overview[band - 1]]
        overview[band] = resized(blurred, (height, width))
    return overview


def image_overview(image: np.ndarray, bands: Sequence[int]) -> Overview:
    """The overview of a uint8 grey or BGR image. No level finer than it needs is built."""
    finest_pixels = STANDARD_PIXELS / 2 ** BAND_LEVELS[bands[0]]
    return retina_overview(Eye(image, math.sqrt(2) * finest_pixels).periphery, bands)


def resized(maps: np.ndarray | Sequence[np.ndarray], shape: Sequence[int]) -> np.ndarray:
    """A stack of float32 maps at another (height, width). A whole-number reduction averages."""
    if maps[0].shape == tuple(shape):
        return np.asarray(maps)
    whole = maps[0].shape[0] % shape[0] == 0 and maps[0].shape[1] % shape[1] == 0
    result = np.empty((len(maps), *shape), np.float32)
    for source, target in zip(maps, result, strict=True):
        cv2.resize(source, (shape[1], shape[0]), target, interpolation=cv2.INTER_AREA if whole else cv2.INTER_LINEAR)
    return result


def pooled(maps: np.ndarray, sigma_cells: float) -> np.ndarray:
    """Gaussian means over the last two axes. Only cells inside the frame count, so borders do not fade."""
    height, width = maps.shape[-2:]
    across = (maps.reshape(-1, width) @ _gaussian_means(width, sigma_cells)).reshape(maps.shape)
    return _gaussian_means(height, sigma_cells).T @ across


@lru_cache(maxsize=64)
def _gaussian_means(count: int, sigma: float) -> np.ndarray:
    distances = np.abs(np.arange(count)[:, None] - np.arange(count)) / sigma
    weights = np.exp(-0.5 * distances**2) * (distances < 4)  # the far tail would be slow denormal numbers
    return (weights / weights.sum(axis=0)).astype(np.float32)
