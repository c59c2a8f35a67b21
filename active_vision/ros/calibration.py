"""A real head and camera, as calibration sees them."""

from __future__ import annotations

import time
from typing import Any

import numpy as np
import rclpy

from active_vision.errors import InputError
from active_vision.gaze.head import HeadCommand
from active_vision.heads.calibration import Shot
from active_vision.heads.profile import Profile
from active_vision.ros.frames import Frame, FrameInput
from active_vision.ros.head_input import JointInput
from active_vision.ros.head_output import head_output
from active_vision.ros.node import VisionNode

_FIRST_WAIT_S, _LATER_WAIT_S = 8.0, 2.0
_OLDEST_FRAME_S = 0.5


class CalibrationRig(VisionNode):
    """Gives a shot only when frames and joints are fresh and the controller listens, so only then can the head move."""

    def __init__(self, profile: Profile, image_topic: str, **options: Any) -> None:
        super().__init__("calibration", **options)
        self._profile, self._joints, self._output = profile, JointInput(self, profile), head_output(self, profile)
        self._frames = FrameInput(self, self._on_frame, profile, image_topic)
        self._shot: Shot | None = None
        self._wait_s = _FIRST_WAIT_S

    def tick(self) -> None:
        self._frames.tick()
        self._joints.read()
        super().tick()

    def next_shot(self) -> Shot:
        self._shot, deadline_s = None, time.monotonic() + self._wait_s
        while self._shot is None:
            if time.monotonic() > deadline_s:
                raise InputError("; ".join(self.health.problems.values()) or f"frames stopped on {self._frames.topic}")
            rclpy.spin_once(self, timeout_sec=0.1)
        self._wait_s = _LATER_WAIT_S
        return self._shot

    def send(self, command: HeadCommand) -> None:
        self._output.send(command)

    def _on_frame(self, frame: Frame) -> None:
        if obstacle := self._output.obstacle():
            raise InputError(obstacle)
        if abs(age_s := self.now_s() - frame.time_s) > _OLDEST_FRAME_S:
            raise InputError(f"its stamp is {age_s:.1f} s behind the clock; a simulation needs --use-sim-time")
        joints = self._joints.read()
        # Without feedback the joint states, if any, echo the last command, which is where to start from.
        known_rad = joints.newest() if self._profile.feedback == "none" else joints.at(frame.time_s)[:2]
        angles_rad = None if known_rad is None else np.array(known_rad)
        self._shot = Shot(frame.image, frame.time_s, self.now_s(), angles_rad)
