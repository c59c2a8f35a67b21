"""The web console's side of ROS: a client of the nodes' topics that costs them nothing while no browser is open."""

from __future__ import annotations

import math
import os
import threading
import time
from typing import Any

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PointStamped
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header, String
from std_srvs.srv import SetBool

from active_vision.console.robot import Picture
from active_vision.errors import InputError
from active_vision.gaze.camera import Viewpoint
from active_vision.ros.health import entries_of
from active_vision.ros.images import read_image_message
from active_vision.ros.parcels import Findings, unpack
from active_vision.ros.reports import read_objects
from active_vision.ros.teaching import LiveCamera, awaited
from active_vision.ros.topics import LATCHED, NEWEST, Inbox

_TOPICS = {
    "overlay": (Image, NEWEST),
    "posterior": (DiagnosticArray, NEWEST),
    "objects": (DiagnosticArray, NEWEST),
    "evidence": (PointCloud2, NEWEST),
    "state": (DiagnosticArray, LATCHED),
}
_STALE_S, _UNWATCHED_S, _PATIENCE_S = 2.0, 5.0, 2.0
_RECENT_NS = 3e9
_POSTERIOR_NAMES = 6


class ConsoleLink:
    """A console.robot.Robot. Nothing spins: each call takes the messages that it needs. Call `tick` now and then."""

    def __init__(self, namespace: str) -> None:
        try:
            self._node = Node(f"console_{os.getpid()}", namespace=namespace)
        except Exception as error:  # rclpy's naming errors share no narrower base across releases
            raise InputError(f"{namespace!r} is not a valid ROS namespace") from error
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._lock = threading.RLock()
        self._inboxes: dict[str, Inbox] = {}
        self._latest: dict[str, tuple[float, Any]] = {}
        self._asked_s = -math.inf
        self._target = self._node.create_publisher(String, "target", NEWEST)
        self._look_at = self._node.create_publisher(PointStamped, "look_at", NEWEST)
        self._enable = self._node.create_client(SetBool, "enable")

    def close(self) -> None:
        with self._lock:
            self._executor.shutdown()
            self._node.destroy_node()

    def tick(self) -> None:
        with self._lock:
            if time.monotonic() - self._asked_s > _UNWATCHED_S:
                for inbox in self._inboxes.values():
                    self._node.destroy_subscription(inbox.subscription)
                self._inboxes, self._latest = {}, {}

    def library_path(self, patience_s: float) -> str:
        """The recognizer's `library` parameter."""
        client = self._node.create_client(GetParameters, "recognizer_node/get_parameters")
        return str(self._call(client, GetParameters.Request(names=["library"]), patience_s).values[0].string_value)

    def status(self) -> dict[str, Any]:
        state, posterior, objects = (self._newest(topic) for topic in ("state", "posterior", "objects"))
        seen = self._viewpoint()
        return {
            "gaze": entries_of(state.status[0]) if state and self._target.get_subscription_count() else None,
            "posterior": posterior
            and [(each.key, float(each.value)) for each in posterior.status[0].values[:_POSTERIOR_NAMES]],
            "objects": objects
            and [
                {
                    "name": each.name,
                    "id": each.id,
                    "pan_deg": math.degrees(each.pan_rad),
                    "tilt_deg": math.degrees(each.tilt_rad),
                    "in_view": status.message == "in view",
                }
                for each, status in zip(read_objects(objects), objects.status, strict=True)
            ],
            "view": seen and _view(seen[1]),
        }

    def overlay(self) -> Picture | None:
        message = self._newest("overlay")
        return message and Picture(read_image_message(message), Time.from_msg(message.header.stamp).nanoseconds)

    def frame(self) -> np.ndarray:
        self._live_viewpoint()  # rather than hold the lock, and with it the pause button, while waiting in vain
        with self._lock, LiveCamera(self._node, "frame") as camera:
            frame = camera.next_frame()
        return cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.ndim == 2 else frame

    def set_target(self, name: str) -> None:
        if not self._target.get_subscription_count():
            raise InputError(f"no fixation_node is running in {self._node.get_namespace()}")
        self._target.publish(String(data=name))

    def look_at(self, x_px: float, y_px: float, stamp_ns: int) -> None:
        (header, viewpoint), place_px = self._live_viewpoint(), np.array([x_px, y_px], float)
        if (
            not viewpoint.camera.contains(place_px)
            or abs(Time.from_msg(header.stamp).nanoseconds - stamp_ns) > _RECENT_NS
        ):
            raise InputError("that place is not in a recent frame")
        x, y, z = viewpoint.camera.rays(place_px).tolist()
        header = Header(stamp=Time(nanoseconds=stamp_ns).to_msg(), frame_id=header.frame_id)
        if not header.frame_id:  # to fixation_node, no frame means the head's base
            x, y, z = viewpoint.directions(place_px).tolist()
        self._look_at.publish(PointStamped(header=header, point=Point(x=x, y=y, z=z)))

    def set_paused(self, paused: bool) -> None:
        self._call(self._enable, SetBool.Request(data=not paused), _PATIENCE_S)

    def _call(self, client: Any, request: Any, patience_s: float) -> Any:
        with self._lock:
            if client.wait_for_service(patience_s):
                answer = client.call_async(request)
                self._executor.spin_until_future_complete(answer, patience_s)
                if answer.done():
                    return answer.result()
        raise InputError(f"nothing answers {client.srv_name} in {self._node.get_namespace()}; are the nodes running?")

    def _live_viewpoint(self) -> tuple[Header, Viewpoint]:
        if seen := awaited(self._viewpoint, _PATIENCE_S):
            return seen
        raise InputError("no frames are coming")

    def _viewpoint(self) -> tuple[Header, Viewpoint] | None:
        message = self._newest("evidence")
        if message is None:
            return None
        findings, header = unpack(message, Findings)
        return header, findings.observation.viewpoint

    def _newest(self, topic: str) -> Any:
        """The last message, or None if it is too old to be shown as the present."""
        with self._lock:
            self._asked_s = now_s = time.monotonic()
            kind, qos = _TOPICS[topic]
            if topic not in self._inboxes:
                self._inboxes[topic] = Inbox(self._node, kind, topic, qos, raw=kind is PointCloud2)
            for message in self._inboxes[topic]:
                self._latest[topic] = now_s, message
            came_s, message = self._latest.get(topic, (now_s, None))
            return message if now_s - came_s < _STALE_S or qos is LATCHED else None


def _view(viewpoint: Viewpoint) -> dict[str, float]:
    """Where the camera points, and how much it sees."""
    camera = viewpoint.camera
    pan_deg, tilt_deg = np.degrees(viewpoint.angles_rad).tolist()
    sides_deg = 2 * np.degrees(np.arctan(np.divide((camera.width_px, camera.height_px), camera.focal_px) / 2))
    width_deg, height_deg = sides_deg[:: -1 if abs(math.sin(camera.roll_rad)) > 0.7 else 1].tolist()
    return {"pan_deg": pan_deg, "tilt_deg": tilt_deg, "width_deg": width_deg, "height_deg": height_deg}
