"""Receptive-field vectors as a point cloud with named fields."""

from __future__ import annotations

import numpy as np
from sensor_msgs.msg import PointField
from std_msgs.msg import Header

from active_vision.errors import InputError
from active_vision.retina.basis import VECTOR_SIZE
from active_vision.retina.features import PLACE_COLUMNS, SCALE_PX, Features
from active_vision.ros.cdr import cloud_bytes, read_cloud

_FIELDS = [
    (name, 4 * column, PointField.FLOAT32, VECTOR_SIZE if name == "vector" else 1)
    for column, name in enumerate([*PLACE_COLUMNS, "vector"])
]
_COLUMNS = len(PLACE_COLUMNS) + VECTOR_SIZE
_LARGEST_VALUE = 1e6


def features_message(features: Features, header: Header) -> bytes:
    rows = np.hstack(features).astype("<f4", copy=False)
    return cloud_bytes(header, len(rows), _FIELDS, 4 * _COLUMNS, [rows])


def read_features(serialized: bytes) -> tuple[Features, Header]:
    header, count, fields, is_bigendian, data = read_cloud(serialized)
    if fields != _FIELDS or is_bigendian or len(data) != 4 * _COLUMNS * count:
        raise InputError(f"each point must hold float32 {', '.join(PLACE_COLUMNS)} and vector[{VECTOR_SIZE}]")
    rows = np.frombuffer(data, "<f4").reshape(count, _COLUMNS)
    if not (np.abs(rows).max(initial=0) < _LARGEST_VALUE and rows[:, SCALE_PX].min(initial=1) > 0):
        raise InputError("every value must be finite, and every scale positive")
    return Features(rows[:, : len(PLACE_COLUMNS)].copy(), rows[:, len(PLACE_COLUMNS) :].copy()), header
