"""Serve nodes on one thread, without paying for rclpy's executor on every frame.

The executor rebuilds a wait set of all the nodes' services and topics three times for each message. Here it waits
on a thread of its own for what comes seldom, and hands that over; frames are awaited alone.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation

from active_vision.ros.node import TICK_S, VisionNode


def spin(nodes: Sequence[VisionNode], is_ending: Callable[[], bool]) -> None:
    """Run the nodes' callbacks and ticks until `is_ending()`."""
    executor = SingleThreadedExecutor()
    for node in nodes:
        node.routine.is_polled = True
        executor.add_node(node)
    wake = nodes[0].create_guard_condition(None, nodes[0].routine)
    # rclpy has no public wait set; its own wait_for_message makes one in this way.
    wait_set = rclpy_implementation.WaitSet(len(nodes), 1, 0, 0, 0, 0, nodes[0].context.handle)
    with ThreadPoolExecutor(1, "executor") as waiter:

        def next_callback() -> Future[Any]:
            awaited = waiter.submit(executor.wait_for_ready_callbacks)
            awaited.add_done_callback(lambda _: wake.trigger())
            return awaited

        callback, ticked_s = next_callback(), time.monotonic()
        try:
            while not is_ending():
                _await_frames(wait_set, wake, [node.intake for node in nodes if node.intake])
                for node in nodes:
                    if node.upstream:
                        node.upstream.take()
                if callback.done():
                    _run(callback.result()[0])
                    callback = next_callback()
                if time.monotonic() - ticked_s >= TICK_S:
                    ticked_s = time.monotonic()
                    for node in nodes:
                        node.tick()
        finally:
            executor.create_task(lambda: None)  # ends the waiter's wait


def _await_frames(wait_set: Any, wake: Any, subscriptions: Sequence[Any]) -> None:
    wait_set.clear_entities()
    wait_set.add_guard_condition(wake.handle)
    for subscription in subscriptions:
        wait_set.add_subscription(subscription.handle)
    wait_set.wait(round(TICK_S * 1e9))
    for subscription in subscriptions:
        if taken := subscription.handle.take_message(subscription.msg_type, True):
            subscription.callback(taken[0])


def _run(task: Any) -> None:
    task()
    if task.exception():
        raise task.exception()
