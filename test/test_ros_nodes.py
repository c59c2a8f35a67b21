"""The three vision nodes, frame by frame, on a fixed camera."""

import math
import shutil

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from gaze_support import library, room
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message, serialize_message
from ros_support import Lockstep, demo_files, header_at
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState, PointCloud2
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from active_vision.gaze.camera import Camera, Viewpoint
from active_vision.gaze.directions import direction_of
from active_vision.gaze.messages import REST, Request
from active_vision.heads.joints import JointHistory
from active_vision.heads.profile import load_profile
from active_vision.library.library import Library
from active_vision.ros.camera_info import info_of
from active_vision.ros.features import read_features
from active_vision.ros.health import entries_of
from active_vision.ros.images import image_message, read_image_message
from active_vision.ros.node import seconds_of
from active_vision.ros.parcels import Glimpse, pack, unpack
from active_vision.ros.topics import best_effort
from active_vision.sim.loop import PlainLoop
from active_vision.sim.virtual_head import VirtualHead

IN_VIEW = ["astronaut", "cat"]


@pytest.fixture
def bench():
    with Lockstep() as entered:
        yield entered


@pytest.fixture(scope="module")
def frame():
    return VirtualHead(room().panorama).capture(0.0)[0]


def play(bench, frame, count=8):
    for _ in range(count):
        bench.set_time(bench.time_s + 1 / 30)
        bench.show(frame)
    return sorted(each.name for each in bench.objects)


@pytest.mark.parametrize("linked", [False, True])
def test_the_nodes_answer_as_the_plain_loop_does(bench, linked):
    profile = load_profile("virtual")
    commands, posteriors = bench.listen("head_command", JointTrajectory), bench.listen("posterior", DiagnosticArray)
    bench.begin(head="virtual", explore=True, linked=linked)
    loop, joints = PlainLoop(Library.load(demo_files()["library"]).model, profile.head), JointHistory(profile)
    head, found = VirtualHead(room().panorama, head=profile.head), set()
    for number in range(50):
        time_s = 100 + number / 32  # exact in nanoseconds
        frame, truth = head.capture(time_s)
        joints.add(time_s, profile.joints, truth.angles_rad.tolist())
        _, observation, decision = loop.step(frame, Viewpoint(truth.camera, *joints.at(time_s)), time_s)
        bench.set_time(time_s)
        state = JointState(header=header_at(time_s), name=profile.joints, position=truth.angles_rad.tolist())
        bench.publish("joint_states", state)
        bench.show(frame)

        point = bench.heard["fixation"][-1].point
        assert observation.viewpoint.rotation @ (point.x, point.y, point.z) == pytest.approx(decision.fovea, abs=1e-6)
        assert [each[:2] for each in bench.objects] == [each[:2] for each in decision.objects]
        assert bench.state["state"] == decision.status.state
        if observation.report:
            probabilities = {name: float(text) for name, text in entries_of(posteriors[-1].status[0]).items()}
            posterior = observation.report.posterior
            assert probabilities == pytest.approx({**posterior.probabilities, "unknown": posterior.unknown}, abs=1e-5)
        if decision.command:
            head.command(decision.command, time_s)
            assert list(commands[-1].points[0].positions) == pytest.approx(decision.command[:2], abs=1e-6)
        found |= {each.name for each in decision.objects}
    assert commands
    assert found >= set(IN_VIEW)


def test_every_report_carries_its_frames_stamp(bench, frame):
    kinds = {"features": PointCloud2, "posterior": DiagnosticArray, "overlay": Image, "saliency": Image}
    for topic, kind in {**kinds, "markers": MarkerArray}.items():
        bench.listen(topic, kind)
    bench.begin()
    bench.fixation.tick()
    assert play(bench, frame, 20) == IN_VIEW
    stamps = [each.header for each in bench.heard["fixation"]]
    assert stamps[-1] == header_at(bench.time_s)
    for topic in (*kinds, "objects"):
        assert bench.heard[topic]
        assert all(each.header in stamps for each in bench.heard[topic])

    features = bench.heard["features"][0]
    assert [field.name for field in features.fields] == ["x", "y", "scale", "direction", "contrast", "vector"]
    assert read_features(serialize_message(features))[0].places[:, :2].max(axis=0) == pytest.approx((640, 480), abs=100)
    assert sum(map(float, entries_of(bench.heard["posterior"][0].status[0]).values())) == pytest.approx(1, abs=1e-4)
    assert read_image_message(bench.heard["overlay"][-1]).shape == frame.shape
    labels = {each.text: each for each in bench.heard["markers"][-1].markers if each.type == Marker.TEXT_VIEW_FACING}
    assert sorted(labels) == IN_VIEW
    assert -labels["cat"].pose.position.x == pytest.approx(direction_of(room().directions["cat"])[1], abs=0.03)
    for seen in bench.objects:
        assert (seen.pan_rad, seen.tilt_rad) == pytest.approx(room().directions[seen.name], abs=0.02)


def test_vision_msgs_carry_the_same(bench, frame):
    vision = pytest.importorskip("vision_msgs.msg")
    detections = bench.listen("detections", vision.Detection2DArray)
    classifications = bench.listen("classification", vision.Classification)
    bench.begin(target="cat")
    play(bench, frame)
    (cat,) = (each for each in detections[-1].detections if each.results[0].hypothesis.class_id == "cat")
    centre_px = Viewpoint(Camera.from_field_of_view()).places_px(direction_of(room().directions["cat"]))
    assert (cat.bbox.center.position.x, cat.bbox.center.position.y) == pytest.approx(centre_px, abs=8)
    assert sum(each.score for each in classifications[-1].results) == pytest.approx(1)


def test_a_request_is_sent_again_only_now_and_then_while_nothing_changes(bench, frame):
    requests, posteriors = (
        bench.listen("request", PointCloud2, best_effort(100)),
        bench.listen("posterior", DiagnosticArray),
    )
    bench.begin()
    play(bench, frame, 60)
    del requests[:], posteriors[:]
    assert play(bench, frame, 30) == IN_VIEW
    assert len(posteriors) == 30
    assert 5 <= len(requests) < 25


def test_a_skipped_frame_is_answered_without_being_decoded(bench, frame):
    bench.begin()
    bench.publish("request", deserialize_message(pack(Request(effort=REST), header_at(1)), PointCloud2))
    undecodable = image_message(frame, header_at(bench.time_s))
    undecodable.encoding = "sonar"
    bench.show(undecodable)
    assert "sonar" not in bench.problems


def test_the_overlay_costs_nothing_until_it_is_watched(bench):
    bench.begin()
    bench.fixation.tick()
    assert not bench.node.count_subscribers("/tested/frame")
    bench.listen("overlay", Image)
    bench.until(lambda: bench.node.count_subscribers("/tested/frame"))


def test_a_target_is_tracked_or_refused_with_the_known_names(bench, frame):
    bench.begin()
    play(bench, frame, 2)
    bench.publish("target", String(data="cat"))
    asked_s = bench.time_s
    play(bench, frame)
    assert (bench.state["state"], bench.state["target"]) == ("tracking", "cat")
    assert seconds_of(bench.heard["state"][-1].header.stamp) >= asked_s
    bench.publish("target", String(data="dog"))
    bench.settle()
    assert bench.state["target"] == "cat"
    assert "astronaut, cat, coffee, motorcycle, rocket" in bench.state["refused"]
    assert "no object is named 'dog'" in bench.problems


def test_parameters_change_or_are_refused_with_the_reason(bench):
    bench.begin()

    def change(name, value):
        return bench.fixation.set_parameters([Parameter(name, value=value)])[0]

    assert change("frame_timeout_s", 1).successful
    assert "from 0.1 to 2" in change("frame_timeout_s", 5.0).reason
    assert "true or false" in change("explore", "yes").reason
    assert "read-only" in change("head", "tiago").reason
    assert bench.fixation.settings["frame_timeout_s"] == 1.0


def test_a_relative_library_is_made_absolute_for_other_programs(bench, monkeypatch):
    monkeypatch.chdir(demo_files()["library"].parent)
    bench.begin(library="library")
    assert bench.recognizer.get_parameter("library").value == str(demo_files()["library"])
    assert not bench.recognizer.set_parameters([Parameter("library", value="other")])[0].successful


def test_an_empty_library_explores_until_objects_are_taught(bench, frame, tmp_path):
    Library().save(tmp_path / "library")
    bench.begin(library=tmp_path / "library", target="cat")
    assert play(bench, frame, 3) == []
    assert bench.state["state"] == "exploring"
    library().save(tmp_path / "library")
    bench.until(lambda: bench.state["target"] == "cat")
    assert "cat" in play(bench, frame)
    shutil.rmtree(tmp_path / "library")
    bench.until(lambda: "still using the library" in bench.problems)
    assert "cat" in play(bench, frame, 2)


def test_bad_messages_are_survived_and_named_once(bench, frame, capfd):
    retinas = bench.listen("retina", PointCloud2)
    bench.begin()
    for level in (0, 255):
        assert play(bench, np.full_like(frame, level), 2) == []
    assert not bench.problems
    truncated, unknown = (image_message(frame, header_at(bench.time_s)) for _ in range(2))
    del truncated.data[1000:]
    unknown.encoding = "sonar"
    capfd.readouterr()
    for message, complaint in ((frame[:1, :1], "1x1 pixels"), (truncated, "1,000 bytes"), (unknown, "'sonar'")):
        bench.show(message, answered=False)
        assert complaint in bench.problems
    assert capfd.readouterr().err.count("frame: ") == 1

    glimpse = unpack(serialize_message(retinas[0]), Glimpse)[0]
    glimpse.sight.look.retina.windows[0, 3:5] = 100_000
    for topic, message, complaint in (
        ("features", PointCloud2(width=5, height=1), "features: each point must hold"),
        ("retina", PointCloud2(), "retina: the message is damaged"),
        (
            "retina",
            deserialize_message(pack(glimpse, header_at(1)), PointCloud2),
            "retina: its windows do not lie within",
        ),
        ("evidence", retinas[0], "not a Findings"),
    ):
        bench.publish(topic, message)
        bench.until(lambda: complaint in bench.problems)  # noqa: B023
    bench.until(lambda: "retina: " in bench.complaints.get("/tested/recognizer_node", ""))
    assert play(bench, frame, 12) == IN_VIEW


@pytest.mark.parametrize("age_s", [1000.0, -1000.0, None])
def test_one_stray_stamp_costs_no_memory(bench, frame, age_s):
    bench.begin()
    bench.set_time(5000.0)
    play(bench, frame)
    ids = [each.id for each in bench.objects]
    bench.show(frame, bench.time_s if age_s is None else age_s)
    assert "stamp" in bench.problems
    play(bench, frame, 2)
    assert [each.id for each in bench.objects] == ids != []


def test_a_looping_bag_and_a_new_resolution(bench, frame):
    bench.begin()
    assert play(bench, frame) == IN_VIEW
    bench.set_time(50.0)
    assert play(bench, frame) == IN_VIEW
    assert play(bench, cv2.resize(frame, (960, 720))) == IN_VIEW
    assert not bench.problems


def test_a_best_effort_compressed_camera_with_its_own_lens(bench):
    camera = Camera.from_field_of_view(640, 480, math.radians(75))
    jpeg = cv2.imencode(".jpg", VirtualHead(room().panorama, camera).capture(0.0)[0])[1].tobytes()
    bench.publisher("/eye/image/compressed", CompressedImage, best_effort(1))
    bench.begin("image_raw:=/eye/image/compressed")
    bench.publish("/eye/camera_info", info_of(camera))
    for _ in range(12):
        bench.set_time(bench.time_s + 1 / 30)
        bench.publish("/eye/image/compressed", CompressedImage(header=header_at(bench.time_s), data=jpeg))
        bench.settle()
    assert sorted(each.name for each in bench.objects) == IN_VIEW
    for seen in bench.objects:
        assert (seen.pan_rad, seen.tilt_rad) == pytest.approx(room().directions[seen.name], abs=0.02)


def test_it_says_what_it_awaits_and_what_is_there(bench):
    bench.publisher("/camera/color/image_raw", Image)
    bench.publisher("/camera/color/camera_info", CameraInfo)
    bench.begin("image_raw:=/camera/image_raw")
    bench.until(lambda: "waiting for /camera/image_raw (Image)" in bench.problems)
    assert "nothing publishes it; similar topics: /camera/color/image_raw" in bench.problems
