"""Let motion draw the gaze, and grow used to whatever keeps moving in one place."""

from __future__ import annotations

import math

import numpy as np

from active_vision.attention.vigil import STARTLING
from active_vision.gaze.directions import unit
from active_vision.gaze.frame import Frame
from active_vision.gaze.search_map import SearchMap
from active_vision.gaze.steering import RESTING_RAD_S

_WIDESPREAD_SHARE = 0.25  # so much motion is the robot's own, or a change of light
_CALM_RAD_S = math.radians(25)
_WATCH_S = 0.7
_CALM_S = 0.5
_HABIT_S, _RECOVERY_S = 1.5, 20.0
_LONGEST_GAP_S = 0.2
_SPREAD_CELLS = 4.0


class Distraction:
    """Where something has just moved."""

    def __init__(self, search_map: SearchMap) -> None:
        self._map, self._habit = search_map, np.zeros_like(search_map.seen)
        self._direction, self._noticed_s, self._stamp_s = np.zeros(3), -math.inf, -math.inf

    def direction(self, stamp_s: float) -> np.ndarray | None:
        return self._direction if stamp_s - self._noticed_s < _WATCH_S else None

    def notice(self, motion: np.ndarray, frame: Frame) -> None:
        """Take a map of startling motion over the frame."""
        elapsed_s, self._stamp_s = frame.stamp_s - self._stamp_s, frame.stamp_s
        self._habit *= math.exp(-elapsed_s / _RECOVERY_S)
        if frame.viewpoint.speed_rad_s > _CALM_RAD_S:
            return
        rows, columns = np.nonzero(motion >= STARTLING)
        if len(rows) > _WIDESPREAD_SHARE * motion.size:
            if elapsed_s > _CALM_S and frame.viewpoint.speed_rad_s < RESTING_RAD_S:
                self._map.reopen(self._map.view(frame.viewpoint)[0])
            return
        field, camera = self._map.field, frame.viewpoint.camera
        places_px = (np.c_[columns, rows] + 0.5) * (camera.width_px, camera.height_px) / motion.shape[::-1]
        directions, cells = frame.viewpoint.directions(places_px), self._map.view(frame.viewpoint)[0]
        if not len(cells):
            return
        moving = cells[(directions @ field.directions[cells].T).argmax(axis=1)]
        novelty = motion[rows, columns] * (1 - self._habit[moving])
        strongest = directions[novelty.argmax()]
        if novelty.max() >= STARTLING / 2:
            self._map.reopen(moving)
            together = directions @ strongest > math.cos(_SPREAD_CELLS * field.cell_rad)
            self._direction, self._noticed_s = unit(novelty[together] @ directions[together]), frame.stamp_s
        near = field.around(strongest, _SPREAD_CELLS * field.cell_rad)
        self._habit[near] = np.minimum(self._habit[near] + min(elapsed_s, _LONGEST_GAP_S) / _HABIT_S, 1)
