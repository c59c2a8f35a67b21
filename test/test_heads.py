"""Profiles, joints, command safety, odometry and calibration, without ROS."""

import math
from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from heads_support import Build, Mechanism

from active_vision.errors import InputError
from active_vision.gaze.camera import Viewpoint
from active_vision.gaze.head import LONGEST_REACH_S, HeadCommand
from active_vision.heads.calibration import Shot, calibrate
from active_vision.heads.driver import Driver
from active_vision.heads.joints import JointHistory
from active_vision.heads.odometry import Odometry
from active_vision.heads.profile import load_profile, shipped_profiles
from active_vision.heads.sign_guard import SignGuard

VIRTUAL = load_profile("virtual")
SMALLEST = "interface: array\npan: {joint: a, limits_deg: [-10, 50], sign: -1}\ntilt: {joint: b, limits_deg: [0, 9]}\n"
SERVOS = Build(speed_rad_s=6, acceleration_rad_s2=60, gain=1.15, backlash_deg=2)


def test_limits_are_the_joints_own_and_files_load_as_people_save_them(tmp_path):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (tmp_path / "head.yaml").write_bytes(SMALLEST.replace("\n", "\r\n").encode(encoding))
        assert np.degrees(load_profile(str(tmp_path / "head.yaml")).head.pan_range_rad) == pytest.approx([-50, 10])
    for name in shipped_profiles():
        (tmp_path / "copy.yaml").write_text(load_profile(name).as_yaml())
        assert load_profile(str(tmp_path / "copy.yaml")) == load_profile(name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must hold keys"),
        ("interface: [", "not YAML"),
        ("interface: array", "pan is missing"),
        (SMALLEST + "speed: 3", "speed is not one of the keys"),
        (SMALLEST + "speed_deg_s: .nan", "must be a number"),
        (SMALLEST + "speed_deg_s: 9000", "from 1 to 720"),
        (SMALLEST + "timed: true", "cannot be timed"),
        (SMALLEST + "tilt: {joint: b, limits_deg: [0, 90]}", "tilt is given twice"),
        (SMALLEST.replace("-1}", "2}"), "pan.sign must be one of 1, -1"),
        (SMALLEST.replace("[0, 9]", "[9, 0]"), r"tilt.limits_deg must be \[lower, upper\]"),
        (SMALLEST.replace("joint: b", "joint: a"), "both name"),
        (SMALLEST.replace("array", "float64"), "needs pan.topic"),
    ],
)
def test_a_bad_profile_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "head.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_profile(str(tmp_path / "head.yaml"))


def test_joints_from_two_publishers_are_interpolated_until_they_go_stale():
    history = JointHistory(replace(VIRTUAL, tilt=replace(VIRTUAL.tilt, sign=-1)))
    for time_s in np.arange(10, 11.01, 0.02):
        history.add(time_s, ["arm", "pan"], [math.nan, time_s - 10])
        history.add(time_s + 0.01, ["tilt", "gripper"], [0.25])
    assert history.at(10.505) == pytest.approx((0.505, -0.25, 1, 0))
    assert history.at(11.03)[0] == pytest.approx(1.03)
    with pytest.raises(InputError, match=r"0\.5 s from the frame's stamp"):
        history.at(11.5)
    history.add(2.0, ["pan", "tilt"], [0.1, 0.2])
    assert history.at(2.0) == (0.1, -0.2, 0, 0)


@pytest.mark.parametrize("name", [name for name in shipped_profiles() if name != "none"])
def test_no_goal_makes_an_unsafe_command(name):
    profile, random = load_profile(name), np.random.default_rng(0)
    head, driver, time_s, sent_s = profile.head, Driver(profile), 0.0, [-math.inf]
    for _ in range(400):
        time_s += random.exponential(0.05)
        angles_rad = head.reachable(random.normal(0, 1, 2))
        driver.aim(HeadCommand(*random.choice([math.nan, math.inf, -1e9, 0.3, -2.0, 0.0], 3)), time_s)
        if command := driver.due(angles_rad, np.zeros(2), time_s):
            assert head.reachable(np.array(command[:2])) == pytest.approx(command[:2])
            travel_s = np.abs(command[:2] - angles_rad).max() / head.speed_rad_s
            assert travel_s <= min(LONGEST_REACH_S, command.duration_s) + 1e-9
            sent_s.append(time_s)
    assert len(sent_s) > 30
    assert np.diff(sent_s).min() >= 1 / profile.command_hz - 1e-6


def test_a_head_far_outside_its_limits_is_not_snatched_back():
    driver = Driver(VIRTUAL)
    driver.aim(HeadCommand(0.0, 0.0), 0.0)
    with pytest.raises(InputError, match="'tilt' is too far outside"):
        driver.due(np.array([0.0, 1.5]), np.zeros(2), 0.0)


def test_stopping_a_head_without_feedback_does_not_move_it_by_its_slack():
    driver, angles_rad, slack_rad = Driver(replace(VIRTUAL, feedback="none")), np.array([0.9, 0.2]), np.array([0.12, 0])
    driver.aim(HeadCommand(*angles_rad), 0.0)
    held = driver.due(angles_rad, slack_rad, 0.0)
    assert driver.stop(HeadCommand(*angles_rad), angles_rad, 0.1)[:2] == held[:2] == pytest.approx([0.78, 0.2])


def test_odometry_follows_servos_with_backlash_and_a_gain_error():
    profile, mechanism, random = load_profile("servos"), Mechanism(SERVOS), np.random.default_rng(0)
    odometry, driver, errors_deg = Odometry(profile.head), Driver(profile), []
    for number in range(15 * 24):
        time_s = number / 15
        frame = mechanism.capture(time_s)
        view = odometry.viewpoint(frame, mechanism.viewpoint.camera, time_s)
        if number % 24 == 0:
            goal_rad = np.radians(random.uniform((-55, -25), (55, 25)))
        driver.aim(HeadCommand(*goal_rad), time_s)
        if command := driver.due(view.angles_rad, odometry.slack_rad, time_s):
            odometry.command(command, time_s)
            mechanism.command(command[:2], 0.0, time_s)
        if number % 24 == 23:
            errors_deg.append(np.degrees(np.abs(mechanism.viewpoint.angles_rad - goal_rad).max()))
    assert np.median(errors_deg) < 1
    assert max(errors_deg) < 2


@pytest.mark.parametrize(
    ("build", "fault"),
    [
        (Build(), ""),
        (SERVOS, ""),
        (Build(signs=(-1, 1)), ": pan.sign is wrong"),
        (Build(signs=(1, -1)), ": tilt.sign is wrong"),
        (Build(roll_deg=90), "roll_deg is wrong, or pan and tilt are swapped"),
    ],
)
@pytest.mark.parametrize("late_frames", [0, 2])
def test_the_guard_blames_only_what_is_wrong(build, fault, late_frames):
    random = np.random.default_rng(0)
    mechanism, guard = Mechanism(build._replace(speed_rad_s=1.5)), SignGuard()
    camera, frames = replace(mechanism.viewpoint.camera, roll_rad=0.0), deque(maxlen=1 + late_frames)
    for number in range(45):
        if number % 6 == 0:
            mechanism.command(random.uniform(-0.4, 0.4, 2), 0.0, number / 15)
        frames.append(mechanism.capture(number / 15))
        guard.watch(frames[0], Viewpoint(camera, *mechanism.joints_rad), number / 15)
    assert guard.fault.endswith(fault)
    assert bool(guard.fault) == bool(fault)


class SimulatedRig:
    """Servos without feedback report nothing if they start at zero, and otherwise echo their commands."""

    def __init__(self, mechanism, profile):
        self.mechanism, self.profile, self.time_s, self.furthest_rad = mechanism, profile, 0.0, 0.0
        self._start_rad = mechanism.joints_rad

    def next_shot(self):
        self.time_s += 1 / 20
        frame, joints_rad = self.mechanism.capture(self.time_s), self.mechanism.joints_rad
        self.furthest_rad = max(self.furthest_rad, *np.abs(joints_rad - self._start_rad))
        is_silent = self.profile.feedback == "none" and not self._start_rad.any()
        angles_rad = None if is_silent else joints_rad * self.profile.signs
        return Shot(frame, self.time_s, self.time_s, angles_rad)

    def send(self, command):
        self.mechanism.command(command[:2] * self.profile.signs, command.duration_s, self.time_s)


@pytest.mark.parametrize(
    ("name", "build", "start_rad"),
    [
        ("virtual", Build(timed=True, signs=(-1, 1), roll_deg=-12, field_of_view_deg=85, delay_s=0.25), (0.9, 0.2)),
        ("virtual", Build(timed=True, signs=(1, -1), roll_deg=90, field_of_view_deg=45, delay_s=0.02), (0, -0.1)),
        ("position_controller", Build(signs=(-1, 1), roll_deg=30, delay_s=0.12, acceleration_rad_s2=7), (-0.2, 0)),
        ("servos", SERVOS._replace(signs=(1, -1), roll_deg=5, field_of_view_deg=70, delay_s=0.15), (0, 0)),
        ("servos", SERVOS._replace(field_of_view_deg=70), (0.7, 0.1)),  # which echo where they were left
    ],
)
def test_calibration_unscrambles_a_head(name, build, start_rad):
    profile = load_profile(name)
    rig = SimulatedRig(Mechanism(build, size_px=(480, 360), start_rad=start_rad), profile)
    measured = calibrate(rig, profile)
    assert tuple(measured.signs) == build.signs
    assert measured.roll_deg == pytest.approx(build.roll_deg, abs=1)
    assert measured.field_of_view_deg == pytest.approx(build.field_of_view_deg, rel=0.04)
    assert measured.delay_s == pytest.approx(build.delay_s, abs=0.035)
    assert math.degrees(rig.furthest_rad) < 12.5
    assert rig.mechanism.joints_rad == pytest.approx(start_rad, abs=0.01)


@pytest.mark.parametrize(
    ("build", "panorama", "cause"),
    [
        (Build(gain=0), None, "did not move when 'pan'"),
        (Build(), np.full((256, 512, 3), 128, np.uint8), "little detail"),
    ],
)
def test_calibration_says_why_it_cannot(build, panorama, cause):
    with pytest.raises(InputError, match=cause):
        calibrate(SimulatedRig(Mechanism(build, panorama), VIRTUAL), VIRTUAL)
