"""The network of salient points of one taught view (Schiele & Crowley, section 3.1).

A point says where to look and what to look for: a small grid of receptive fields around a place in
the view. Points come in tiers, each twice as fine as the last, so that a hypothesis is checked in
the periphery first and earns a fovea only if it holds.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.typed import List

from active_vision.retina.kernels import helper, inline, kernel
from active_vision.retina.lanes import lane, load4, pixel, store, total
from active_vision.retina.pyramid import WHITE, Retina
from active_vision.retina.sampling import make_pattern, read_pattern

SIDE = 6
"""A point's fields form a SIDE by SIDE grid."""
FIELD_COUNT = SIDE * SIDE
TIER_SPACINGS = np.array([1, 1 / 2, 1 / 4, 1 / 8]) / 9.5
"""The distance between fields in each tier, in view units."""
TIER_STARTS = np.array([0, 8, 32, 88, 160])
"""The rows that each tier may fill. Within a tier, the most salient point comes first."""
TIERS, POINT_ROWS = len(TIER_SPACINGS), int(TIER_STARTS[-1])

U, V, SALIENCE, COVER, LUMA, RED_GREEN, YELLOW_BLUE, GAIN = range(8)
POINT_COLUMNS = 8

_FIELD_SPACING_LEVEL_PX = 1.4
_FINEST_TAUGHT_LEVEL = -1.0
_SEPARATION_FIELDS = 2.8
_LEAST_COVER = 0.4
_RUN = make_pattern([(column, 0) for column in range(16)])


class Network(NamedTuple):
    """Salient points. Several views' networks stack along a first axis."""

    points: np.ndarray
    """(POINT_ROWS, POINT_COLUMNS) float32. COVER is the share of the grid on the object, and 0 in an unused
    row; SALIENCE is p*; GAIN is the unit of `fields`."""
    fields: np.ndarray
    """(rows, 4 * FIELD_COUNT) int8: the expected pattern in three colour channels, and the object's alpha. The rows
    of tiers that were not built may be left off."""

    @classmethod
    def empty(cls, views: int, tiers: int = TIERS) -> Network:
        """Room for the first tiers of the networks of this many views."""
        points = np.zeros((views, POINT_ROWS, POINT_COLUMNS), np.float32)
        return cls(points, np.zeros((views, TIER_STARTS[tiers], 4 * FIELD_COUNT), np.int8))


_LISTED = types.Tuple((types.float32[:, ::1], types.int8[:, ::1]))


def network_list(stacks: Iterable[Network]) -> Any:
    """A list, for kernels, of the points and fields of each view in some stacks. Nothing is copied."""
    networks = _new_list()
    for points, fields in stacks:
        _extend(networks, points, fields)
    return networks


@kernel
def _new_list() -> Any:  # the list's own methods would be compiled anew in every process
    return List.empty_list(_LISTED)


@kernel
def _extend(networks: Any, points: np.ndarray, fields: np.ndarray) -> None:
    for view in range(len(points)):
        networks.append((points[view], fields[view]))


def build_network(
    retina: Retina, centre_px: np.ndarray, size_px: float, salience: np.ndarray, network: Network
) -> None:
    """Fill a view's empty network, from its whole pyramid and a map of p* (eq. 17) over the same extent."""
    for tier in range(TIERS):
        level, step_px = tier_level(tier, size_px), size_px * TIER_SPACINGS[tier]
        if TIER_STARTS[tier] == len(network.fields) or (tier > 0 and level < _FINEST_TAUGHT_LEVEL):
            break
        index = min(max(round(level), 0), len(retina.windows) - 1)
        rows, columns = (max(SIDE, int(extent_px / step_px)) for extent_px in (retina.height_px, retina.width_px))
        grid = _sample_grid(retina.pixels, retina.windows[index], step_px / 2 ** (index / 2), rows, columns)
        candidates, area = _candidates(grid, salience)
        first, last = TIER_STARTS[tier : tier + 2]
        separation = max(_SEPARATION_FIELDS, 0.65 * math.sqrt(area / (last - first)))
        points = network.points[first:last]
        count = _choose(grid, candidates, separation, points, network.fields[first:last])
        points[:count, :2] = (points[:count, :2] * step_px - centre_px) / size_px


@kernel
def tier_level(tier: int, size_px: float) -> float:
    """The pyramid level whose receptive fields suit a tier, on an object of this size."""
    return 2 * np.log2(size_px * TIER_SPACINGS[tier] / _FIELD_SPACING_LEVEL_PX)


@kernel
def _sample_grid(pixels: np.ndarray, window: np.ndarray, step: float, rows: int, columns: int) -> np.ndarray:
    grid, run = np.empty((rows, columns, 4), np.float32), np.empty(7 * 16, np.float32)
    for row in range(rows):
        for first in range(0, columns, 16):
            centre = pixel((first + 0.5) * step - 0.5, (row + 0.5) * step - 0.5, 0, 0)
            read_pattern(pixels, window, _RUN, 16, centre, pixel(step, 0, 0, step), run)
            for column in range(min(16, columns - first)):
                store(grid, 4 * (row * columns + first + column), load4(run, 4 * column) * (1 / WHITE))
    return grid


@inline
def _structure(values: np.ndarray, at: int, row_length: int) -> tuple[float, float, float]:
    """The structure tensor, on diagonal axes, of the cell between four neighbouring fields."""
    channels = pixel(1, 1.5, 1.5, 0)
    falling = (load4(values, at + row_length + 4) - load4(values, at)) * channels
    rising = (load4(values, at + 4) - load4(values, at + row_length)) * channels
    return total(falling * falling), total(falling * rising), total(rising * rising)


@kernel
def _candidates(grid: np.ndarray, salience: np.ndarray) -> tuple[np.ndarray, float]:
    """Rows of row, column, p* and merit for places on the object, and the object's area in fields.

    Merit is p* weighed by how firmly the place can be located.
    """
    rows, columns = grid.shape[:2]
    sums = np.zeros((rows, columns, 4), np.float32)  # integral images of the structure tensor and of alpha
    for row in range(rows - 1):
        running = pixel(0, 0, 0, 0)
        for column in range(columns - 1):
            at = 4 * (row * columns + column)
            xx, xy, yy = _structure(grid, at, 4 * columns)
            cover = (grid[row, column, 3] + grid[row + 1, column + 1, 3]) / 2
            running += pixel(xx * cover, xy * cover, yy * cover, 1) * cover
            store(sums, at + 4 * columns + 4, running + load4(sums, at + 4))
    stride = 1 if rows * columns < 600 else 2 if rows * columns < 4000 else 3
    candidates, count, span = np.empty((rows * columns, 4), np.float32), 0, SIDE - 1
    for row in range(0, rows - span, stride):
        for column in range(0, columns - span, stride):
            upper, lower = 4 * (row * columns + column), 4 * ((row + span) * columns + column)
            box = (
                load4(sums, lower + 4 * span) - load4(sums, lower) - load4(sums, upper + 4 * span) + load4(sums, upper)
            )
            xx, xy, yy, cover = lane(box, 0), lane(box, 1), lane(box, 2), lane(box, 3) / span**2
            significance = salience[
                int((row + SIDE / 2) / rows * salience.shape[0]), int((column + SIDE / 2) / columns * salience.shape[1])
            ]
            firmness = math.sqrt(math.sqrt(max(xx * yy - xy * xy, 0)) + 0.05 * abs(xx + yy) + 1e-6)
            store(candidates, 4 * count, pixel(row, column, significance, firmness * (significance + 0.01) * cover))
            count += cover >= _LEAST_COVER
    return candidates[:count], sums[-1, -1, 3]


@kernel
def _choose(grid: np.ndarray, candidates: np.ndarray, separation: float, points: np.ndarray, fields: np.ndarray) -> int:
    """Fill `points` with the first maxima of merit, kept apart, placed in grid units. Returns their number."""
    rows, columns, merits = candidates[:, 0].copy(), candidates[:, 1].copy(), candidates[:, 3].copy()
    nearest = np.float32(separation**2)
    for count in range(len(points)):
        best, most = 0, np.float32(0)
        for index in range(len(merits)):
            if merits[index] > most:
                best, most = index, merits[index]
        if most == 0:
            return count
        row, column = int(candidates[best, 0]), int(candidates[best, 1])
        point = points[count]
        point[U], point[V], point[SALIENCE] = column + SIDE / 2, row + SIDE / 2, candidates[best, 2]
        _expect(grid, row, column, point, fields[count])
        for index in range(len(merits)):
            across, down = columns[index] - np.float32(column), rows[index] - np.float32(row)
            merits[index] = merits[index] if across * across + down * down >= nearest else np.float32(0)
    return len(points)


@helper
def _expect(grid: np.ndarray, row: int, column: int, point: np.ndarray, fields: np.ndarray) -> None:
    """Store what to look for: the pattern about the point's mean colour, and where the object ends."""
    row_length = 4 * grid.shape[1]
    first = row * row_length + 4 * column
    colour = pixel(0, 0, 0, 0)
    for field in range(FIELD_COUNT):
        colour += load4(grid, first + field // SIDE * row_length + field % SIDE * 4)
    point[COVER] = lane(colour, 3) / FIELD_COUNT
    colour *= 1 / lane(colour, 3)
    peak = 1e-3
    for field in range(FIELD_COUNT):
        value = load4(grid, first + field // SIDE * row_length + field % SIDE * 4)
        pattern = value - colour * lane(value, 3)
        peak = max(peak, abs(lane(pattern, 0)), abs(lane(pattern, 1)), abs(lane(pattern, 2)))
    for field in range(FIELD_COUNT):
        value = load4(grid, first + field // SIDE * row_length + field % SIDE * 4)
        alpha = lane(value, 3)
        store(fields, 4 * field, (value - colour * alpha) * (127 / peak) + pixel(0, 0, 0, 127.4 * alpha))
    point[GAIN] = peak / 127
    point[LUMA], point[RED_GREEN], point[YELLOW_BLUE] = lane(colour, 0), lane(colour, 1), lane(colour, 2)
