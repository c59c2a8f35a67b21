"""Mend a pose from what the salient points ask for.

A homography explains a flat face. On top of it, a coarse and stiff grid of offsets (the bend) takes
up the parallax of a solid object seen from another side.
"""

from __future__ import annotations

import numpy as np

from active_vision.retina.kernels import helper, inline
from active_vision.retina.lanes import lane, load4, load8, store

BEND_NODES = 6
"""A bend is a (BEND_NODES, BEND_NODES, 2) float32 grid over the view's bounds, in view units."""

# Columns of a pull: the normal equations of one point's shift, in field steps, and its place in the view.
UU, UV, VV, PULL_U, PULL_V, AT_U, AT_V = range(7)
PULL_COLUMNS = 8
NORMAL_SHAPE = (11, 8)
"""Scratch for `mend_pose`: an 8x8 system, its right side, and two rows of a Jacobian."""

_POINT_SIGMA_FIELDS = 0.3
_STEP_SIGMA = 0.15
_PERSPECTIVE_SIGMA = 0.12
_BEND_STIFFNESS = 0.1
_NO_ROW = np.zeros(8, np.float32)


@helper
def mend_pose(pulls: np.ndarray, spacing: float, pose: np.ndarray, normal: np.ndarray) -> None:
    """One damped Gauss-Newton step on the homography. What it leaves unexplained stays in `pulls`."""
    for row in range(11):
        store(normal, 8 * row, load8(_NO_ROW, 0))
    step, of_u, of_v = normal[8], normal[9], normal[10]
    for index in range(len(pulls)):
        pull = pulls[index]
        u, v = pull[AT_U], pull[AT_V]
        of_u[0], of_u[1], of_u[2], of_u[6], of_u[7] = 1, u, v, -u * u, -u * v
        of_v[3], of_v[4], of_v[5], of_v[6], of_v[7] = 1, u, v, -u * v, -v * v
        along_u, along_v = load8(of_u, 0), load8(of_v, 0)
        weighted_u, weighted_v = along_u * pull[UU] + along_v * pull[UV], along_u * pull[UV] + along_v * pull[VV]
        for row in range(8):
            store(normal, 8 * row, load8(normal, 8 * row) + weighted_u * of_u[row] + weighted_v * of_v[row])
        store(step, 0, load8(step, 0) + (along_u * pull[PULL_U] + along_v * pull[PULL_V]) * spacing)
    noise = (_POINT_SIGMA_FIELDS * spacing) ** 2
    for row in range(6):
        normal[row, row] += noise / _STEP_SIGMA**2
    for axis in range(2):
        normal[6 + axis, 6 + axis] += noise / _PERSPECTIVE_SIGMA**2
        step[6 + axis] -= noise / _PERSPECTIVE_SIGMA**2 * pose[2, axis]
    _solve_in_place(normal, step)
    depth = 1 + pose[2, 0] * step[0] + pose[2, 1] * step[3]
    for row in range(3):
        a, b, c = pose[row, 0] / depth, pose[row, 1] / depth, pose[row, 2] / depth
        pose[row, 0] = a + a * step[1] + b * step[4] + c * step[6]
        pose[row, 1] = b + a * step[2] + b * step[5] + c * step[7]
        pose[row, 2] = c + a * step[0] + b * step[3]
    for index in range(len(pulls)):
        pull = pulls[index]
        u, v = pull[AT_U], pull[AT_V]
        nearer = step[6] * u + step[7] * v
        moved_u = (step[0] + step[1] * u + step[2] * v - nearer * u) / spacing
        moved_v = (step[3] + step[4] * u + step[5] * v - nearer * v) / spacing
        pull[PULL_U] -= pull[UU] * moved_u + pull[UV] * moved_v
        pull[PULL_V] -= pull[UV] * moved_u + pull[VV] * moved_v


@inline
def _solve_in_place(matrix: np.ndarray, vector: np.ndarray) -> None:
    """Gauss-Jordan elimination of a positive definite 8x8 system; the call to LAPACK alone would cost more."""
    for pivot in range(8):
        inverse = np.float32(1) / matrix[pivot, pivot]
        for row in range(8):
            if row != pivot:
                factor = matrix[row, pivot] * inverse
                store(matrix, 8 * row, load8(matrix, 8 * row) - load8(matrix, 8 * pivot) * factor)
                vector[row] -= factor * vector[pivot]
    for row in range(8):
        vector[row] /= matrix[row, row]


@inline
def _bend_cell(bounds: np.ndarray, u: float, v: float) -> tuple[int, float, float]:
    """The node above and left of a view position, and how far down and across from it the position lies."""
    across = min(max((u - bounds[0]) / (bounds[2] - bounds[0]), 0), 0.999) * (BEND_NODES - 1)
    down = min(max((v - bounds[1]) / (bounds[3] - bounds[1]), 0), 0.999) * (BEND_NODES - 1)
    return int(down) * BEND_NODES + int(across), down - int(down), across - int(across)


@inline
def bent(bend: np.ndarray, bounds: np.ndarray, u: float, v: float) -> tuple[float, float]:
    """A view position, moved by the bend."""
    node, down, across = _bend_cell(bounds, u, v)
    pair = load4(bend, 2 * node) * (1 - down) + load4(bend, 2 * (node + BEND_NODES)) * down
    return (
        u + lane(pair, 0) * (1 - across) + lane(pair, 2) * across,
        v + lane(pair, 1) * (1 - across) + lane(pair, 3) * across,
    )


@inline
def relax(bend: np.ndarray, kept_share: float) -> None:
    for at in range(0, bend.size, 4):
        store(bend, at, load4(bend, at) * kept_share)


@helper
def mend_bend(pulls: np.ndarray, spacing: float, bounds: np.ndarray, bend: np.ndarray, nodes: np.ndarray) -> None:
    """Move each node as the points around it ask. `nodes` is scratch, with a pull's row for each."""
    for node in range(BEND_NODES**2):
        store(nodes, PULL_COLUMNS * node, load8(_NO_ROW, 0))
    for index in range(len(pulls)):
        pull = pulls[index]
        node, down, across = _bend_cell(bounds, pull[AT_U], pull[AT_V])
        for corner in range(4):
            share = (down if corner // 2 else 1 - down) * (across if corner % 2 else 1 - across)
            at = PULL_COLUMNS * (node + corner // 2 * BEND_NODES + corner % 2)
            store(nodes, at, load8(nodes, at) + load8(pull, 0) * share)
    for node in range(BEND_NODES**2):
        pull, offset = nodes[node], bend[node // BEND_NODES, node % BEND_NODES]
        uu, uv, vv = pull[UU] + _BEND_STIFFNESS, pull[UV], pull[VV] + _BEND_STIFFNESS
        gain = spacing / (uu * vv - uv * uv)
        offset[0] += gain * (vv * pull[PULL_U] - uv * pull[PULL_V])
        offset[1] += gain * (uu * pull[PULL_V] - uv * pull[PULL_U])
