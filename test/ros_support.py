"""Real nodes for tests: in this process and in lockstep, or as child processes watched from outside."""

import os
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import gaze_support
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.time import Time
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from active_vision.library.images import write_image
from active_vision.ros.children import node_process, ros_arguments
from active_vision.ros.environment import confined_to_localhost
from active_vision.ros.feature_node import FeatureNode
from active_vision.ros.fixation_node import FixationNode
from active_vision.ros.health import entries_of
from active_vision.ros.images import image_message
from active_vision.ros.process import ros_running
from active_vision.ros.recognizer_node import RecognizerNode
from active_vision.ros.reports import read_objects
from active_vision.ros.topics import LATCHED

NAMESPACE = "/tested"
PATIENCE_S = 30
_scratch = TemporaryDirectory(prefix="active_vision_tests_")


@cache
def demo_files():
    """The parameters `library` and `panorama` for the demo room."""
    library, panorama = Path(_scratch.name, "library"), Path(_scratch.name, "room.bmp")
    gaze_support.library().save(library)
    write_image(panorama, gaze_support.room().panorama)
    return {"library": library, "panorama": panorama}


@contextmanager
def isolated():
    """On localhost, and in another domain than the user's, since profiles name real controllers' topics."""
    domain = next(each for each in (70 + os.getpid() % 30, 69) if str(each) != os.environ.get("ROS_DOMAIN_ID"))
    environment = confined_to_localhost(os.environ) | {"ROS_DOMAIN_ID": str(domain), "ROS_LOG_DIR": _scratch.name}
    environment["ROS_PYTHON_CHECK_FIELDS"] = "1"  # as Humble always does
    with mock.patch.dict(os.environ, environment, clear=True):
        yield


def header_at(time_s):
    return Header(stamp=Time(nanoseconds=round(time_s * 1e9)).to_msg(), frame_id="camera")


class Onlooker:
    """A node that publishes, and keeps what it hears. Use it in a `with` block."""

    def __enter__(self):
        with ExitStack() as self.cleanup:
            self.cleanup.enter_context(isolated())
            self.cleanup.enter_context(ros_running())
            self.executor, self.heard, self._publishers = SingleThreadedExecutor(), defaultdict(list), {}
            self.node = self.add(rclpy.create_node("onlooker", namespace=NAMESPACE))
            self.listen("fixation", PointStamped)
            self.listen("objects", DiagnosticArray)
            self.listen("state", DiagnosticArray, LATCHED)
            self.listen("/diagnostics", DiagnosticArray)
            self.cleanup = self.cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self.cleanup.close()

    def add(self, node):
        self.executor.add_node(node)
        self.cleanup.callback(node.destroy_node)
        return node

    def start(self, *roles, namespace=NAMESPACE, **parameters):
        """A child process with these nodes. Its standard error is in the file `process.log`."""
        log = Path(self.cleanup.enter_context(TemporaryDirectory()), "log")
        with log.open("w") as stream:
            child = node_process(
                *roles, *ros_arguments(namespace, parameters), stderr=stream, stdout=subprocess.DEVNULL
            )
            process = self.cleanup.enter_context(child)
        process.log = log
        return process

    def listen(self, topic, message_type, qos=100):
        self.node.create_subscription(message_type, topic, lambda message: self.heard[topic].append(message), qos)
        return self.heard[topic]

    def publisher(self, topic, message_type, qos=10):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(message_type, topic, qos)
        return self._publishers[topic]

    def publish(self, topic, message):
        publisher = self.publisher(topic, type(message))
        self.until(publisher.get_subscription_count)
        publisher.publish(message)

    def call(self, service, service_type, **fields):
        client = self.node.create_client(service_type, service)
        self.until(client.service_is_ready)
        answer = client.call_async(service_type.Request(**fields))
        self.until(answer.done)
        return answer.result()

    def until(self, condition):
        deadline_s = time.monotonic() + PATIENCE_S
        while not (result := condition()):
            assert time.monotonic() < deadline_s, f"gave up waiting; the nodes say {self.complaints}"
            self.executor.spin_once(0.02)
        return result

    def wait(self, seconds):
        deadline_s = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline_s)

    def until_frames(self, count, topic="fixation"):
        enough = len(self.heard[topic]) + count
        self.until(lambda: len(self.heard[topic]) >= enough)

    @property
    def state(self):
        return entries_of(self.heard["state"][-1].status[0]) if self.heard["state"] else defaultdict(str)

    @property
    def objects(self):
        return read_objects(self.heard["objects"][-1]) if self.heard["objects"] else []

    @property
    def complaints(self):
        """Each node's last diagnostic message."""
        return {each.name: each.message for message in self.heard["/diagnostics"] for each in message.status}


class Lockstep(Onlooker):
    """The three vision nodes in this process, on a clock that the test sets. Each frame is fully answered in turn."""

    def begin(self, *remaps, linked=False, **parameters):
        """`linked` nodes hand their results over directly, as in `all_nodes`."""
        self.time_s = 100.0
        self.publisher("image_raw", Image)
        arguments = ros_arguments(NAMESPACE, {"library": demo_files()["library"], "use_sim_time": True, **parameters})
        arguments += [word for remap in remaps for word in ("-r", remap)]
        self.nodes = [self.add(kind(cli_args=arguments)) for kind in (FeatureNode, RecognizerNode, FixationNode)]
        self.feature, self.recognizer, self.fixation = self.nodes
        if linked:
            self.recognizer.follow(self.feature)
            self.fixation.follow(self.recognizer)
        self.set_time(self.time_s)
        self.until(lambda: "objects" in self.fixation.health.facts and self.state["state"])
        self.settle()

    def set_time(self, time_s):
        self.time_s = time_s
        for node in self.nodes:
            node.get_clock().set_ros_time_override(Time(nanoseconds=round(time_s * 1e9)))

    def settle(self):
        """Within a process DDS delivers at once, so when no callback is ready every message has been seen through."""
        idle_turns = 0
        for _ in range(60):  # the action server's waiting coroutine is always ready
            try:
                self.executor.wait_for_ready_callbacks(0)[0]()
                idle_turns = 0
            except TimeoutException:
                idle_turns += 1
            self.recognizer.upstream.take()
            self.fixation.upstream.take()
            if idle_turns == 2:  # the executor also times out at the end of each batch
                return

    def show(self, frame, age_s=0.0, answered=True):
        """Publish a frame, or a ready message, on `image_raw`."""
        before = len(self.heard["fixation"])
        message = frame if isinstance(frame, Image) else image_message(frame, header_at(self.time_s - age_s))
        self.publish("image_raw", message)
        self.settle()
        assert len(self.heard["fixation"]) == before + answered

    @property
    def problems(self):
        return "\n".join(text for node in self.nodes for text in node.health.problems.values())
