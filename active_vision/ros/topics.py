"""Ways to publish and subscribe that cost nothing while nobody needs the result."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

NEWEST = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_QUEUE = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def best_effort(depth: int) -> QoSProfile:
    """For a subscription that must suit any publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class Outlet:
    """A publisher whose messages are built only when it has a subscriber."""

    def __init__(self, node: Node, message_type: type, topic: str, qos: QoSProfile | int = 10) -> None:
        self._publisher = node.create_publisher(message_type, topic, qos)
        self.topic: str = self._publisher.topic_name

    @property
    def wanted(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def offer(self, build: Callable[..., Any], *arguments: Any) -> None:
        """Publish `build(*arguments)`, a message or its serialized bytes, if anyone listens."""
        if self.wanted:
            self._publisher.publish(build(*arguments))


class Polled(MutuallyExclusiveCallbackGroup):
    """Entities that executors leave alone while `is_polled`."""

    def __init__(self, is_polled: bool = True) -> None:
        super().__init__()
        self.is_polled = is_polled

    def can_execute(self, entity: Any) -> bool:
        return not self.is_polled and bool(super().can_execute(entity))


class Inbox:
    """A subscription that is read when a frame needs it.

    Waking rclpy's executor costs more than a small message does, and joint states may come 1,000 times a second.
    `raw` leaves the messages serialized.
    """

    def __init__(self, node: Node, message_type: type, topic: str, qos: QoSProfile | int, raw: bool = False) -> None:
        self.subscription = node.create_subscription(
            message_type, topic, lambda _: None, qos, callback_group=Polled(), raw=raw
        )
        self.topic: str = self.subscription.topic_name

    def __iter__(self) -> Iterator[Any]:
        """Take the waiting messages, oldest first."""
        subscription = self.subscription
        with subscription.handle:
            while taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
                yield taken[0]
