"""Look at one salient point: compare the receptive fields found there with those expected."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from active_vision.recognition.network import COVER, FIELD_COUNT, GAIN, LUMA, SIDE
from active_vision.retina.kernels import helper, inline
from active_vision.retina.lanes import (
    alphas,
    channel_sums,
    four_of,
    lane,
    load4,
    load16,
    lumas,
    pixel,
    pixel_totals,
    roots,
    smaller,
    store,
    total,
)
from active_vision.retina.pyramid import WHITE
from active_vision.retina.sampling import read_pattern, square_pattern

# Columns of a sighting: what one look at one point found. AGREEMENT is NaN if the point was not in sight.
AGREEMENT, COLOUR_AGREEMENT, FOUND_CONTRAST, EXPECTED_CONTRAST, FOUND_LUMA = range(5)
INTRICACY, SIGHTING_COLUMNS = 7, 8
"""The found colour takes three columns. Intricacy is 0 on a straight edge and 1 on a corner."""

NOISE = 0.003
"""The contrast between neighbouring fields, as a share of white, that means nothing."""
FAINT_EDGE = (2.6 * NOISE * WHITE) ** 2
COLOUR_WEIGHT = 3.0
_BACKGROUND_WEIGHT = 0.3

_GRID = square_pattern(SIDE)
_FOUND, EXPECTED, _ON_OBJECT, SCRATCH_SIZE = (7 * _GRID.shape[1] * part for part in range(4))
CELL_LANES = 16 * math.ceil((FIELD_COUNT - SIDE - 1) / 4)
# Gradients are taken between four neighbouring fields, which the grid's last row and column lack.
_IS_CELL = np.array(
    [at // 4 % SIDE < SIDE - 1 and at // 4 // SIDE < SIDE - 1 and at % 4 < 3 for at in range(CELL_LANES)], np.float32
)


@helper
def look_at(
    pixels: np.ndarray,
    window: np.ndarray,
    centre: Any,
    axes: Any,
    point: np.ndarray,
    fields: np.ndarray,
    chroma: float,
    scratch: np.ndarray,
    sighting: np.ndarray,
) -> tuple[float, float, float, float, float]:
    """Fill a sighting of a point, placed as for `read_pattern`. `chroma` is 0 to ignore colour, or 1.

    Agreement is the mean cosine between the found and expected gradients, weighed by the expected ones alone:
    a highlight or a shadow where the object is plain costs little. Returns the normal equations (xx, xy, yy, x, y)
    of the shift, in field steps, that would align the two. They have unit trace, so a point on a straight edge
    pulls only across it.
    """
    read_pattern(pixels, window, _GRID, FIELD_COUNT, centre, axes, scratch)
    store(sighting, FOUND_LUMA, predict(point, fields, scratch) * pixel(1, chroma, chroma, 0))

    channels = four_of(pixel(1, chroma * COLOUR_WEIGHT, chroma * COLOUR_WEIGHT, 0))
    shared = found_power = expected_power = mass = aligned = edges = xx = xy = yy = pull_x = pull_y = channels * 0
    for at in range(0, CELL_LANES, 16):
        found_x, found_y, found = cells(scratch, _FOUND + at)
        expected_x, expected_y, expected = cells(scratch, EXPECTED + at)
        weight = cell_weights(scratch, at)
        mass += weight
        found_square = (found_x * found_x + found_y * found_y) * channels
        expected_square = (expected_x * expected_x + expected_y * expected_y) * channels
        found_power += found_square * weight
        expected_power += expected_square * weight
        edges += edge_strengths(expected_square) * weight
        weight *= channels
        product = (found_x * expected_x + found_y * expected_y) * weight
        shared += product
        aligned += product / roots(pixel_totals(found_square) + FAINT_EDGE)
        slope_x, slope_y = found_x + expected_x, found_y + expected_y
        xx += slope_x * weight * slope_x
        xy += slope_x * weight * slope_y
        yy += slope_y * weight * slope_y
        pull_x += slope_x * weight * (expected - found)
        pull_y += slope_y * weight * (expected - found)

    unit, noise = np.float32(3 / 4 / WHITE**2) / total(mass), np.float32(NOISE**2)
    shared = channel_sums(shared) * unit
    found_power, expected_power = channel_sums(found_power) * unit, channel_sums(expected_power) * unit
    sighting[FOUND_CONTRAST] = math.sqrt(total(found_power) + noise)
    sighting[EXPECTED_CONTRAST] = math.sqrt(total(expected_power) + noise)
    sighting[AGREEMENT] = np.float32(3) * total(aligned) / total(edges)
    colours = pixel(0, 1, 1, 0)
    sighting[COLOUR_AGREEMENT] = total(shared * colours) / math.sqrt(
        (total(found_power * colours) + noise) * (total(expected_power * colours) + noise)
    )
    share = np.float32(1) / (total(xx + yy) + np.float32(4) * noise / unit)
    uu, uv, vv = total(xx) * share, total(xy) * share, total(yy) * share
    sighting[INTRICACY] = np.float32(2) * math.sqrt(max(uu * vv - uv * uv, np.float32(0)))
    return uu, uv, vv, total(pull_x) * share, total(pull_y) * share


@inline
def predict(point: np.ndarray, fields: np.ndarray, scratch: np.ndarray) -> Any:
    """Write the fields expected under the light, and on the background, found here. Returns the object's colour."""
    all_over = on_object = alpha_power = four_of(pixel(0, 0, 0, 0))
    for at in range(0, 4 * FIELD_COUNT, 16):
        found, alpha = load16(scratch, _FOUND + at), alphas(load16(fields, at)) * (1 / 127)
        all_over += found
        on_object += found * alpha
        alpha_power += alpha * alpha
    # Least squares for one colour behind the object and one on it.
    share = np.float32(1 / FIELD_COUNT)
    mean, weighted = channel_sums(all_over) * share, channel_sums(on_object) * share
    cover = lane(weighted, 3) / lane(mean, 3)
    variance = lane(channel_sums(alpha_power), 0) * share - cover * cover
    step = (weighted - mean * cover) * (np.float32(1) / (variance + np.float32(0.004)))
    colour = (mean + step * (np.float32(1) - point[COVER])) * (1 / WHITE)
    per_taught, per_found = 1 / (point[LUMA] + 0.01), 1 / (abs(lane(colour, 0)) + 0.01)
    gain = point[GAIN] * WHITE * min(max(lane(colour, 0) * per_taught, 0.4), 2.0)
    # Another colour of light tints the pattern's shading.
    tint = (colour * per_found - load4(point, LUMA) * per_taught) * pixel(0, 1, 1, 0)
    for at in range(0, 4 * FIELD_COUNT, 16):
        pattern = load16(fields, at)
        alpha = alphas(pattern) * (1 / 127)
        store(scratch, EXPECTED + at, (pattern + lumas(pattern) * tint) * gain + (alpha - cover) * step + mean)
        store(scratch, _ON_OBJECT + at, smaller(alpha * 2 + _BACKGROUND_WEIGHT, 1))
    return colour


@inline
def cell_weights(scratch: np.ndarray, at: int) -> Any:
    """How far four cells lie on the object, in their three colour lanes."""
    return (load16(scratch, _ON_OBJECT + at) + load16(scratch, _ON_OBJECT + at + 4 * SIDE + 4)) * load16(_IS_CELL, at)


@inline
def edge_strengths(squares: Any) -> Any:
    """The lengths of four cells' expected gradients, from their squares in each channel."""
    return roots(pixel_totals(squares) + FAINT_EDGE / 3)


@inline
def cells(scratch: np.ndarray, at: int) -> tuple[Any, Any, Any]:
    """Twice the x and y gradients, and four times the mean, of four cells between fields."""
    upper_left, upper_right = load16(scratch, at), load16(scratch, at + 4)
    lower_left, lower_right = load16(scratch, at + 4 * SIDE), load16(scratch, at + 4 * SIDE + 4)
    falling, rising = lower_right - upper_left, upper_right - lower_left
    return falling + rising, falling - rising, upper_left + upper_right + lower_left + lower_right
