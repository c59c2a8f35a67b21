"""Depth images from any driver (REP 118), found by the time of the frame that they go with."""

from __future__ import annotations

import math
from collections import deque

import numpy as np
from rclpy.qos import QoSProfile
from sensor_msgs.msg import Image

from active_vision.errors import InputError
from active_vision.gaze.places import DepthImage
from active_vision.ros.frames import suitable_qos
from active_vision.ros.node import VisionNode, seconds_of
from active_vision.ros.topics import Inbox, best_effort

# Encoding -> NumPy's type, and metres per unit.
_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
_KEPT_IMAGES = 8
_WIDEST_GAP_S, _WIDEST_SLIP_RAD = 0.04, math.radians(0.5)


def read_depth_message(message: Image) -> DepthImage:
    """It shares the message's memory."""
    if message.encoding not in _ENCODINGS:
        raise InputError(f"the encoding must be 16UC1 (millimetres) or 32FC1 (metres), not '{message.encoding}'")
    code, unit_m = _ENCODINGS[message.encoding]
    kind = np.dtype(f"{'>' if message.is_bigendian else '<'}{code}")
    width, height, step = message.width, message.height, message.step
    if not width * height or step < width * kind.itemsize or len(message.data) < step * height:
        raise InputError(f"{width}x{height} pixels cannot be {len(message.data):,} bytes in rows of {step:,}")
    return DepthImage(np.ndarray((height, width), kind, message.data, 0, (step, kind.itemsize)), unit_m)


class DepthInput:
    """The topic `depth`. Call `tick` now and then, so that it follows the publisher's QoS."""

    def __init__(self, node: VisionNode) -> None:
        self._node, self._topic = node, node.resolve_topic_name("depth")
        self._inbox: Inbox | None = None
        self._images: deque[Image] = deque(maxlen=_KEPT_IMAGES)
        self.is_offered = False
        self.tick()

    def tick(self) -> None:
        node, self.is_offered = self._node, bool(self._node.count_publishers(self._topic))
        qos = suitable_qos(node, self._topic) if self.is_offered else best_effort(1)
        if self._inbox is None or qos.reliability != self._inbox.subscription.qos_profile.reliability:
            if self._inbox is not None:
                node.destroy_subscription(self._inbox.subscription)
            self._inbox = Inbox(node, Image, self._topic, QoSProfile(depth=_KEPT_IMAGES, reliability=qos.reliability))
        if not self.is_offered and self._topic != node.resolve_topic_name("depth", only_expand=True):
            node.health.warn("depth", f"objects get no positions, since nothing publishes {self._topic}")

    def has_reached(self, time_s: float) -> bool:
        """Whether a later image could be no nearer to this time than one that has come."""
        self._images.extend(self._inbox or ())
        return bool(self._images) and seconds_of(self._images[-1].header.stamp) >= time_s - 0.005

    def at(self, time_s: float, frame_id: str, speed_rad_s: float) -> DepthImage | None:
        """The image that shows what a frame did, if there is one. The faster the head, the nearer it must be."""
        gaps_s = [abs(seconds_of(each.header.stamp) - time_s) for each in self._images]
        gap_s = min(gaps_s, default=0.0)
        if gap_s > 1:
            raise InputError(f"its stamps are {gap_s:.1f} s from the frames'")
        if not gaps_s or gap_s > _WIDEST_GAP_S or gap_s * speed_rad_s > _WIDEST_SLIP_RAD:
            return None
        message = self._images[gaps_s.index(gap_s)]
        if frame_id and message.header.frame_id not in ("", frame_id):
            raise InputError(
                f"it is in the frame '{message.header.frame_id}', not the camera's '{frame_id}': "
                "give the driver's aligned or registered depth"
            )
        return read_depth_message(message)
