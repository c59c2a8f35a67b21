"""Pair measured vectors with taught ones. Each pair says where a view would lie, and how turned and scaled."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from active_vision.retina.features import DIRECTION_RAD, SCALE_PX, X_PX, Y_PX
from active_vision.retina.kernels import helper, kernel
from active_vision.retina.lanes import lane, load4, prefetch

POINT_UNITS = np.array([2048, 2048, 32, 32, 32, 32], np.float32)
"""Taught points are int16 rows: (u, v), then the 2x2 map from the view to the vector's own frame, in these units."""

# Rows of Matches.table: the frame and view positions, the 2x2 map between them, the scale and the weight.
X, Y, U, V, XU, XV, YU, YV, SCALE, WEIGHT = range(10)
_LIGHTEST = 0.4


class Matches(NamedTuple):
    """Matches, grouped by view."""

    table: np.ndarray
    """(10, n + 16) float32, one column per match; the spare columns let kernels read whole vectors."""
    starts: np.ndarray
    """(views + 1,) the first column of each view."""


@kernel
def tabulate(
    places: np.ndarray,
    ids: np.ndarray,
    similarities: np.ndarray,
    points: np.ndarray,
    views: np.ndarray,
    view_count: int,
) -> tuple[Any, Any]:
    """The fields of Matches, from each feature's nearest taught points. `views` gives each point's view."""
    weights, matched_views = np.empty(ids.shape, np.float32), np.empty(ids.shape, np.int32)
    starts = np.zeros(view_count + 1, np.int64)
    _weigh_matches(ids, similarities, points, views, weights, matched_views, starts)
    starts = starts.cumsum()
    table = np.zeros((10, starts[-1] + 16), np.float32)
    _fill_table(places, ids, points, weights, matched_views, starts.copy(), table)
    return table, starts


@helper
def _weigh_matches(
    ids: np.ndarray,
    similarities: np.ndarray,
    points: np.ndarray,
    views: np.ndarray,
    weights: np.ndarray,
    matched_views: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Keep each feature's best match in a view, if it is heavy enough, and count it at that view's index + 1."""
    for feature in range(len(ids)):
        crowd = np.float32(1.03) - similarities[feature, -1]
        for rank in range(ids.shape[1]):
            # A good match is close, and closer than the others that its feature attracts.
            distance, point = np.float32(1.03) - similarities[feature, rank], ids[feature, rank]
            weights[feature, rank] = np.float32(1.6) - distance - distance / crowd
            matched_views[feature, rank] = -1
            if point >= 0 and weights[feature, rank] > _LIGHTEST:
                matched_views[feature, rank] = views[point]
                prefetch(points, 6 * point)
    for feature in range(len(ids)):
        for rank in range(ids.shape[1] - 1, -1, -1):
            view = matched_views[feature, rank]
            for earlier in range(rank):
                view = -1 if matched_views[feature, earlier] == view else view
            matched_views[feature, rank] = view
            counts[view + 1] += view >= 0


@helper
def _fill_table(
    places: np.ndarray,
    ids: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    matched_views: np.ndarray,
    filled: np.ndarray,
    table: np.ndarray,
) -> None:
    for feature in range(len(ids)):
        place = places[feature]
        scale, direction = place[SCALE_PX], place[DIRECTION_RAD]
        cosine, sine = scale * math.cos(direction), scale * math.sin(direction)
        for rank in range(ids.shape[1]):
            view = matched_views[feature, rank]
            if view >= 0:
                at, first = np.uint64(filled[view]), 6 * ids[feature, rank]
                filled[view] += 1
                taught, axes = (
                    load4(points, first) / load4(POINT_UNITS, 0),
                    load4(points, first + 2) / load4(POINT_UNITS, 2),
                )
                table[X, at], table[Y, at], table[U, at], table[V, at] = (
                    place[X_PX],
                    place[Y_PX],
                    lane(taught, 0),
                    lane(taught, 1),
                )
                for axis in range(2):
                    table[XU + axis, at] = cosine * lane(axes, axis) - sine * lane(axes, 2 + axis)
                    table[YU + axis, at] = sine * lane(axes, axis) + cosine * lane(axes, 2 + axis)
                table[SCALE, at], table[WEIGHT, at] = scale, weights[feature, rank]
