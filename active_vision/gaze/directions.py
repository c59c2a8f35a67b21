"""Directions are unit vectors on the head's base: x forward, y left, z up (REP 103).

As angles they are (pan, tilt) in radians: pan is positive to the left, and tilt is positive upwards.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np


def direction_of(angles_rad: Sequence[float] | np.ndarray) -> np.ndarray:
    """(..., 2) pan and tilt as (..., 3) directions."""
    angles = np.asarray(angles_rad, float)
    cosines, sines = np.cos(angles), np.sin(angles)
    directions = np.empty((*angles.shape[:-1], 3))
    directions[..., 0] = cosines[..., 0] * cosines[..., 1]
    directions[..., 1] = sines[..., 0] * cosines[..., 1]
    directions[..., 2] = sines[..., 1]
    return directions


def angles_of(directions: np.ndarray) -> np.ndarray:
    """(..., 3) vectors of any length as (..., 2) pan and tilt."""
    x, y, z = directions[..., 0], directions[..., 1], directions[..., 2]
    angles = np.empty((*directions.shape[:-1], 2))
    angles[..., 0], angles[..., 1] = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    return angles


def pan_and_tilt(direction: np.ndarray) -> tuple[float, float]:
    """As `angles_of`, for one direction, which plain floats do far quicker."""
    x, y, z = direction.tolist()
    return math.atan2(y, x), math.atan2(z, math.hypot(x, y))


def unit(vectors: np.ndarray) -> np.ndarray:
    """(..., 3) vectors scaled to length 1."""
    if vectors.ndim == 1:
        return vectors / math.hypot(*vectors.tolist())
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))


def separation_rad(first: np.ndarray, second: np.ndarray) -> float:
    """The angle between two directions."""
    return 2 * math.asin(min(math.dist(first.tolist(), second.tolist()) / 2, 1.0))


def rotation_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The shortest rotation vector that takes one direction to another."""
    (x, y, z), (u, v, w) = first.tolist(), second.tolist()
    axis = y * w - z * v, z * u - x * w, x * v - y * u
    gain = separation_rad(first, second) / (math.hypot(*axis) + 1e-12)
    return np.array([gain * each for each in axis])


def turn(rotation_rad: np.ndarray) -> np.ndarray:
    """The 3x3 matrix of a rotation vector."""
    return cv2.Rodrigues(rotation_rad)[0]


def head_rotation(pan_rad: float, tilt_rad: float, roll_rad: float = 0.0) -> np.ndarray:
    """The 3x3 rotation from a camera's optical axes (x right, y down, z forward) to the base's.

    A positive roll turns the camera clockwise, as seen from behind it.
    """
    cos_pan, sin_pan, cos_tilt, sin_tilt = math.cos(pan_rad), math.sin(pan_rad), math.cos(tilt_rad), math.sin(tilt_rad)
    cos_roll, sin_roll = math.cos(roll_rad), math.sin(roll_rad)
    right, down = (sin_pan, -cos_pan, 0.0), (cos_pan * sin_tilt, sin_pan * sin_tilt, -cos_tilt)
    forward = cos_pan * cos_tilt, sin_pan * cos_tilt, sin_tilt
    rows = zip(right, down, forward, strict=True)
    return np.array([(x * cos_roll + y * sin_roll, y * cos_roll - x * sin_roll, z) for x, y, z in rows])
