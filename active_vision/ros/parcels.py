"""The nodes' own values as standard messages, so that the package defines none.

A parcel is a cloud of one point with two byte fields: `arrays`, and `layout`, JSON that says what they make up.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from types import UnionType
from typing import Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from sensor_msgs.msg import PointField
from std_msgs.msg import Header

from active_vision.errors import InputError
from active_vision.gaze.camera import Camera, Viewpoint
from active_vision.gaze.head import HeadCommand
from active_vision.pipeline.observation import Observation, Sight
from active_vision.retina.features import Features
from active_vision.ros.cdr import cloud_bytes, read_cloud

Value = TypeVar("Value")
_ALIGNMENT = 16


class HeadNews(NamedTuple):
    """What the feature node, which has both pictures and joints, knows about the head."""

    profile: str
    """A digest of its profile, which must be the fixation node's too."""
    slack_rad: np.ndarray
    fault: str


class Glimpse(NamedTuple):
    """On `retina`. The look's features are left out, since they travel on their own topic."""

    time_s: float
    viewpoint: Viewpoint
    sight: Sight
    feature_count: int
    head: HeadNews

    def with_features(self, features: Features) -> Glimpse:
        look = self.sight.look
        return self._replace(sight=self.sight._replace(look=look and look._replace(features=features)))


class Findings(NamedTuple):
    """On `evidence`."""

    observation: Observation
    head: HeadNews


class Sent(NamedTuple):
    """On `sent_command`, for a head with no feedback."""

    time_s: float
    command: HeadCommand


class Names(NamedTuple):
    """On `names`: those of the library's objects."""

    names: tuple[str, ...]


def pack(value: Any, header: Header) -> bytes:
    """A serialized PointCloud2 of a named tuple, which may hold arrays, dataclasses and whatever JSON can."""
    chunks: list[Any] = []
    size = 0

    def plain(part: Any) -> Any:
        nonlocal size
        if isinstance(part, np.ndarray):
            start, padding = size, -part.nbytes % _ALIGNMENT
            chunks.extend((np.ascontiguousarray(part), bytes(padding)))
            size += part.nbytes + padding
            return part.shape, part.dtype.str, start
        return part.item() if isinstance(part, np.generic) else [getattr(part, name) for name in _hints(part.__class__)]

    layout = json.dumps((type(value).__name__, value), default=plain, check_circular=False).encode()
    parts = [("arrays", 0, PointField.UINT8, size), ("layout", size, PointField.UINT8, len(layout))]
    return cloud_bytes(header, 1, parts, size + len(layout), [*chunks, layout])


def unpack(serialized: bytes, kind: type[Value]) -> tuple[Value, Header]:
    """The value in a parcel, and its header."""
    cloud = read_cloud(serialized)
    try:
        size = cloud.fields[1][1]
        name, parts = json.loads(str(cloud.data[size:], "ascii"))
        if name == kind.__name__:
            # A copy is aligned, and writable as kernels expect.
            return _builder(kind)(parts, bytearray(cloud.data[:size])), cloud.header  # type: ignore[arg-type, misc]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"the message is damaged, or from another version of active_vision ({error})") from error
    raise InputError(f"the message holds a {name}, not a {kind.__name__}")


@cache
def _hints(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)} if is_dataclass(kind) else hints


@cache
def _builder(kind: Any) -> Callable[[Any, bytearray], Any] | None:
    """What makes a value of this type from its JSON and the arrays' bytes. None if JSON gives it as it is."""
    origin = get_origin(kind)
    if kind is np.ndarray:
        return lambda part, data: np.ndarray(part[0], _numeric(part[1]), data, part[2])
    if origin is tuple:
        return lambda part, _: tuple(part)
    if origin in (list, UnionType) and (inner := _builder(get_args(kind)[0])):
        if origin is list:
            return lambda part, data: [inner(each, data) for each in part]
        return lambda part, data: part and inner(part, data)
    if not (is_dataclass(kind) or hasattr(kind, "_fields")):
        return None
    builders = [_builder(each) for each in _hints(kind).values()]
    make: Any = lru_cache(maxsize=4)(Camera) if kind is Camera else kind  # a camera caches what it works out
    return lambda part, data: make(
        *[build(each, data) if build else each for build, each in zip(builders, part, strict=True)]
    )


@lru_cache(maxsize=16)
def _numeric(code: str) -> np.dtype:
    if np.dtype(code).kind not in "biuf":
        raise TypeError(f"an array of {code}")
    return np.dtype(code)
