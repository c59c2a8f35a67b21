"""Choose the next look when there is no hypothesis: stay while that yields more per second than travelling would."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from active_vision.gaze.camera import SACCADE_RAD_S, Viewpoint
from active_vision.gaze.frame import Frame
from active_vision.gaze.head import Head
from active_vision.gaze.messages import CHECK, COARSE, FOVEAL, FULL, REST
from active_vision.gaze.search_map import STEADY_RAD_S, SearchMap
from active_vision.gaze.steering import RESTING_RAD_S

FOVEAE_PER_LOOK = 2
# What a further look here, and a stop elsewhere, cost besides travel. A search for a target also pays for its CPU.
_LOOK_PRICE_S, _STOP_PRICE_S = 0.04, 0.1
_TARGET_LOOK_PRICE_S, _TARGET_STOP_PRICE_S = 0.2, 0.8
_THOROUGHNESS = 0.7  # under 1, near leftovers are taken before richer places far off, which saves coming back
_ARRIVED_RAD, _WAKE_RAD = math.radians(3), math.radians(15)
_GRACE_S, _PATIENCE_S = 0.3, 3.0
_BLOCKED_S = 20.0
_PROMISE_S = 0.11  # a request takes a few frames to be carried out and reported
_REFRESH_S, _STILL_REFRESH_S = 0.25, 1.0
_NEW_VIEW_WORTH = 5.0
_KNOWN_VIEW_WORTH = 25.0
_DULL_WORTH = 0.3
_PACE_S = 0.2  # over a look's worth is the wait for it, unless the head is waiting too
_EXHAUSTED_WORTH = 6.0


class Scan(NamedTuple):
    """The next look of a search."""

    foveae: np.ndarray
    effort: int
    attend: bool


class Explorer:
    """Steers by a search map. Once it has chosen a station it goes there, so it cannot dither between two."""

    def __init__(self, search_map: SearchMap, head: Head | None) -> None:
        self.map, self._head = search_map, head
        self.goal_rad: tuple[float, float] | None = None
        """The station that the head is bound for."""
        self.is_exhausted = False
        """Whether this search has been everywhere, and has fixated all that looked promising."""
        self.full_look_s = -math.inf
        self.is_stale = True
        """Whether the picture may have changed since that look."""
        self._target, self._foveal_look_s = "", -math.inf
        self._station, self._due_s, self._arrival = 0, 0.0, self._first_look
        self._wake_rad = _WAKE_RAD
        self._blocked_until_s = np.full(len(search_map.field.stations_rad), -math.inf)
        self._promised: deque[tuple[float, list[int]]] = deque(maxlen=4)

    def begin(self, target: str) -> None:
        self.map.begin(target)
        self.goal_rad, self.is_exhausted, self._target = None, False, target

    def note(self, frame: Frame, is_changed: bool) -> None:
        """Take every look, and whether its picture may have changed."""
        self.is_stale |= is_changed
        if frame.effort == FULL:
            self.full_look_s, self.is_stale = frame.stamp_s, False

    def interrupt(self) -> None:
        """Something else has taken the head."""
        self.goal_rad = None

    def is_under_way(self, frame: Frame) -> bool:
        """Whether the head has been sent to a station, and is not yet near it."""
        return self.goal_rad is not None and _distance_rad(frame.viewpoint, self.goal_rad) > self._wake_rad

    def scan(self, frame: Frame, spare_foveae: int = FOVEAE_PER_LOOK, is_parked: bool = False) -> Scan:
        """The best look from where the head is. A head that `is_parked` loses nothing by waiting for the foveae."""
        return self._appraise(frame, spare_foveae, is_parked)[0]

    def roam(self, frame: Frame) -> Scan:
        """The best look, here or elsewhere. `goal_rad` then says where."""
        scan = None
        if self.goal_rad is None or self._has_arrived(frame, self.goal_rad):
            self.goal_rad = None
            if frame.effort == REST:
                return self._first_look
            scan, worth = self._appraise(frame, FOVEAE_PER_LOOK, is_parked=False)
            self._consider_leaving(frame, worth / (_TARGET_LOOK_PRICE_S if self._target else _LOOK_PRICE_S))
            if self.goal_rad is None:
                return scan
        if not self.is_under_way(frame):
            return self._arrival
        # The frames before a saccade gathers speed cost no time, but a target's first pass spares their CPU.
        is_slow = self._head is not None and self._head.speed_rad_s <= SACCADE_RAD_S
        if frame.effort != REST and (self._attends or is_slow):
            return scan or self.scan(frame)
        return self._arrival if is_slow else self._arrival._replace(effort=REST)

    @property
    def _attends(self) -> bool:
        """A target's own histogram steers the first pass, which is too brief in each place to see motion."""
        return not self._target or self.is_exhausted or self._head is None

    @property
    def _first_look(self) -> Scan:
        return Scan(np.empty((0, 3)), FULL if self._attends else COARSE, self._attends)

    def _appraise(self, frame: Frame, foveae: int, is_parked: bool) -> tuple[Scan, float]:
        is_hurried = self._head is not None and not is_parked
        taken = [cell for when_s, cells in self._promised if frame.stamp_s - when_s < _PROMISE_S for cell in cells]
        cells, worth = self.map.best_foveae(frame.viewpoint, foveae, taken)
        unseen = self.map.periphery_worth(frame.viewpoint)
        refresh_s = _REFRESH_S if self.is_stale else _STILL_REFRESH_S
        is_full = unseen > _NEW_VIEW_WORTH or frame.stamp_s - self.full_look_s >= refresh_s
        due_s = self._foveal_look_s + (not is_hurried) * _PACE_S / worth if worth >= _DULL_WORTH else math.inf
        if not is_full and frame.stamp_s < due_s:
            return Scan(np.empty((0, 3)), CHECK, self._attends), 0.0  # only watch for a change
        self._promised.append((frame.stamp_s, cells))
        self._foveal_look_s = frame.stamp_s
        scan = Scan(self.map.field.directions[cells], FULL if is_full else FOVEAL, self._attends)
        return scan, worth + unseen * (unseen > _NEW_VIEW_WORTH)

    def _has_arrived(self, frame: Frame, goal_rad: tuple[float, float]) -> bool:
        is_steady = frame.viewpoint.speed_rad_s <= STEADY_RAD_S
        is_there = frame.effort in (COARSE, FULL) and _distance_rad(frame.viewpoint, goal_rad) < _ARRIVED_RAD
        if is_there and (is_steady or not len(self._arrival.foveae)):  # foveae are worth waiting for a steady head
            return True
        has_stalled = frame.stamp_s > self._due_s + (0 if frame.viewpoint.speed_rad_s < RESTING_RAD_S else _PATIENCE_S)
        if has_stalled:
            self._blocked_until_s[self._station] = frame.stamp_s + _BLOCKED_S
        return has_stalled

    def _consider_leaving(self, frame: Frame, rate_here: float) -> None:
        if self._head is None and (self.is_exhausted or not self._target):
            return
        field, head, worths = self.map.field, self._head, self.map.station_worths()
        if worths.max() < _EXHAUSTED_WORTH and self.map.seen[field.is_searchable].min(initial=1) > 0.3:
            self.is_exhausted = True
        if head is None:
            return
        moves_rad = field.stations_rad - frame.viewpoint.angles_rad
        moves_s = head.travel_s(moves_rad) + head.delay_s
        times_s = moves_s + (_TARGET_STOP_PRICE_S if self._target else _STOP_PRICE_S)
        is_open = (np.abs(moves_rad).max(axis=1) > _ARRIVED_RAD) & (self._blocked_until_s < frame.stamp_s)
        self._station = int((worths**_THOROUGHNESS / times_s * is_open).argmax())
        if is_open[self._station] and worths[self._station] / times_s[self._station] > rate_here:
            pan_rad, tilt_rad = field.stations_rad[self._station].tolist()
            self.goal_rad = pan_rad, tilt_rad
            self._wake_rad = min(_WAKE_RAD, 0.9 * _distance_rad(frame.viewpoint, self.goal_rad))
            self._due_s = frame.stamp_s + moves_s[self._station] + 1 / head.command_hz + _GRACE_S
            there = Viewpoint(field.camera, pan_rad, tilt_rad)
            cells, worth = self.map.best_foveae(there, FOVEAE_PER_LOOK, [])
            is_known = self.map.periphery_worth(there) < max(4 * worth, _KNOWN_VIEW_WORTH)
            self._arrival = Scan(field.directions[cells], FULL, True) if is_known else self._first_look


def _distance_rad(viewpoint: Viewpoint, goal_rad: tuple[float, float]) -> float:
    return max(abs(goal_rad[0] - viewpoint.pan_rad), abs(goal_rad[1] - viewpoint.tilt_rad))
