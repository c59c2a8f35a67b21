"""Where the head was at each frame's stamp, and whether its profile can be trusted."""

from __future__ import annotations

from collections import deque

import numpy as np
from sensor_msgs.msg import JointState, PointCloud2

from active_vision.gaze.camera import Viewpoint
from active_vision.gaze.messages import Request
from active_vision.heads.joints import STALE_S, JointHistory
from active_vision.heads.odometry import Odometry
from active_vision.heads.profile import Profile
from active_vision.heads.sign_guard import SignGuard
from active_vision.ros.frames import Frame
from active_vision.ros.node import VisionNode, seconds_of
from active_vision.ros.parcels import HeadNews, Sent, unpack
from active_vision.ros.topics import LATCHED_QUEUE, Inbox, best_effort

_WAITING_JOINT_STATES = 200
_SAFE_EXTRAPOLATION_S = 0.035
_REMEMBERED_LAGS = 30
_MOST_HELD_FRAMES = 16


class JointInput:
    """The profile's joint states."""

    def __init__(self, node: VisionNode, profile: Profile) -> None:
        self._node, self._history = node, JointHistory(profile)
        self._inbox = Inbox(node, JointState, profile.joint_states, best_effort(_WAITING_JOINT_STATES))
        if profile.feedback != "none":
            node.health.expect(self._inbox.topic, JointState)
            node.health.facts["joint_states"] = self._inbox.topic

    def read(self) -> JointHistory:
        """The history, with whatever has come since the last call."""
        health = self._node.health
        for message in self._inbox:
            health.heard(self._inbox.topic)
            with health.surviving("joint state"):
                time_s = seconds_of(message.header.stamp) or self._node.now_s()
                self._history.add(time_s, message.name, message.position)
        return self._history


class HeadInput:
    """The feature node's knowledge of the head."""

    def __init__(self, node: VisionNode, profile: Profile) -> None:
        self._node, self._profile, self._guard = node, profile, SignGuard()
        self._joints = JointInput(node, profile) if profile.head else None
        blind = profile.head is not None and profile.feedback == "none"
        self._sent = Inbox(node, PointCloud2, "sent_command", LATCHED_QUEUE, raw=True) if blind else None
        self._odometry: Odometry | None = None
        self._time_s = 0.0
        self._lags_s: deque[float] = deque(maxlen=_REMEMBERED_LAGS)
        self._held: deque[Frame] = deque(maxlen=_MOST_HELD_FRAMES)

    @property
    def news(self) -> HeadNews:
        slack_rad = self._odometry.slack_rad if self._odometry else np.zeros(2)
        return HeadNews(self._profile.digest, slack_rad, self._guard.fault)

    def tick(self) -> None:
        if self._joints:
            self._joints.read()

    def due(self, frame: Frame) -> Frame | None:
        """The frame to process now: this one, unless joint states are so sparse that frames must wait for them.

        Guessing far ahead would make still objects seem to move whenever the head starts or stops.
        """
        if self._joints is None or self._sent is not None:
            return frame
        lag_s = self._joints.read().lag_s(frame.time_s)
        if lag_s > STALE_S or (self._held and frame.time_s < self._held[-1].time_s):
            self._held.clear()
            return frame
        self._lags_s.append(lag_s)
        self._held.append(frame)
        # A steady delay, so that every frame is served although the joints come in fits.
        latest_s, due = frame.time_s - max(self._lags_s) + _SAFE_EXTRAPOLATION_S, None
        while self._held and (self._held[0].time_s <= latest_s or len(self._held) == _MOST_HELD_FRAMES):
            due = self._held.popleft()
        return due

    def viewpoint(self, frame: Frame, request: Request) -> Viewpoint:
        """Raises InputError, with the reason, if the joints' positions are not known."""
        if self._joints is None:
            return Viewpoint(frame.camera)
        if self._sent is None:
            seen = told = Viewpoint(frame.camera, *self._joints.read().at(frame.time_s))
        else:
            odometry = self._followed_odometry(self._sent, self._joints.read(), frame.time_s)
            target = request.poses[0] if request.target and len(request.poses) else None
            seen = odometry.viewpoint(frame.image, frame.camera, frame.time_s, target)
            told = Viewpoint(frame.camera, *odometry.told_rad.tolist())
        if not self._guard.is_sure:  # otherwise the frame may need no decoding
            self._guard.watch(frame.image, told, frame.time_s)
        return seen

    def _followed_odometry(self, inbox: Inbox, echoes: JointHistory, time_s: float) -> Odometry:
        assert self._profile.head is not None
        commands = [unpack(message, Sent)[0] for message in inbox]
        if self._odometry is None or time_s < self._time_s:
            known = self._odometry.told_rad.tolist() if self._odometry else echoes.newest()
            start_rad = commands[-1].command[:2] if commands else known
            self._odometry, commands = Odometry(self._profile.head, start_rad or (0.0, 0.0)), []
        for sent_s, command in commands:
            self._odometry.command(command, sent_s)
        self._time_s = time_s
        return self._odometry
