"""The few standard messages that go with every frame, read and written in their serialized form.

rclpy's message objects cost more to build and convert than a tracked frame costs to examine, and copy their bytes
twice. The format is plain CDR: four bytes that give the byte order, then each field aligned to its own size.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from builtin_interfaces.msg import Time
from std_msgs.msg import Header

from active_vision.errors import InputError

_LITTLE_ENDIAN = b"\0\1\0\0"
STAMP_END = len(_LITTLE_ENDIAN) + 8
"""Where a stamped message's stamp ends."""

Field = tuple[str, int, int, int]
"""A PointField's name, offset, datatype and count."""
Status = tuple[str, str, Sequence[tuple[str, str]]]
"""A DiagnosticStatus's name, message, and keys with their values."""


class RawImage(NamedTuple):
    """The fields of a sensor_msgs/Image, sharing the serialized message's memory."""

    header: Header
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: memoryview


class RawCloud(NamedTuple):
    """What matters of a sensor_msgs/PointCloud2."""

    header: Header
    points: int
    fields: list[Field]
    is_bigendian: int
    data: memoryview


def read_image(serialized: bytes) -> RawImage:
    order, header, at = _read_header(serialized)
    height, width = _read(serialized, order + "II", at)
    encoding, at = _read_text(serialized, order, at + 8)
    step, size = _read(serialized, order + "II", _aligned(at + 1))
    at, is_bigendian = _aligned(at + 1) + 8, serialized[at]
    return RawImage(header, height, width, encoding, is_bigendian, step, memoryview(serialized)[at : at + size])


def read_cloud(serialized: bytes) -> RawCloud:
    order, header, at = _read_header(serialized)
    (height, width, count), at, fields = _read(serialized, order + "III", at), at + 12, []
    for _ in range(count):
        name, at = _read_text(serialized, order, at)
        offset, datatype, items = _read(serialized, order + "IB3xI", _aligned(at))
        fields.append((name, offset, datatype, items))
        at = _aligned(at) + 12
    is_bigendian, size = _read(serialized, order + "B11xI", at)
    return RawCloud(header, height * width, fields, is_bigendian, memoryview(serialized)[at + 16 : at + 16 + size])


def _read_header(serialized: bytes) -> tuple[str, Header, int]:
    """The byte order for `struct`, the header, and where the next field begins."""
    order = "<" if serialized[1] & 1 else ">"
    seconds, nanoseconds = _read(serialized, order + "iI", len(_LITTLE_ENDIAN))
    frame_id, end = _read_text(serialized, order, STAMP_END)
    return order, Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=frame_id), _aligned(end)


def _read_text(serialized: bytes, order: str, at: int) -> tuple[str, int]:
    """A string, and where it ends."""
    end = at + 4 + _read(serialized, order + "I", at)[0]
    return serialized[at + 4 : end - 1].decode(errors="replace"), end


def _read(serialized: bytes, layout: str, at: int) -> tuple[int, ...]:
    try:
        return struct.unpack_from(layout, serialized, at)
    except struct.error as error:
        raise InputError("the message is cut short") from error


def _aligned(at: int) -> int:
    return at + 3 & ~3


def cloud_bytes(header: Header, points: int, fields: Sequence[Field], point_bytes: int, data: Iterable[Any]) -> bytes:
    """A dense PointCloud2 of one row. `data` are contiguous buffers."""
    described = [_name(name) + struct.pack("<IB3xI", *numbers) for name, *numbers in fields]
    shape = struct.pack("<III", 1, points, len(fields))
    sizes = struct.pack("<4xIII", point_bytes, points * point_bytes, points * point_bytes)
    return b"".join([_header(header), shape, *described, sizes, *data, b"\1"])


def diagnostics_bytes(header: Header, statuses: Sequence[Status]) -> bytes:
    """A DiagnosticArray whose levels are all OK."""
    parts, has_padding = [_header(header), struct.pack("<I", len(statuses))], False
    for name, message, entries in statuses:
        # A level is one zero byte, which needs no room of its own if the string before it was padded.
        parts += bytes(0 if has_padding else 4), _name(name), _name(message), _name("")
        parts += struct.pack("<I", len(entries)), *[_name(key) + _text(value) for key, value in entries]
        has_padding = bool(entries) and len(entries[-1][1].encode()) % 4 != 3
    return b"".join(parts)


def point_bytes(header: Header, x: float, y: float, z: float) -> bytes:
    """A PointStamped."""
    start = _header(header)
    return start + bytes((len(start) - len(_LITTLE_ENDIAN)) % 8) + struct.pack("<3d", x, y, z)


def _header(header: Header) -> bytes:
    stamp = header.stamp
    return _LITTLE_ENDIAN + struct.pack("<iI", stamp.sec, stamp.nanosec) + _name(header.frame_id)


def _text(text: str) -> bytes:
    """A string, padded for a four-byte field to follow."""
    encoded = text.encode()
    return (len(encoded) + 1).to_bytes(4, "little") + encoded + bytes(4 - len(encoded) % 4)


_name = lru_cache(maxsize=4096)(_text)
