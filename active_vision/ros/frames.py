"""Frames from any camera driver, each with its time and its camera model."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from active_vision.errors import InputError
from active_vision.gaze.camera import Camera
from active_vision.heads.profile import NO_HEAD, Profile
from active_vision.ros import cdr
from active_vision.ros.camera_info import camera_of
from active_vision.ros.images import read_image_message, stated_size_px
from active_vision.ros.node import VisionNode, seconds_of
from active_vision.ros.topics import NEWEST, Inbox, best_effort

COMPRESSED = "/compressed"
_SMALLEST_SIDE_PX = 16
_STRAY_STAMP_S = 2.0


@dataclass
class Frame:
    header: Header
    time_s: float
    """The stamp, or the best guess at it if it is zero or strays from its neighbours'."""
    camera: Camera
    decode: Callable[[], np.ndarray]

    @cached_property
    def image(self) -> np.ndarray:
        """Decoded when first needed, which for a skipped frame is never."""
        return self.decode()


def suitable_qos(node: Node, topic: str) -> QoSProfile:
    """Reliable delivery suits only a reliable publisher, but without it a large frame is often lost."""
    offered = {each.qos_profile.reliability for each in node.get_publishers_info_by_topic(topic)}
    return NEWEST if offered == {ReliabilityPolicy.RELIABLE} else best_effort(1)


class FrameInput:
    """Calls `on_frame` with the newest frame. Call `tick` now and then, so that it follows the publisher's QoS.

    `camera_info` is sought beside the image topic, as image_transport does, unless it is remapped.
    """

    def __init__(
        self,
        node: VisionNode,
        on_frame: Callable[[Frame], None],
        profile: Profile = Profile(NO_HEAD),  # noqa: B008
        topic: str = "image_raw",
        compressed: bool = False,
        wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        self._node, self._on_frame, self._profile, self._wanted = node, on_frame, profile, wanted
        self._health = health = node.health
        validate_topic_name(topic)
        resolved = node.resolve_topic_name(topic)
        base = resolved.removesuffix(COMPRESSED)
        self.topic: str = base + COMPRESSED if compressed else resolved
        self._type = Image if self.topic == base else CompressedImage
        folder, _, name = base.rpartition("/")
        self._rectified = "rect" in name.split("_")
        remapped = node.resolve_topic_name("camera_info") != node.resolve_topic_name("camera_info", only_expand=True)
        info_topic = "camera_info" if remapped else f"{folder}/camera_info"
        self._infos = Inbox(node, CameraInfo, info_topic, best_effort(1), raw=True)
        self._info, self._has_heard = b"", False
        self._known: tuple[object, Camera] | None = None
        self._age_s = self._last_age_s = math.nan
        health.expect(self.topic, self._type)
        health.facts |= {"image": self.topic, "camera_info": self._infos.topic}
        self.tick()

    def tick(self) -> None:
        has_heard, self._has_heard = self._has_heard, False
        if has_heard and self._node.intake.qos_profile.reliability == ReliabilityPolicy.RELIABLE:
            return  # nothing could be better, and asking ROS's graph takes time
        node, qos = self._node, suitable_qos(self._node, self.topic)
        if node.intake is None or qos.reliability != node.intake.qos_profile.reliability:
            node.open_intake(self._type, self.topic, self._on_message, qos)

    def _on_message(self, serialized: bytes) -> None:
        self._health.heard(self.topic)
        self._has_heard = True
        if not self._wanted():
            return
        with self._health.working("frame"):
            message = cdr.read_image(serialized) if self._type is Image else deserialize_message(serialized, self._type)
            width_px, height_px = stated_size_px(message)
            if min(width_px, height_px) < _SMALLEST_SIDE_PX:
                raise InputError(f"{width_px}x{height_px} pixels are too few to see anything in")
            header, camera = message.header, self._camera(width_px, height_px)
            self._on_frame(Frame(header, self._time_s(header), camera, lambda: read_image_message(message)))

    def _time_s(self, header: Header) -> float:
        now_s, stamp_s = self._node.now_s(), seconds_of(header.stamp)
        if stamp_s == 0:
            self._health.warn("stamp", f"frames on {self.topic} are stamped zero, so their arrival times are used")
            return now_s
        # A clock that really jumped is believed at the second frame.
        age_s, earlier_ages_s = now_s - stamp_s, (self._age_s, self._last_age_s)
        self._last_age_s = age_s
        if all(abs(age_s - each) > _STRAY_STAMP_S for each in earlier_ages_s):
            self._health.warn("stamp", f"a frame's stamp strays {self._age_s - age_s:+.1f} s from its neighbours'")
            return now_s - self._age_s
        self._age_s = age_s
        return stamp_s

    def _camera(self, width_px: int, height_px: int) -> Camera:
        self._info = next(iter(self._infos), self._info)
        described = self._info[cdr.STAMP_END :], width_px, height_px
        if self._known is not None and self._known[0] == described:
            return self._known[1]
        roll_rad, across_rad = math.radians(self._profile.roll_deg), math.radians(self._profile.field_of_view_deg)
        guess, camera = Camera.from_field_of_view(width_px, height_px, across_rad, roll_rad), None
        with self._health.surviving("camera_info"):
            if self._info:
                info = deserialize_message(self._info, CameraInfo)
                camera = camera_of(info, width_px, height_px, roll_rad, self._rectified)
            self._known = described, camera or guess  # a bad one is read, and reported, again
        self._health.facts["calibrated"] = camera is not None
        return camera or guess
