"""Gaussian-derivative receptive fields (Schiele & Crowley, eq. 1-8), as dense maps.

The Gaussian of eq. 1 is normalised to unit mass, so Dx is a slope per pixel and Lap a curvature. Maps are mirrored at
their borders.
"""

from __future__ import annotations

import math
from typing import Literal, get_args

import numpy as np

from active_vision.retina.kernels import inline, kernel

FieldName = Literal["G", "Dx", "Dy", "Mag", "Dir", "Lap"]
FIELD_NAMES = get_args(FieldName)
G, DX, DY, MAG, DIR, LAP = range(len(FIELD_NAMES))

_LEAST_SIGMA_PX = 0.45
_REACH_SIGMAS = 4


@kernel
def blurred(plane: np.ndarray, sigma_px: float) -> np.ndarray:
    """Eq. 1 on a float32 plane."""
    if sigma_px <= _LEAST_SIGMA_PX:
        return plane
    (height, width), reach = plane.shape, round(_REACH_SIGMAS * sigma_px)
    taps = np.empty(2 * reach + 1, np.float32)
    for tap in range(len(taps)):
        taps[tap] = math.exp(-0.5 * ((tap - reach) / sigma_px) ** 2)
    gain = 1 / taps.sum()
    result, line = np.zeros_like(plane), np.empty(width + 2 * reach, np.float32)
    middle = line[reach:]
    for row in range(height):
        line[:] = 0
        for tap in range(len(taps)):
            _add(middle, plane[_mirrored(row + tap - reach, height)], np.float32(gain * taps[tap]), width)
        for extra in range(1, reach + 1):
            line[reach - extra] = middle[_mirrored(-extra, width)]
            middle[width - 1 + extra] = middle[_mirrored(width - 1 + extra, width)]
        for tap in range(len(taps)):
            _add(result[row], line[tap:], np.float32(gain * taps[tap]), width)
    return result


@kernel
def respond(field: int, plane: np.ndarray, responses: np.ndarray) -> None:
    """Fill `responses` with one of FIELD_NAMES on a blurred plane. Dir is in radians, from 0 to 2 pi, with y down."""
    height, width = plane.shape
    line, half = np.empty(width + 2, np.float32), np.float32(0.5)
    for row in range(height):
        above, here, under = plane[_mirrored(row - 1, height)], plane[row], plane[_mirrored(row + 1, height)]
        out, left, right = responses[row], line, line[2:]
        for x in range(width):
            line[x + 1] = here[x]
        line[0], line[-1] = here[_mirrored(-1, width)], here[_mirrored(width, width)]
        for x in range(width):
            dx, dy = half * (right[x] - left[x]), half * (under[x] - above[x])  # eq. 2-3
            if field == G:
                out[x] = here[x]
            elif field == LAP:  # eq. 6-8
                out[x] = left[x] + right[x] + above[x] + under[x] - np.float32(4) * here[x]
            elif field == MAG:  # eq. 4
                out[x] = math.sqrt(dx * dx + dy * dy)
            else:
                out[x] = dx if field == DX else dy
        if field == DIR:  # eq. 5
            for x in range(width):
                out[x] = math.atan2(out[x], half * (right[x] - left[x])) % math.tau


@inline
def _add(target: np.ndarray, source: np.ndarray, weight: np.float32, count: int) -> None:
    for at in range(count):
        target[at] += weight * source[at]


@inline
def _mirrored(index: int, size: int) -> int:
    return max(size - 1 - abs(size - 1 - abs(index)), 0)
