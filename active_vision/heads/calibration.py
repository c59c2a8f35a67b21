"""Measure a head's signs, camera roll, field of view and delay from a few small moves."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from active_vision.errors import InputError
from active_vision.gaze.head import HeadCommand
from active_vision.gaze.motors import Motors
from active_vision.heads.driver import Driver
from active_vision.heads.profile import Profile

SLACK_DEG, STEP_DEG = 4.0, 8.0
"""Each joint first turns enough to take up any backlash, then on by a measured step, and then back."""
_WIDEST_PX = 640
_FEWEST_CORNERS = 15
_STILL_PX, _STILL_S, _LONGEST_MOVE_S = 0.5, 0.3, 4.0
_LEAST_SHIFT_PX = 8.0
_MOST_SKEW_DEG = 15.0
_ROLL_TRUST_DEG = 60.0
_TRACKING = {"winSize": (21, 21), "maxLevel": 4}


class Shot(NamedTuple):
    image: np.ndarray
    stamp_s: float
    now_s: float
    """When it arrived."""
    angles_rad: np.ndarray | None
    """Pan and tilt under the profile being calibrated, if the head reports them or echoes its commands."""


class Rig(Protocol):
    """A head with its camera."""

    def next_shot(self) -> Shot:
        """Wait for a frame."""

    def send(self, command: HeadCommand) -> None: ...


class _Move(NamedTuple):
    shift_px: np.ndarray
    """How far the middle of the picture moved, for a positive turn."""
    turn_rad: float
    perspective_focal_px: float
    """From the change of perspective alone, which needs no angle."""
    delay_s: float


def calibrate(rig: Rig, profile: Profile) -> Profile:
    """The profile with what was measured. The head ends where it began."""
    mover = _Mover(rig, profile)
    pan, tilt = mover.measure(0), mover.measure(1)
    # Tilting up moves the picture down, and panning left moves it right, both turned back by the camera's roll.
    roll_rad = math.atan2(*tilt.shift_px)
    across = pan.shift_px @ (math.cos(roll_rad), -math.sin(roll_rad)) / np.linalg.norm(pan.shift_px)
    if abs(across) < math.cos(math.radians(_MOST_SKEW_DEG)):
        raise InputError("pan and tilt did not move the picture at right angles: keep the robot and the scene still")
    roll_deg, pan_sense, tilt_sense = math.degrees(roll_rad), int(np.sign(across)), 1
    # No picture can tell a camera that is upside down from two reversed joints, so the profile decides.
    doubt_deg = abs(math.remainder(roll_deg - profile.roll_deg, 360))
    if doubt_deg > 180 - _ROLL_TRUST_DEG or (doubt_deg > _ROLL_TRUST_DEG and pan_sense < 0):
        roll_deg, pan_sense, tilt_sense = math.remainder(roll_deg + 180, 360), -pan_sense, -1
    focal_px = float(np.linalg.norm(tilt.shift_px)) / math.tan(tilt.turn_rad)
    if profile.feedback == "none":
        focal_px = math.sqrt(pan.perspective_focal_px * tilt.perspective_focal_px)
    field_of_view_deg = 2 * math.degrees(math.atan(mover.width_px / 2 / focal_px))
    return replace(
        profile,
        pan=replace(profile.pan, sign=profile.pan.sign * pan_sense),
        tilt=replace(profile.tilt, sign=profile.tilt.sign * tilt_sense),
        roll_deg=round(roll_deg, 1) + 0.0,
        field_of_view_deg=min(max(round(field_of_view_deg, 1), 1.0), 170.0),
        delay_s=min(max(round((pan.delay_s + tilt.delay_s) / 2, 3), 0.0), 1.0),
    )


class _Mover:
    def __init__(self, rig: Rig, profile: Profile) -> None:
        assert profile.head is not None
        self._rig, self._profile, self._head, self._driver = rig, profile, profile.head, Driver(profile)
        self._shot = rig.next_shot()
        self.width_px = _grey(self._shot.image).shape[1]
        self._has_feedback, start_rad = profile.feedback != "none", self._shot.angles_rad
        self._told_rad = self._head.reachable(np.zeros(2)) if start_rad is None else start_rad

    def measure(self, axis: int) -> _Move:
        joint, home_rad = self._profile.joints[axis], self._told_rad
        lowest, highest = (self._head.pan_range_rad, self._head.tilt_range_rad)[axis]
        sense = 1 if home_rad[axis] <= (lowest + highest) / 2 else -1
        scale = min(self._profile.field_of_view_deg / 40, 1.0)  # a long lens would lose sight of the scene
        loaded_rad, end_rad = (
            home_rad + np.eye(2)[axis] * sense * math.radians(scale * deg) for deg in (SLACK_DEG, SLACK_DEG + STEP_DEG)
        )
        if not lowest <= end_rad[axis] <= highest:
            raise InputError(f"'{joint}' needs {scale * (SLACK_DEG + STEP_DEG):g} degrees of room within its limits")
        _corners(_grey(self._shot.image))  # refuse a blank view before anything moves
        self._go(loaded_rad)
        first, (sent, stamps_s, shifts_px) = self._shot, self._go(end_rad)
        last = self._shot
        self._go(home_rad)
        if np.linalg.norm(shifts_px[-1]) < _LEAST_SHIFT_PX:
            raise InputError(f"the picture did not move when '{joint}' was commanded: check the topic and the joints")
        turns_rad = end_rad - loaded_rad
        if self._has_feedback and first.angles_rad is not None and last.angles_rad is not None:
            turns_rad = last.angles_rad - first.angles_rad
        turn_rad = sense * float(turns_rad[axis])
        if turn_rad < math.radians(scale * STEP_DEG) / 2:
            raise InputError(f"the picture moved, but the reported position of '{joint}' did not follow the command")
        warp = _homography(_grey(first.image), _grey(last.image), shifts_px[-1])
        focal_px = math.sqrt(np.linalg.norm(warp[:2, 2]) / max(float(np.linalg.norm(warp[2, :2])), 1e-12))
        undelayed = Motors(replace(self._head, delay_s=0.0), *loaded_rad)
        for time_s, command in sent:
            undelayed.command(command, time_s)
        times_s = sent[0][0] + np.arange(0, _LONGEST_MOVE_S, 0.005)
        expected = np.abs([undelayed.state(time_s)[axis] - loaded_rad[axis] for time_s in times_s.tolist()])
        delay_s = _halfway_s(stamps_s, np.linalg.norm(shifts_px, axis=1)) - _halfway_s(times_s, expected)
        return _Move(sense * warp[:2, 2], turn_rad, focal_px, delay_s)

    def _go(self, goal_rad: np.ndarray) -> tuple[list[tuple[float, HeadCommand]], np.ndarray, np.ndarray]:
        """Move until the picture rests. Returns the commands, and each frame's stamp and the picture's shift."""
        sent: list[tuple[float, HeadCommand]] = []
        stamps_s, shifts_px = [self._shot.stamp_s], [np.zeros(2)]
        start_s = moved_s = self._shot.now_s
        while (now_s := self._shot.now_s) - start_s < _LONGEST_MOVE_S:
            if np.linalg.norm(shifts_px[-1]) > _LEAST_SHIFT_PX and now_s - moved_s > _STILL_S:
                break
            if not sent or np.abs(self._told_rad - goal_rad).max() > math.radians(0.1):
                self._driver.aim(HeadCommand(*goal_rad.tolist()), now_s)
            reported_rad = self._shot.angles_rad if self._has_feedback else None
            angles_rad = self._told_rad if reported_rad is None else reported_rad
            if command := self._driver.due(angles_rad, np.zeros(2), now_s):
                self._rig.send(command)
                sent.append((now_s, command))
                self._told_rad, moved_s = np.array(command[:2]), now_s
            earlier, self._shot = self._shot, self._rig.next_shot()
            starts_px, ends_px = _tracked(_grey(earlier.image), _grey(self._shot.image), np.zeros(2))
            step_px = np.median(ends_px - starts_px, axis=0)
            stamps_s.append(self._shot.stamp_s)
            shifts_px.append(shifts_px[-1] + step_px)
            moved_s = self._shot.now_s if np.linalg.norm(step_px) > _STILL_PX else moved_s
        return sent, np.array(stamps_s), np.array(shifts_px)


def _grey(image: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
    scale = min(_WIDEST_PX / grey.shape[1], 1.0)
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _corners(grey: np.ndarray) -> np.ndarray:
    strength = cv2.minMaxLoc(cv2.cornerMinEigenVal(grey, 7))[1]
    corners = cv2.goodFeaturesToTrack(grey, 150, 0.01, 12, blockSize=7) if strength > 1e-4 else None
    if corners is None or len(corners) < _FEWEST_CORNERS:
        raise InputError("there is too little detail in view: point the camera at a well-lit, cluttered scene")
    return corners[:, 0]


def _tracked(first: np.ndarray, second: np.ndarray, guess_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts_px = _corners(first)
    guesses_px = (starts_px + guess_px).astype(np.float32)
    ends_px, found, _ = cv2.calcOpticalFlowPyrLK(
        first, second, starts_px, guesses_px, flags=cv2.OPTFLOW_USE_INITIAL_FLOW, **_TRACKING
    )
    kept = found.ravel() > 0
    if kept.sum() < _FEWEST_CORNERS // 2:
        raise InputError("the scene could not be followed from frame to frame: give it more light, and keep it still")
    return starts_px[kept], ends_px[kept]


def _homography(first: np.ndarray, second: np.ndarray, guess_px: np.ndarray) -> np.ndarray:
    """About the frame's middle. For a pure turn, its last column and row are tan(turn) times f and 1/f."""
    starts_px, ends_px = _tracked(first, second, guess_px)
    middle_px = (np.array(first.shape[::-1]) - 1) / 2
    warp, agreeing = cv2.findHomography(starts_px - middle_px, ends_px - middle_px, cv2.RANSAC, 1.5)
    if warp is None or agreeing.sum() < max(0.3 * len(starts_px), _FEWEST_CORNERS // 2):
        raise InputError("the picture did not move as one: keep the scene still, and more than a metre away")
    return warp


def _halfway_s(times_s: np.ndarray, distances: np.ndarray) -> float:
    return float(np.interp(distances[-1] / 2, np.maximum.accumulate(distances), times_s))
