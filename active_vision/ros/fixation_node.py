"""fixation_node: accumulates evidence, confirms objects, and moves the head."""

from __future__ import annotations

import math
from collections import deque
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, String
from std_srvs.srv import SetBool
from visualization_msgs.msg import MarkerArray

from active_vision.errors import InputError
from active_vision.gaze.camera import Viewpoint
from active_vision.gaze.directions import unit
from active_vision.gaze.messages import Decision, Status
from active_vision.heads.profile import load_profile
from active_vision.pipeline.fixation_step import FixationStep
from active_vision.pipeline.observation import Observation
from active_vision.ros.base_input import BaseInput
from active_vision.ros.head_control import HeadControl
from active_vision.ros.links import ParcelInput
from active_vision.ros.markers import markers_message
from active_vision.ros.node import VisionNode, seconds_of
from active_vision.ros.overlay import Overlay
from active_vision.ros.parcels import Findings, Names, unpack
from active_vision.ros.positions import Positions
from active_vision.ros.reports import fixation_message, objects_message, state_message
from active_vision.ros.requests import RequestOutlet
from active_vision.ros.topics import LATCHED, NEWEST, Outlet
from active_vision.ros.vision_reports import detections_message, vision_outlet
from active_vision.ros.warm_up import practice_accumulating

_MARKER_PERIOD_S = 0.5
_REMEMBERED_VIEWPOINTS = 150


class FixationNode(VisionNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("fixation", **options)
        profile = load_profile(self.settings["head"])
        self.health.facts["head"] = self.settings["head"]
        self._control = HeadControl(self, profile) if profile.head else None
        self._step = FixationStep((), profile.head, idle=self._is_idle(self.settings["explore"]))
        self._knows_names, self._enabled, self._pause_reason, self._refusal = False, True, "", ""
        self._viewpoints: deque[tuple[Header, Viewpoint]] = deque(maxlen=_REMEMBERED_VIEWPOINTS)
        self._announced: tuple[Status, str, str] | None = None
        self._marked_s = -math.inf

        self._request = RequestOutlet(self)
        self._fixation = Outlet(self, PointStamped, "fixation")
        self._objects = Outlet(self, DiagnosticArray, "objects")
        self._detections = vision_outlet(self, "Detection2DArray", "detections")
        self._markers = Outlet(self, MarkerArray, "markers", NEWEST)
        self._overlay = Overlay(self)
        self._base = BaseInput(self, self._step)
        self._positions = Positions(self, self._base)
        self._state = self.create_publisher(DiagnosticArray, "state", LATCHED)
        self.upstream = ParcelInput(self, "evidence", Findings, self._on_findings)
        self.create_subscription(PointCloud2, "names", self._on_names, LATCHED, raw=True)
        self.create_subscription(String, "target", self._on_target, NEWEST)
        self.create_subscription(PointStamped, "look_at", self._on_look_at, NEWEST)
        self.create_service(SetBool, "enable", self._on_enable)
        self.last_acts.callback(self._enable, False)
        self._announce(self._step.status_at(self.now_s()))

    def warm_up(self) -> None:
        practice_accumulating()

    def tick(self) -> None:
        self._overlay.tick()
        self._base.tick()
        self._positions.tick()
        with self.health.surviving("head"):
            self._review_pause()
        super().tick()

    def apply(self, name: str, value: Any) -> None:
        if name == "explore":
            self._step.set_idle(self._is_idle(value))
        elif name == "target" and self._knows_names:
            self._aim_at(value)
        self._announce(self._step.status_at(self.now_s()))

    def _enable(self, enabled: bool) -> None:
        self._enabled = enabled
        with self.health.surviving("head"):
            self._review_pause()

    def _is_idle(self, explore: bool) -> bool:
        """A fixed camera can safely explore all the time."""
        return self._control is not None and not explore

    def _on_findings(self, findings: Findings, header: Header) -> None:
        self._viewpoints.append((header, findings.observation.viewpoint))
        if self._control:
            self._control.notice(findings)
        self._review_pause()
        with self.health.surviving("odometry"):
            self._base.notice(findings.observation.viewpoint, findings.observation.stamp_s, header)
        decision = self._step.step(findings.observation, self.now_s())
        if self._control and not self._pause_reason:
            with self.health.surviving("head"):
                self._control.steer(decision.command)
        self._report(findings.observation, decision, header)

    def _report(self, observation: Observation, decision: Decision, header: Header) -> None:
        self._fixation.offer(fixation_message, decision.fovea, observation.viewpoint, header)
        self._request.offer(decision.request, header)
        self._objects.offer(objects_message, decision.objects, header)
        if self._detections:
            self._detections.offer(detections_message, decision.objects, header)
        self._announce(decision.status)
        self._positions.offer(observation, decision, header)
        if abs(observation.stamp_s - self._marked_s) >= _MARKER_PERIOD_S and self._markers.wanted:
            self._marked_s = observation.stamp_s
            self._markers.offer(markers_message, decision.objects, self._step.coverage(), observation.viewpoint, header)
        self._overlay.offer(observation, decision, header)

    def _review_pause(self) -> None:
        reason = self._control.reason_to_pause() if self._control else ""
        reason = reason if self._enabled else "disabled"
        if reason == self._pause_reason:
            return
        was_free, self._pause_reason = not self._pause_reason, reason
        self._step.set_paused(bool(reason))
        if was_free and self._control:
            self._control.stop(self._step.stop(self.now_s()))
        self._announce(self._step.status_at(self.now_s()))

    def _announce(self, status: Status) -> None:
        if (status, self._pause_reason, self._refusal) != self._announced:
            self._announced = status, self._pause_reason, self._refusal
            self._state.publish(state_message(*self._announced))
            self.health.facts |= {"state": status.state, "target": status.target}

    def _aim_at(self, target: str) -> None:
        try:
            self._step.set_target(target)
            self._refusal = ""
        except InputError as error:
            self._refusal = str(error)
            raise
        finally:
            self._announce(self._step.status_at(self.now_s()))

    def _on_names(self, serialized: bytes) -> None:
        with self.health.surviving("target"):
            names = unpack(serialized, Names)[0].names
            self._step.set_names(names)
            self._knows_names, self.health.facts["objects"] = True, len(names)
            if self.settings["target"] != self._step.status_at(self.now_s()).target:
                self._aim_at(self.settings["target"])

    def _on_target(self, message: String) -> None:
        (result,) = self.set_parameters([Parameter("target", value=message.data)])
        if not result.successful:
            self.health.warn("target", f"target: {result.reason}")

    def _on_look_at(self, message: PointStamped) -> None:
        with self.health.surviving("look_at"):
            point, frame_id = np.array([message.point.x, message.point.y, message.point.z]), message.header.frame_id
            if not 1e-9 < np.abs(point).max() < 1e12:
                raise InputError("the point must be finite, and not the origin")
            if frame_id:
                point = self._viewpoint_at(message.header).rotation @ point
            self._step.look_at(unit(point))

    def _viewpoint_at(self, header: Header) -> Viewpoint:
        if not self._viewpoints:
            raise InputError("no frame has come yet")
        newest_header, newest = self._viewpoints[-1]
        if header.frame_id != newest_header.frame_id:
            raise InputError(f"its frame_id must be '{newest_header.frame_id}', or empty for the head's base")
        stamp_s = seconds_of(header.stamp)
        return (
            min(self._viewpoints, key=lambda each: abs(seconds_of(each[0].stamp) - stamp_s))[1] if stamp_s else newest
        )

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._enable(request.data)
        response.success, response.message = True, f"paused: {self._pause_reason}" if self._pause_reason else "enabled"
        return response
