"""Fixation control's newest request, for the feature node, which carries it out."""

from __future__ import annotations

from sensor_msgs.msg import PointCloud2

from active_vision.gaze.messages import Request
from active_vision.ros.node import VisionNode
from active_vision.ros.parcels import unpack
from active_vision.ros.topics import Inbox, best_effort

_MOST_UNANSWERED_FRAMES = 30


class RequestInput:
    """Never waits for a request, and gives up on one whose sender has fallen silent."""

    def __init__(self, node: VisionNode) -> None:
        self._health, self._inbox = node.health, Inbox(node, PointCloud2, "request", best_effort(1), raw=True)
        self._request, self._uses = Request(), 0

    def newest(self) -> Request:
        """Call it once for each frame."""
        for message in self._inbox:
            with self._health.surviving("request"):
                self._request, self._uses = unpack(message, Request)[0], 0
        self._uses += 1
        return self._request if self._uses <= _MOST_UNANSWERED_FRAMES else Request()
