"""Estimate how a direction moves, and predict it over the loop's delay."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from active_vision.gaze.directions import rotation_between

_SIGHTING_RAD = math.radians(0.15)
_STAMP_ERROR_S = 0.006  # between a frame and the joint angles given with it
_JERK_RAD2_S5 = math.radians(25) ** 2
_FIRST_SPREADS = np.diag(np.radians([0.15, 40, 40]) ** 2)
_LONGEST_GAP_S = 0.5
_COASTING_S, _FADING_S = 0.5, 0.3
_TEST_S, _SKILL_MEMORY_S = 0.3, 1.0
_PRIOR_SKILL = math.radians(1) ** 2
_LEAST_SIGHTINGS = 3
_STILL_RAD, _STILL_WITHIN_S = math.radians(0.8), 0.3


class Course:
    """A Kalman filter on a direction, its velocity and its acceleration. The three axes share one covariance."""

    stamp_s: float
    is_moving: bool
    _state: np.ndarray
    _spreads: np.ndarray
    _sightings: int
    _forecasts: deque[tuple[float, np.ndarray]]
    _skill: np.ndarray

    def __init__(self, direction: np.ndarray, stamp_s: float) -> None:
        self._restart(direction, stamp_s)

    def update(self, direction: np.ndarray, stamp_s: float, head_rad_s: float, jump_rad: float = 0.0) -> None:
        """Add a sighting. `jump_rad` is how far it may have moved for another reason, such as a change of view."""
        gap = stamp_s - self.stamp_s
        if not 0 <= gap <= _LONGEST_GAP_S:
            self._restart(direction, stamp_s)
            return
        advance = np.array([[1, gap, gap**2 / 2], [0, 1, gap], [0, 0, 1]])
        jerk = np.array([gap**2 / 6, gap / 2, 1])
        state = advance @ self._state
        spreads = advance @ self._spreads @ advance.T + (_JERK_RAD2_S5 * gap) * jerk[:, None] * jerk
        spreads[0, 0] += jump_rad**2
        gain = spreads[:, :1] / (spreads[0, 0] + _SIGHTING_RAD**2 + (_STAMP_ERROR_S * head_rad_s) ** 2)
        self._state, self._spreads = state + gain * (direction - state[0]), spreads - gain * spreads[0]
        self.stamp_s, self._sightings = stamp_s, self._sightings + 1
        self._test_forecasts(direction, gap)
        speed, acceleration = (math.hypot(*row) for row in self._state[1:].tolist())
        travel_rad = speed * _STILL_WITHIN_S + acceleration * _STILL_WITHIN_S**2 / 2
        self.is_moving = self._sightings >= _LEAST_SIGHTINGS and travel_rad > _STILL_RAD

    def at(self, time_s: float) -> np.ndarray:
        """The expected direction. With no news it coasts, if its predictions have been good, and comes to rest."""
        return self.aim(time_s) if time_s - self.stamp_s > _LONGEST_GAP_S else self._predicted(time_s, 1.0)

    def aim(self, time_s: float) -> np.ndarray:
        """Where a head should point: ahead of the object only as far as predictions have lately come true.

        Something waved to and fro defeats prediction, and a head that believed it would swing wider than the object.
        """
        return self._predicted(time_s, max(self._skill[1] - self._skill[0], 0.0) / (self._skill[1] + _PRIOR_SKILL))

    def spin_rad_s(self, time_s: float) -> np.ndarray:
        """The mean angular velocity over the tenth of a second from this time."""
        return rotation_between(self.at(time_s), self.at(time_s + 0.1)) / 0.1 if self.is_moving else np.zeros(3)

    def carry(self, rotation: np.ndarray) -> None:
        """Express it on axes that have turned."""
        self._state = self._state @ rotation.T
        self._forecasts = deque((stamp_s, state @ rotation.T) for stamp_s, state in self._forecasts)

    def _predicted(self, time_s: float, trust: float) -> np.ndarray:
        ahead = max(time_s - self.stamp_s, 0.0) * self.is_moving
        if ahead > _COASTING_S:
            ahead = _COASTING_S - _FADING_S * math.expm1((_COASTING_S - ahead) / _FADING_S)
        linear, square = trust * ahead, trust * ahead**2 / 2
        x, y, z = [place + linear * speed + square * change for place, speed, change in self._state.T.tolist()]
        length = math.hypot(x, y, z)
        return np.array([x / length, y / length, z / length])

    def _test_forecasts(self, direction: np.ndarray, gap_s: float) -> None:
        """Add up the squared errors of past predictions, and of predicting no move at all."""
        self._skill *= math.exp(-gap_s / _SKILL_MEMORY_S)
        self._forecasts.append((self.stamp_s, self._state))
        while (ahead := self.stamp_s - self._forecasts[0][0]) >= _TEST_S:
            state = self._forecasts.popleft()[1]
            predicted = (1, ahead, ahead**2 / 2) @ state
            self._skill += (math.dist(direction, predicted) ** 2, math.dist(direction, state[0]) ** 2)

    def _restart(self, direction: np.ndarray, stamp_s: float) -> None:
        self._state, self._spreads = np.array([direction, np.zeros(3), np.zeros(3)]), _FIRST_SPREADS
        self.stamp_s, self._sightings, self.is_moving = stamp_s, 1, False
        self._forecasts, self._skill = deque(), np.zeros(2)
