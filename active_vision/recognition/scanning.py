"""Search around a salient point, for when a solid object is seen from a side that was not taught.

A look (`comparison`) can pull a point by about one field. A scan correlates it at every shift within
REACH fields, and the network then settles on the shifts that its points can agree on.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from active_vision.recognition.comparison import (
    CELL_LANES,
    COLOUR_WEIGHT,
    EXPECTED,
    FAINT_EDGE,
    cell_weights,
    cells,
    edge_strengths,
    predict,
)
from active_vision.recognition.network import SIDE
from active_vision.retina.kernels import helper, inline
from active_vision.retina.lanes import four_of, greatest, larger, load4, load16, load_planes, pixel, roots, store, total
from active_vision.retina.sampling import read_pattern, square_pattern

REACH = 2
_WIDE = SIDE + 2 * REACH
_GRID = square_pattern(_WIDE)
SHIFTS = 48
"""The length of a surface: three vectors of agreements, laid out as the wide grid's first rows are."""
_ACROSS, _DOWN = (np.float32(steps - REACH) for steps in np.divmod(np.arange(SHIFTS), _WIDE)[::-1])
_OFF_SURFACE = np.float32(9) * ((_ACROSS > REACH) | (_DOWN > REACH))
# `wide` holds the samples, then three planes of channels, then six of gradient directions.
_PLANE = _GRID.shape[1]
_CHANNELS = 7 * _GRID.shape[1]
_DIRECTIONS, WIDE_SIZE = _CHANNELS + 3 * _PLANE, _CHANNELS + 9 * _PLANE
_NEAR_BEST = 0.2  # of agreement: shifts this close to the best one share its pull
_LEAST_VARIANCE = 0.2  # squared fields
_FIRMEST_PULL = 0.7


@helper
def scan(
    pixels: np.ndarray,
    window: np.ndarray,
    centre: Any,
    axes: Any,
    point: np.ndarray,
    fields: np.ndarray,
    chroma: float,
    scratch: np.ndarray,
    wide: np.ndarray,
    surface: np.ndarray,
) -> None:
    """Fill `surface` with a point's agreement at each shift. `wide` is scratch; the rest is as for `look_at`."""
    read_pattern(pixels, window, _GRID, _WIDE**2, centre, axes, wide)
    for row in range(SIDE):
        for column in range(SIDE):
            store(scratch, 4 * (row * SIDE + column), load4(wide, 4 * ((row + REACH) * _WIDE + column + REACH)))
    predict(point, fields, scratch)
    colour = np.float32(chroma * COLOUR_WEIGHT)
    _found_directions(wide, colour)
    channels, edges = four_of(pixel(1, colour, colour, 0)), load16(_ACROSS, 0) * 0
    for at in range(0, CELL_LANES, 16):  # the expected gradients take the place of the samples
        across, down, _ = cells(scratch, EXPECTED + at)
        weight = cell_weights(scratch, at)
        edges += edge_strengths((across * across + down * down) * channels) * weight
        store(wide, at, across * channels * weight)
        store(wide, CELL_LANES + at, down * channels * weight)
    first = second = third = edges * 0
    for row in range(SIDE - 1):
        for column in range(SIDE - 1):
            for plane in range(6):
                expected = wide[np.uint64(plane % 2 * CELL_LANES + 4 * (row * SIDE + column) + plane // 2)]
                at = _DIRECTIONS + plane * _PLANE + row * _WIDE + column
                first += load16(wide, at) * expected
                second += load16(wide, at + 16) * expected
                third += load16(wide, at + 32) * expected
    share = np.float32(3) / total(edges)
    store(surface, 0, first * share - load16(_OFF_SURFACE, 0))
    store(surface, 16, second * share - load16(_OFF_SURFACE, 16))
    store(surface, 32, third * share - load16(_OFF_SURFACE, 32))


@inline
def _found_directions(wide: np.ndarray, colour_weight: np.float32) -> None:
    """Unit gradients of the wide grid, in a plane for each channel and axis, so that a vector spans 16 shifts."""
    for at in range(0, _WIDE**2, 16):
        luma, red_green, yellow_blue = load_planes(wide, 4 * at)
        store(wide, _CHANNELS + at, luma)
        store(wide, _CHANNELS + _PLANE + at, red_green)
        store(wide, _CHANNELS + 2 * _PLANE + at, yellow_blue)
    for at in range(0, _WIDE * (_WIDE - 1), 16):
        luma_x, luma_y = _gradients(wide, _CHANNELS + at)
        red_x, red_y = _gradients(wide, _CHANNELS + _PLANE + at)
        yellow_x, yellow_y = _gradients(wide, _CHANNELS + 2 * _PLANE + at)
        colours = red_x * red_x + red_y * red_y + yellow_x * yellow_x + yellow_y * yellow_y
        share = 1 / roots(luma_x * luma_x + luma_y * luma_y + colours * colour_weight + FAINT_EDGE)
        store(wide, _DIRECTIONS + at, luma_x * share)
        store(wide, _DIRECTIONS + _PLANE + at, luma_y * share)
        store(wide, _DIRECTIONS + 2 * _PLANE + at, red_x * share)
        store(wide, _DIRECTIONS + 3 * _PLANE + at, red_y * share)
        store(wide, _DIRECTIONS + 4 * _PLANE + at, yellow_x * share)
        store(wide, _DIRECTIONS + 5 * _PLANE + at, yellow_y * share)


@inline
def _gradients(wide: np.ndarray, at: int) -> tuple[Any, Any]:
    falling, rising = load16(wide, at + _WIDE + 1) - load16(wide, at), load16(wide, at + 1) - load16(wide, at + _WIDE)
    return falling + rising, falling - rising


@inline
def best_shift(surface: np.ndarray, across: float, down: float, stiffness: float) -> tuple[Any, ...]:
    """The pull, as `look_at` gives it, from one shift towards the best ones near it; and how well those agree."""
    best = load16(_ACROSS, 0) * 0 - 9
    for at in range(0, SHIFTS, 16):
        x, y = load16(_ACROSS, at) - across, load16(_DOWN, at) - down
        best = larger(best, load16(surface, at) - (x * x + y * y) * stiffness)
    peak = greatest(best)
    mass = xs = ys = xxs = xys = yys = best * 0
    for at in range(0, SHIFTS, 16):
        x, y = load16(_ACROSS, at) - across, load16(_DOWN, at) - down
        weight = larger(load16(surface, at) - (x * x + y * y) * stiffness - peak + _NEAR_BEST, 0)
        weight *= weight
        mass, xs, ys = mass + weight, xs + weight * x, ys + weight * y
        xxs, xys, yys = xxs + weight * x * x, xys + weight * x * y, yys + weight * y * y
    share = 1 / total(mass)
    x, y = total(xs) * share, total(ys) * share
    xx, yy = total(xxs) * share - x * x + _LEAST_VARIANCE, total(yys) * share - y * y + _LEAST_VARIANCE
    xy = total(xys) * share - x * y
    gain = _FIRMEST_PULL * _LEAST_VARIANCE / (xx * yy - xy * xy)
    return yy * gain, -xy * gain, xx * gain, (yy * x - xy * y) * gain, (xx * y - xy * x) * gain, peak
