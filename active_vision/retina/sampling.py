"""Read a window of the retina at a pattern of scattered places."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from active_vision.retina.kernels import inline
from active_vision.retina.lanes import first_pixel, lane, larger, load8, load16, second_pixel, smaller, store, truncated
from active_vision.retina.pyramid import HEIGHT, START, WIDTH


def make_pattern(places: Sequence[tuple[float, float]]) -> np.ndarray:
    """Places as (2, n) float32, padded to whole vectors."""
    pattern = np.zeros((2, 16 * math.ceil(len(places) / 16)), np.float32)
    pattern[:, : len(places)] = np.transpose(places)
    return pattern


def square_pattern(side: int) -> np.ndarray:
    """A grid of unit steps about the origin, row by row."""
    return make_pattern([(at % side - (side - 1) / 2, at // side - (side - 1) / 2) for at in range(side**2)])


@inline
def read_pattern(
    pixels: np.ndarray, window: np.ndarray, pattern: np.ndarray, count: int, centre: Any, axes: Any, values: np.ndarray
) -> None:
    """Write the four channels at each of `count` places to `values`. The window's border extends outwards.

    The pattern is mapped by the 2x2 matrix in the lanes of `axes`, row by row, and moved to the
    first two lanes of `centre`, in pixel indices. `values` needs 7 floats for each padded place.
    """
    width, padded = window[WIDTH], pattern.shape[1]
    for at in range(0, padded, 16):
        across, down = load16(pattern, at), load16(pattern, padded + at)
        x = smaller(larger(across * lane(axes, 0) + down * lane(axes, 1) + lane(centre, 0), 0), width - 1.001)
        y = smaller(larger(across * lane(axes, 2) + down * lane(axes, 3) + lane(centre, 1), 0), window[HEIGHT] - 1.001)
        column, row = truncated(x), truncated(y)
        store(values, 4 * padded + at, row * width + column)
        store(values, 5 * padded + at, x - column)
        store(values, 6 * padded + at, y - row)
    start = window[START]
    for place in range(count):
        at = 4 * (start + np.int32(values[4 * padded + place]))
        upper = load8(pixels, at)
        pair = upper + (load8(pixels, at + 4 * width) - upper) * values[6 * padded + place]
        left = first_pixel(pair)
        store(values, 4 * place, left + (second_pixel(pair) - left) * values[5 * padded + place])
