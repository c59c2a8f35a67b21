"""The last word on what is sent to a head."""

from __future__ import annotations

import math

import numpy as np

from active_vision.errors import InputError
from active_vision.gaze.head import LONGEST_REACH_S, HeadCommand
from active_vision.heads.profile import Profile

_GOAL_LIFE_S = 1.0
_SMALLEST_CORRECTION_RAD = math.radians(0.25)
_SHORTEST_MOVE_S = 0.02


class Driver:
    """Turns fixation control's goals into commands that are safe for one head.

    Every command is finite, within the limits, no further from the head than it travels in LONGEST_REACH_S, and
    no sooner than the command rate allows. Where an interface carries neither a duration nor a speed, the motors
    would rush at full speed, so the goal is approached in steps of the profile's speed.
    """

    def __init__(self, profile: Profile) -> None:
        assert profile.head is not None
        self._head, self._joints = profile.head, profile.joints
        self._lowest_rad, self._highest_rad = np.array([self._head.pan_range_rad, self._head.tilt_range_rad]).T
        self._stepped = not profile.timed and profile.interface != "joint_state"
        self._goal: HeadCommand | None = None
        self._is_new = False
        self._aimed_s = self._sent_s = self._asked_s = -math.inf
        self._sent_rad, self._slack_rad = np.zeros(2), np.zeros(2)

    def aim(self, goal: HeadCommand, now_s: float) -> None:
        """Replace the goal."""
        if all(map(math.isfinite, goal)):
            self._goal, self._aimed_s, self._is_new = goal, now_s, True

    def hold(self) -> None:
        """Forget the goal."""
        self._goal = None

    def stop(self, goal: HeadCommand | None, angles_rad: np.ndarray, now_s: float) -> HeadCommand | None:
        """The command that halts the head at a goal, whatever the rate. A stepped head halts by itself."""
        self.hold()
        if goal is None or self._stepped or not all(map(math.isfinite, goal)):
            return None
        return self._towards(goal[:2] - self._slack_rad, goal.duration_s, angles_rad - self._slack_rad, now_s)

    def due(self, angles_rad: np.ndarray, slack_rad: np.ndarray, now_s: float) -> HeadCommand | None:
        """What to send now, if anything. Call it for each frame.

        `slack_rad` is how far the head's true `angles_rad` lie beyond those that its motors were told.
        """
        if now_s < self._asked_s:
            self._goal, self._sent_s = self._goal if self._aimed_s <= now_s else None, -math.inf
        frame_s, self._asked_s, self._slack_rad = now_s - self._asked_s, now_s, slack_rad
        if self._goal is None or now_s - self._aimed_s > _GOAL_LIFE_S:
            return None
        if (now_s - self._sent_s) * self._head.command_hz < 1 - 1e-6:
            return None
        wanted_rad = np.clip(np.subtract(self._goal[:2], slack_rad), self._lowest_rad, self._highest_rad)
        if not self._is_new and np.abs(wanted_rad - self._sent_rad).max() < _SMALLEST_CORRECTION_RAD:
            return None
        angles_rad = angles_rad - slack_rad
        if self._stepped:
            start_rad = self._sent_rad if now_s - self._sent_s < _GOAL_LIFE_S else angles_rad
            slot_s = min(now_s - self._sent_s, 1 / self._head.command_hz + min(frame_s, 0.1))
            step_rad = self._head.speed_rad_s * slot_s
            wanted_rad = np.clip(wanted_rad, start_rad - step_rad, start_rad + step_rad)
        return self._towards(wanted_rad, self._goal.duration_s, angles_rad, now_s)

    def _towards(self, wanted_rad: np.ndarray, duration_s: float, angles_rad: np.ndarray, now_s: float) -> HeadCommand:
        reach_rad = self._head.speed_rad_s * LONGEST_REACH_S
        reached_rad = np.clip(wanted_rad, angles_rad - reach_rad, angles_rad + reach_rad)
        goal_rad = np.clip(reached_rad, self._lowest_rad, self._highest_rad)
        travel_rad = np.abs(goal_rad - angles_rad)
        if not travel_rad.max() <= reach_rad + 1e-9:
            joint = self._joints[int(travel_rad.argmax())]
            raise InputError(f"the joint '{joint}' is too far outside the profile's limits to be brought back gently")
        self._sent_rad, self._sent_s, self._is_new = goal_rad, now_s, False
        shortest_s = max(travel_rad.max() / self._head.speed_rad_s, _SHORTEST_MOVE_S)
        return HeadCommand(float(goal_rad[0]), float(goal_rad[1]), float(max(duration_s, shortest_s)))
