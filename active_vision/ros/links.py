"""The links from one node to the next: a topic between processes, and a plain hand-over within one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from active_vision.ros.node import VisionNode
from active_vision.ros.parcels import pack, unpack
from active_vision.ros.topics import NEWEST, Outlet


class ParcelOutlet:
    """`for_the_wire` trims a value that has to be published."""

    def __init__(self, node: VisionNode, topic: str, for_the_wire: Callable[[Any], Any]) -> None:
        self._outlet, self._for_the_wire = Outlet(node, PointCloud2, topic, NEWEST), for_the_wire
        self.topic = self._outlet.topic
        self.neighbour: ParcelInput | None = None

    @property
    def wanted(self) -> bool:
        return self.neighbour is not None or self._outlet.wanted

    def send(self, value: Any, header: Header) -> None:
        if self.neighbour is not None:
            self.neighbour.handed_over = value, header
        self._outlet.offer(lambda: pack(self._for_the_wire(value), header))


class ParcelInput:
    """Calls `on_value(value, header)` for the newest parcel. `from_the_wire` checks and completes a published one."""

    def __init__(
        self,
        node: VisionNode,
        topic: str,
        kind: type[Any],
        on_value: Callable[[Any, Header], None],
        from_the_wire: Callable[[Any, Header], Any] = lambda value, _: value,
    ) -> None:
        self._node, self._name, self._kind = node, topic, kind
        self._on_value, self._from_the_wire = on_value, from_the_wire
        node.open_intake(PointCloud2, topic, self._on_message, NEWEST)
        self._topic = node.intake.topic_name
        self.handed_over: tuple[Any, Header] | None = None
        node.health.expect(self._topic, PointCloud2)

    def bypass(self, outlet: ParcelOutlet) -> None:
        """Leave DDS out, if this is the outlet to listen to. Then `take` must be called after each callback."""
        if outlet.topic == self._topic:
            self._node.close_intake()
            outlet.neighbour = self

    def take(self) -> None:
        parcel, self.handed_over = self.handed_over, None
        if parcel is not None:
            self._node.health.heard(self._topic)
            with self._node.health.working(self._name):
                self._on_value(*parcel)

    def _on_message(self, serialized: bytes) -> None:
        self._node.health.heard(self._topic)
        with self._node.health.working(self._name):
            value, header = unpack(serialized, self._kind)
            self._on_value(self._from_the_wire(value, header), header)
