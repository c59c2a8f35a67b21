"""Follow one tier of a network across the retina: look where the pose predicts, mend it, and look again."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from active_vision.recognition.comparison import AGREEMENT, SCRATCH_SIZE, look_at
from active_vision.recognition.hypotheses import alike
from active_vision.recognition.matches import SCALE, WEIGHT, U, V, X, Y
from active_vision.recognition.network import COVER, POINT_ROWS, SIDE, TIER_SPACINGS, tier_level
from active_vision.recognition.poses import project, size_and_skew, slopes
from active_vision.recognition.scanning import SHIFTS, WIDE_SIZE, best_shift, scan
from active_vision.recognition.warp import BEND_NODES, NORMAL_SHAPE, PULL_COLUMNS, bent, mend_bend, mend_pose, relax
from active_vision.retina.kernels import helper, inline, kernel
from active_vision.retina.lanes import (
    LANE_NUMBERS,
    lane,
    load16,
    pixel,
    positive_bits,
    smaller,
    store,
    total,
    where_positive,
)
from active_vision.retina.pyramid import HEIGHT, LEFT, LEVEL, TOP, WIDTH, Retina

_FINEST_LEVEL = -2.2
_PERIPHERY_REACH_LEVELS = 1.0
_STIFFNESSES = np.array([0.01, 0.03, 0.08], np.float32)  # agreement lost for each squared field, as the network settles
_HOPELESS_AGREEMENT = 0.45
_BEND_KEPT = 0.5  # from tier to tier, so that the pose takes over whatever it can explain
_OVERSHOOT = 1.2  # gradients between fields understate a shift
_MOST_ANCHORS = 48
_SUPPORT_REACH, _ANCHOR_REACH = 0.05, 0.08  # of the object's size


class Workspace(NamedTuple):
    """Scratch arrays for `align`."""

    grid: np.ndarray
    wide: np.ndarray
    surfaces: np.ndarray
    origins: np.ndarray
    """Of each scan: its point's u and v, its x and y in the frame, and the 2x2 map from pixels to its fields."""
    pulls: np.ndarray
    normal: np.ndarray
    nodes: np.ndarray
    anchors: np.ndarray


@kernel
def workspace() -> Workspace:
    return Workspace(
        np.zeros(SCRATCH_SIZE, np.float32),
        np.zeros(WIDE_SIZE, np.float32),
        np.zeros((POINT_ROWS, SHIFTS), np.float32),
        np.zeros((POINT_ROWS, 8), np.float32),
        np.zeros((POINT_ROWS + _MOST_ANCHORS, PULL_COLUMNS), np.float32),
        np.zeros(NORMAL_SHAPE, np.float32),
        np.zeros((BEND_NODES**2, PULL_COLUMNS), np.float32),
        np.zeros(_MOST_ANCHORS, np.int64),
    )


@kernel
def level_for(tier: int, size_px: float, periphery_level: int) -> int:
    """The level at which a tier is read on an object of this size, or -1 if the frame is too coarse for it."""
    wanted = tier_level(tier, size_px)
    if not wanted >= _FINEST_LEVEL:
        return -1
    nearest = round(min(max(wanted, 0.0), 99.0))
    return max(nearest, periphery_level) if wanted >= periphery_level - _PERIPHERY_REACH_LEVELS else nearest


@inline
def _window_at(retina: Retina, level: int, scale: float, x_px: float, y_px: float) -> int:
    """A window of this level with room for a point at (x, y), or -1."""
    windows, margin = retina.windows, SIDE / 3
    for index in range(max(level - windows[0, LEVEL], 0), len(windows)):
        if (
            windows[index, LEVEL] == level
            and margin < x_px / scale - windows[index, LEFT] < windows[index, WIDTH] - margin
            and margin < y_px / scale - windows[index, TOP] < windows[index, HEIGHT] - margin
        ):
            return index
    return -1


@inline
def _agreeing_weights(table: np.ndarray, at: int, last: int, pose: np.ndarray, slack_px: float) -> Any:
    """The weights of 16 matches, with 0 for each that disagrees with a pose."""
    row = table.shape[1]
    u, v = load16(table, U * row + at), load16(table, V * row + at)
    x, y = load16(table, X * row + at), load16(table, Y * row + at)
    depth = u * pose[2, 0] + v * pose[2, 1] + 1
    miss_x = u * pose[0, 0] + v * pose[0, 1] + pose[0, 2] - x * depth
    miss_y = u * pose[1, 0] + v * pose[1, 1] + pose[1, 2] - y * depth
    slack = (load16(table, SCALE * row + at) * 1.5 + slack_px) * depth
    nearer = 1 / depth
    along = (pose[0, 0] + pose[1, 1] - x * pose[2, 0] - y * pose[2, 1]) * nearer
    across = (pose[1, 0] - pose[0, 1] - y * pose[2, 0] + x * pose[2, 1]) * nearer
    agreeing = smaller(slack * slack - miss_x * miss_x - miss_y * miss_y, alike(table, at, along, across))
    return where_positive(smaller(agreeing, last - at - load16(LANE_NUMBERS, 0)), load16(table, WEIGHT * row + at))


@helper
def match_support(table: np.ndarray, first: int, last: int, pose: np.ndarray) -> float:
    """The weight of the matches that agree with a pose."""
    slack_px, support = _SUPPORT_REACH * size_and_skew(pose)[0], load16(LANE_NUMBERS, 0) * 0
    for at in range(first, last, 16):
        support += _agreeing_weights(table, at, last, pose, slack_px)
    return total(support)


@helper
def note_anchors(table: np.ndarray, first: int, last: int, pose: np.ndarray, anchors: np.ndarray) -> int:
    """Note some of the matches that roughly agree with a pose, and count them."""
    slack_px, count = _ANCHOR_REACH * size_and_skew(pose)[0], 0
    for at in range(first, last, 16):
        agreeing = positive_bits(_agreeing_weights(table, at, last, pose, slack_px))
        while agreeing:
            anchors[count % _MOST_ANCHORS] = at + trailing_zeros(agreeing)
            agreeing, count = agreeing & (agreeing - 1), count + 1
    return min(count, _MOST_ANCHORS)


@helper
def align(
    retina: Retina,
    network: tuple[np.ndarray, np.ndarray],
    chroma: float,
    tier: int,
    table: np.ndarray,
    anchor_count: int,
    warp: tuple[np.ndarray, np.ndarray, np.ndarray],
    sightings: np.ndarray,
    scratch: Workspace,
) -> None:
    """Fill the sightings of one tier's points and fields. `warp` is the pose, the bend and the view's bounds.

    The pose and the bend are refined in place. The matches that `note_anchors` noted hold them too, where glare
    or a hand misleads a coarse tier.
    """
    coarsest = 0
    for window in retina.windows:
        coarsest = max(coarsest, window[LEVEL])
    level = min(level_for(tier, size_and_skew(warp[0])[0], retina.windows[0, LEVEL]), coarsest)
    spacing = TIER_SPACINGS[tier]
    if tier > 0:
        seen = _scan_points(retina, level, network, chroma, spacing, warp, scratch)
        if seen:
            relax(warp[1], _BEND_KEPT)
            for step in range(len(_STIFFNESSES)):
                _pull_to_best_shifts(seen, _STIFFNESSES[step], warp, scratch)
                _mend(seen, table, anchor_count, spacing, step > 0, warp, scratch)
    else:  # the first tier has too many hypotheses to scan
        seen, agreement = _look_at_points(retina, level, network, chroma, spacing, warp, sightings, scratch)
        if seen == 0 or (agreement < _HOPELESS_AGREEMENT * seen and anchor_count < 4):
            return
        _mend(seen, table, anchor_count, spacing, False, warp, scratch)
    _look_at_points(retina, level, network, chroma, spacing, warp, sightings, scratch)


@inline
def _aim(retina: Retina, level: int, scale: float, point: np.ndarray, spacing: float, warp: Any) -> tuple[Any, ...]:
    """The window that shows a point, or -1; the point's place in the frame; and its centre and axes in that window."""
    pose, bend, bounds = warp
    u, v = bent(bend, bounds, point[0], point[1])
    x_px, y_px, depth = project(pose, u, v)
    found_in = _window_at(retina, level, scale, x_px, y_px) if point[COVER] > 0 else -1
    window = retina.windows[max(found_in, 0)]
    centre = pixel(x_px / scale - window[LEFT] - 0.5, y_px / scale - window[TOP] - 0.5, 0, 0)
    xu, xv, yu, yv = slopes(pose, x_px, y_px, depth * scale / spacing)
    return found_in, x_px, y_px, centre, pixel(xu, xv, yu, yv)


@helper
def _look_at_points(
    retina: Retina,
    level: int,
    network: tuple[np.ndarray, np.ndarray],
    chroma: float,
    spacing: float,
    warp: Any,
    sightings: np.ndarray,
    scratch: Workspace,
) -> tuple[int, float]:
    """Fill the sightings, and a pull for each point in sight. Returns their number and their total agreement."""
    (points, fields), scale = network, 2.0 ** (level / 2)
    seen, agreement = 0, 0.0
    for index in range(len(points)):
        point, sighting = points[index], sightings[index]
        found_in, _, _, centre, axes = _aim(retina, level, scale, point, spacing, warp)
        if found_in < 0:
            sighting[AGREEMENT] = np.nan
            continue
        uu, uv, vv, pull_u, pull_v = look_at(
            retina.pixels, retina.windows[found_in], centre, axes, point, fields[index], chroma, scratch.grid, sighting
        )
        trust = (max(sighting[AGREEMENT] + 0.3, 0.05) / 1.3) ** 2
        store(scratch.pulls[seen], 0, pixel(uu, uv, vv, pull_u * _OVERSHOOT) * trust)
        store(scratch.pulls[seen], 4, pixel(pull_v * _OVERSHOOT * trust, point[0], point[1], 0))
        seen, agreement = seen + 1, agreement + sighting[AGREEMENT]
    return seen, agreement


@helper
def _scan_points(
    retina: Retina,
    level: int,
    network: tuple[np.ndarray, np.ndarray],
    chroma: float,
    spacing: float,
    warp: Any,
    scratch: Workspace,
) -> int:
    """Fill a surface and an origin for each point in sight, and count them."""
    (points, fields), scale, seen = network, 2.0 ** (level / 2), 0
    for index in range(len(points)):
        point = points[index]
        found_in, x_px, y_px, centre, axes = _aim(retina, level, scale, point, spacing, warp)
        if found_in >= 0:
            window, surface = retina.windows[found_in], scratch.surfaces[seen]
            scan(retina.pixels, window, centre, axes, point, fields[index], chroma, scratch.grid, scratch.wide, surface)
            xu, xv, yu, yv = lane(axes, 0), lane(axes, 1), lane(axes, 2), lane(axes, 3)
            store(scratch.origins[seen], 0, pixel(point[0], point[1], x_px, y_px))
            store(scratch.origins[seen], 4, pixel(yv, -xv, -yu, xu) * (1 / (scale * max(xu * yv - xv * yu, 1e-3))))
            seen += 1
    return seen


@helper
def _pull_to_best_shifts(seen: int, stiffness: float, warp: Any, scratch: Workspace) -> None:
    pose, bend, bounds = warp
    for index in range(seen):
        origin = scratch.origins[index]
        u, v = bent(bend, bounds, origin[0], origin[1])
        x_px, y_px, _ = project(pose, u, v)
        x_px, y_px = x_px - origin[2], y_px - origin[3]
        across, down = origin[4] * x_px + origin[5] * y_px, origin[6] * x_px + origin[7] * y_px
        uu, uv, vv, pull_u, pull_v, agreement = best_shift(scratch.surfaces[index], across, down, stiffness)
        trust = max(agreement, 0.05) ** 2
        store(scratch.pulls[index], 0, pixel(uu, uv, vv, pull_u) * trust)
        store(scratch.pulls[index], 4, pixel(pull_v * trust, origin[0], origin[1], 0))


@helper
def _mend(
    seen: int, table: np.ndarray, anchor_count: int, spacing: float, may_bend: bool, warp: Any, scratch: Workspace
) -> None:
    """Follow the first `seen` pulls, and the anchors."""
    (pose, bend, bounds), pulls = warp, scratch.pulls[: seen + anchor_count]
    for anchor in range(anchor_count):
        _pull_to_match(table[:, scratch.anchors[anchor]], pose, bend, bounds, spacing, pulls[seen + anchor])
    mend_pose(pulls, spacing, pose, scratch.normal)
    if may_bend:
        mend_bend(pulls, spacing, bounds, bend, scratch.nodes)


@inline
def _pull_to_match(
    match: np.ndarray, pose: np.ndarray, bend: np.ndarray, bounds: np.ndarray, spacing: float, pull: np.ndarray
) -> None:
    u, v = bent(bend, bounds, match[U], match[V])
    x, y, depth = project(pose, u, v)
    xu, xv, yu, yv = slopes(pose, x, y, depth / spacing)
    area, miss_x, miss_y = max(xu * yv - xv * yu, 1e-3), match[X] - x, match[Y] - y
    precision = min(0.2 * area / match[SCALE] ** 2, 0.3)
    trust = match[WEIGHT] * precision / (1 + (miss_x**2 + miss_y**2) / (2 * match[SCALE]) ** 2)
    store(pull, 0, pixel(1, 0, 1, (yv * miss_x - xv * miss_y) / area) * trust)
    store(pull, 4, pixel((xu * miss_y - yu * miss_x) / area * trust, match[U], match[V], 0))
