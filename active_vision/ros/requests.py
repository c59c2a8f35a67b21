"""Fixation control's requests, on their way to the feature node."""

from __future__ import annotations

from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from active_vision.gaze.messages import Request
from active_vision.ros.node import VisionNode
from active_vision.ros.parcels import pack, unpack
from active_vision.ros.topics import Inbox, Outlet, best_effort

_MOST_UNANSWERED_FRAMES = 30
_MOST_SILENT_FRAMES = 5


class RequestOutlet:
    """A request stands until the next, so the same one is sent again only now and then, in case it was lost."""

    def __init__(self, node: VisionNode) -> None:
        self._outlet, self._sent, self._silent_frames = (
            Outlet(node, PointCloud2, "request", best_effort(1)),
            Request(),
            0,
        )

    def offer(self, request: Request, header: Header) -> None:
        self._silent_frames += 1
        if self._silent_frames > _MOST_SILENT_FRAMES or not request.repeats(self._sent):
            self._sent, self._silent_frames = request, 0
            self._outlet.offer(pack, request, header)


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
