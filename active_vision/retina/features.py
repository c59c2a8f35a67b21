"""Sparse receptive-field vectors: rings of Gaussian fields, steered to the local direction."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from active_vision.retina.kernels import helper, inline, kernel
from active_vision.retina.lanes import channel_sums, four_of, lane, load4, load16, lumas, pixel, store, total
from active_vision.retina.peaks import CHROMA_POWER, strongest_peaks
from active_vision.retina.pyramid import HEIGHT, LEFT, LEVEL, TOP, WIDTH, Retina
from active_vision.retina.sampling import make_pattern, read_pattern

PLACE_COLUMNS = ("x", "y", "scale", "direction", "contrast")
X_PX, Y_PX, SCALE_PX, DIRECTION_RAD, CONTRAST = range(len(PLACE_COLUMNS))


def _ring(radius_px: float, spokes: int) -> list[tuple[float, float]]:
    return [
        (radius_px * math.cos(angle), radius_px * math.sin(angle)) for angle in np.arange(spokes) * math.tau / spokes
    ]


FIELDS = _ring(0, 1) + _ring(1.5, 6) + _ring(3.0, 10) + _ring(4.6, 14) + _ring(6.2, 17)
"""Where a vector's receptive fields lie around its point, in level pixels, before steering."""
_FIELD_COUNT, _FIELD_PATTERN = len(FIELDS), make_pattern(FIELDS)
_SPOKES = 12
_COMPASS = make_pattern(_ring(3.6, _SPOKES) + _ring(0, 1))
_COMPASS_X, _COMPASS_Y = np.repeat(_COMPASS, 4, axis=1)
_FEWEST_POINTS = 8
_COARSE_DENSITY = 1.7
TINT_AXES = 2
"""A vector ends with this many mean colours; the rest is a pattern."""


class Features(NamedTuple):
    """Receptive-field vectors, and where they were measured."""

    places: np.ndarray
    """(n, 5) float32, as PLACE_COLUMNS; positions and scales are in frame pixels."""
    vectors: np.ndarray
    """(n, d) float32: a pattern of unit length, then its tint."""


def measure_features(retina: Retina, basis: np.ndarray, pixels_per_point: float, first_window: int = 0) -> Features:
    """Vectors at the strongest peaks of each window from `first_window` on, projected on `basis`."""
    windows = retina.windows[first_window:]
    if not len(windows):
        return Features(np.empty((0, len(PLACE_COLUMNS)), np.float32), np.empty((0, basis.shape[1]), np.float32))
    # Coarse levels are small, and are all that a blurred, faint or very near object has.
    density = np.where(windows[:, LEVEL] >= retina.periphery_level + 2, _COARSE_DENSITY, 1) / pixels_per_point
    quotas = (windows[:, WIDTH] * windows[:, HEIGHT] * density).astype(np.int64) + _FEWEST_POINTS
    return Features(*_measure(retina.pixels, windows, quotas, basis))


@kernel
def _measure(pixels: np.ndarray, windows: np.ndarray, quotas: np.ndarray, basis: np.ndarray) -> tuple[Any, Any]:
    places, vectors = np.empty((quotas.sum(), 5), np.float32), np.empty((quotas.sum(), basis.shape[1]), np.float32)
    fields, count = np.empty(7 * _FIELD_PATTERN.shape[1], np.float32), 0
    for index in range(len(windows)):
        window = windows[index]
        peaks = strongest_peaks(pixels, window, quotas[index])
        _measure_at(pixels, window, peaks, basis, fields, places[count:], vectors[count:])
        count += len(peaks)
    return places[:count], vectors[:count]


@helper
def _measure_at(
    pixels: np.ndarray,
    window: np.ndarray,
    peaks: np.ndarray,
    basis: np.ndarray,
    fields: np.ndarray,
    places: np.ndarray,
    vectors: np.ndarray,
) -> None:
    scale = 2.0 ** (window[LEVEL] / 2)
    for row in range(len(peaks)):
        peak, place = peaks[row], places[row]
        place[X_PX], place[Y_PX] = (window[LEFT] + peak[0] + 0.5) * scale, (window[TOP] + peak[1] + 0.5) * scale
        place[SCALE_PX], place[CONTRAST] = scale, peak[2]
        place[DIRECTION_RAD], luminance = _steer(pixels, window, peak[0], peak[1], fields)
        _project(fields, basis, vectors[row])
        _normalise(vectors[row], luminance)


@helper
def _steer(pixels: np.ndarray, window: np.ndarray, x: float, y: float, fields: np.ndarray) -> tuple[float, float]:
    """Read a point's receptive fields, turned to its own direction. Returns that, and the luminance around it."""
    centre = pixel(x, y, 0, 0)
    read_pattern(pixels, window, _COMPASS, _SPOKES + 1, centre, pixel(1, 0, 0, 1), fields)
    ring = towards_x = towards_y = four_of(pixel(0, 0, 0, 0))
    for at in range(0, 4 * _SPOKES, 16):
        ring += load16(fields, at)
        towards_x += load16(fields, at) * load16(_COMPASS_X, at)
        towards_y += load16(fields, at) * load16(_COMPASS_Y, at)
    surround = channel_sums(ring) * (1 / _SPOKES)
    # Shading carries the surface's tint, which the light's colour changes; the patterns leave it out.
    tint = surround * pixel(0, 1, 1, 0) * (1 / (lane(surround, 0) + 1))
    # The direction in which the centre's own colour continues is the same on any background.
    contrast = load4(fields, 4 * _SPOKES) - surround
    contrast = (contrast - tint * lane(contrast, 0)) * pixel(1, CHROMA_POWER, CHROMA_POWER, 0)
    cosine = total((towards_x - lumas(towards_x) * tint) * contrast) + np.float32(1e-3)
    sine = total((towards_y - lumas(towards_y) * tint) * contrast)
    axes = pixel(cosine, -sine, sine, cosine) * (1 / math.sqrt(cosine * cosine + sine * sine))
    read_pattern(pixels, window, _FIELD_PATTERN, _FIELD_COUNT, centre, axes, fields)
    for at in range(0, 4 * _FIELD_COUNT, 16):
        store(fields, at, load16(fields, at) - (lumas(load16(fields, at)) - lane(surround, 0)) * tint)
    return math.atan2(sine, cosine), lane(surround, 0)


@helper
def _normalise(vector: np.ndarray, luminance: float) -> None:
    """Take contrast out of the pattern and exposure out of the colour, so that a cast cannot swamp a faint pattern."""
    pattern_axes, power = len(vector) - TINT_AXES, np.float32(1e-3)
    for axis in range(pattern_axes):
        power += vector[axis] * vector[axis]
    gain = np.float32(1 / math.sqrt(power))
    for axis in range(pattern_axes):
        vector[axis] *= gain
    for axis in range(pattern_axes, len(vector)):
        vector[axis] /= luminance + 1


@helper
def _project(fields: np.ndarray, basis: np.ndarray, vector: np.ndarray) -> None:
    size = basis.shape[1]
    for first in range(0, size, 32):  # two vectors of three sums each, so that no product waits for the last
        zero = four_of(pixel(0, 0, 0, 0))
        low = high = (zero, zero, zero)
        for field in range(_FIELD_COUNT):
            at = 3 * field * size + first
            low, high = _add_field(low, fields, field, basis, at), _add_field(high, fields, field, basis, at + 16)
        store(vector, first, low[0] + low[1] + low[2])
        store(vector, first + 16, high[0] + high[1] + high[2])


@inline
def _add_field(sums: Any, fields: np.ndarray, field: int, basis: np.ndarray, at: int) -> Any:
    return (
        sums[0] + load16(basis, at) * fields[4 * field],
        sums[1] + load16(basis, at + basis.shape[1]) * fields[4 * field + 1],
        sums[2] + load16(basis, at + 2 * basis.shape[1]) * fields[4 * field + 2],
    )
