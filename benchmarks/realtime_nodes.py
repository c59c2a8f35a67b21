"""The real-time benchmark's own processes: a camera that costs little, and the find_object peer as a node."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from functools import cache
from itertools import count, islice, pairwise
from pathlib import Path

import click
import cv2
import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from active_vision.pipeline.evaluation import Suite
from active_vision.ros.images import image_message, read_image_message
from active_vision.ros.process import ros_running
from active_vision.ros.topics import NEWEST
from benchmarks.peers import FindObject
from benchmarks.realtime_probe import NAMESPACE
from benchmarks.recognition import taught
from benchmarks.runner import use_one_thread

RATE_HZ = 30
SCENES = 10
_NOISE_LEVELS, _NOISE_PATTERNS = 1.5, 7
_SWAY_HEIGHTS, _SWAY_HZ = 0.08, 0.5


def scene_strips(suite: Suite, height_px: int) -> list[np.ndarray]:
    """The first scenes at this height, each with the next beside it to fill a wide frame."""
    scenes = [
        cv2.resize(image, (image.shape[1] * height_px // len(image), height_px), interpolation=cv2.INTER_CUBIC)
        for _, image, _ in islice(suite.queries(), SCENES + 1)
    ]
    return [np.hstack(pair) for pair in pairwise(scenes)]


def footage(suite: Suite, width_px: int, height_px: int, swaying: bool) -> Iterator[np.ndarray]:
    """Endless frames with sensor noise: another scene each second, or the first one swaying from side to side."""
    strips = scene_strips(suite, height_px)
    for number in count():
        strip = strips[0 if swaying else number // RATE_HZ % SCENES]
        left = swaying * round(_SWAY_HEIGHTS * height_px * math.sin(math.pi * _SWAY_HZ * number / RATE_HZ) ** 2)
        yield noisy(strip[:, left : left + width_px], number)


def noisy(picture: np.ndarray, number: int) -> np.ndarray:
    """A picture with the sensor noise of this frame."""
    noise = _noise(*picture.shape[:2])[number % _NOISE_PATTERNS :]
    return cv2.add(picture, noise[: len(picture)], dtype=cv2.CV_8U)


@cache
def _noise(height_px: int, width_px: int) -> np.ndarray:
    noise = np.random.default_rng(0).normal(0, _NOISE_LEVELS, (height_px + _NOISE_PATTERNS, width_px, 3))
    return np.rint(noise).astype(np.int8)


@click.group()
@click.argument("suite", type=click.Path(path_type=Path))
@click.pass_context
def main(context: click.Context, suite: Path) -> None:
    use_one_thread()
    context.obj = Suite(suite)
    context.with_resource(ros_running())


@main.command()
@click.argument("size_px", nargs=2, type=int)
@click.argument("swaying", type=bool)
@click.pass_obj
def camera(suite: Suite, size_px: tuple[int, int], swaying: bool) -> None:
    """A frame is made just before it is stamped, when the nodes are done with the last one."""
    node = rclpy.create_node("camera", namespace=NAMESPACE)
    images = node.create_publisher(Image, "image_raw", NEWEST)
    infos = node.create_publisher(CameraInfo, "camera_info", NEWEST)
    info = CameraInfo(width=size_px[0], height=size_px[1], header=Header(frame_id="camera"))
    for frame in footage(suite, *size_px, swaying):
        image = image_message(frame, info.header)
        image.header.stamp = info.header.stamp = node.get_clock().now().to_msg()
        images.publish(image)
        infos.publish(info)
        time.sleep(-time.monotonic() % (1 / RATE_HZ))


@main.command()
@click.pass_obj
def peer(suite: Suite) -> None:
    """Answers the newest frame on `posterior`."""
    finder = taught(FindObject, suite.teach_views())
    node = rclpy.create_node("find_object", namespace=NAMESPACE)
    results = node.create_publisher(DiagnosticArray, "posterior", 10)

    def answer(image: Image) -> None:
        found = [DiagnosticStatus(name=each.name) for each in finder.find(read_image_message(image))]
        results.publish(DiagnosticArray(header=image.header, status=found))

    node.create_subscription(Image, "image_raw", answer, NEWEST)
    rclpy.spin(node)


if __name__ == "__main__":
    main()
