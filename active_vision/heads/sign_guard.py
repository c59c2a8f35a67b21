"""Notice when the picture moves against the head's supposed motion."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace

import numpy as np

from active_vision.gaze.camera import Viewpoint
from active_vision.heads.snapshot import Snapshot

_AGAINST, _ACROSS = "the picture moves against the head's motion: ", "the picture moves across the head's motion: "
_ROLLED = _ACROSS + "roll_deg is wrong, or pan and tilt are swapped"
# Each way to be wrong: what it does to a (pan, tilt) move, and its handicap, so that the simplest wins a tie.
_FAULTS = (
    ("", [[1, 0], [0, 1]], 0.0),
    (_AGAINST + "pan.sign is wrong", [[-1, 0], [0, 1]], 0.0),
    (_AGAINST + "tilt.sign is wrong", [[1, 0], [0, -1]], 0.0),
    (_AGAINST + "pan.sign and tilt.sign are wrong, or the camera is upside down", [[-1, 0], [0, -1]], 0.5),
    *((_ROLLED, [[0, first], [second, 0]], 1.0) for first in (1, -1) for second in (1, -1)),
)
_EFFECTS, _HANDICAPS = (np.array([fault[column] for fault in _FAULTS], float) for column in (1, 2))
_LATENESSES_S = np.arange(0, 0.22, 0.02)  # by which a frame's stamp may follow its exposure
_SMALLEST_MOVE_RAD = math.radians(2.5)
_LARGEST_MOVE_SHARE = 0.3  # of the field of view
_LONGEST_GAP_S = 1.0
_SLIP_SHARE, _SLIP_RAD = 0.4, math.radians(1)
_LEAD_TO_ACCUSE, _LEAD_TO_ACQUIT = 2.3, 6.0


class SignGuard:
    """Finds the fault, or none, that best explains the picture's motion. Once it is sure of none, it costs nothing."""

    def __init__(self) -> None:
        self.fault = ""
        """Why the head must not move. Once set, it stays."""
        self.is_sure = False
        self._misfits = np.tile(_HANDICAPS[:, None], len(_LATENESSES_S))
        self._told: deque[tuple[float, float, float]] = deque(maxlen=128)
        self._anchor: tuple[float, Snapshot] | None = None

    def watch(self, frame: np.ndarray, viewpoint: Viewpoint, time_s: float) -> None:
        """Take a frame, and the angles that the joints or the commands give for it."""
        if self.is_sure:
            return
        if self._told and time_s <= self._told[-1][0]:
            self._told.clear()
            self._anchor = None
        self._told.append((time_s, viewpoint.pan_rad, viewpoint.tilt_rad))
        if self._anchor is None or time_s - self._anchor[0] > _LONGEST_GAP_S:
            self._anchor = time_s, Snapshot.of(frame, viewpoint)
            return
        start_s, earlier = self._anchor
        move_rad, camera = np.abs(viewpoint.angles_rad - earlier.viewpoint.angles_rad).max(), viewpoint.camera
        if move_rad < _SMALLEST_MOVE_RAD:
            return
        self._anchor = time_s, Snapshot.of(frame, viewpoint)
        field_rad = min(camera.width_px, camera.height_px) / camera.focal_px[0]
        if move_rad > _LARGEST_MOVE_SHARE * field_rad or camera != earlier.viewpoint.camera:
            return
        seen_rad = earlier.locate(replace(self._anchor[1], viewpoint=earlier.viewpoint))
        if seen_rad is not None:
            # Pan turns the picture less when the head looks up or down.
            leverage = math.cos(viewpoint.tilt_rad), 1.0
            told_rad = self._told_at(time_s) - self._told_at(start_s)
            self._weigh(told_rad * leverage, (seen_rad - earlier.viewpoint.angles_rad) * leverage)

    def _told_at(self, time_s: float) -> np.ndarray:
        times_s, *angles_rad = np.transpose(self._told)
        return np.transpose([np.interp(time_s - _LATENESSES_S, times_s, each) for each in angles_rad])

    def _weigh(self, told_rad: np.ndarray, seen_rad: np.ndarray) -> None:
        """A move that nothing explains, as when something crosses the view, counts equally against all."""
        errors_rad = np.linalg.norm(told_rad @ _EFFECTS.transpose(0, 2, 1) - seen_rad, axis=2)
        self._misfits += np.minimum(errors_rad / (_SLIP_SHARE * math.hypot(*seen_rad) + _SLIP_RAD), 1) ** 2
        misfits = self._misfits.min(axis=1)
        suspect = 1 + int(misfits[1:].argmin())
        if misfits[0] - misfits[suspect] > _LEAD_TO_ACCUSE:
            self.fault = _FAULTS[suspect][0]
        self.is_sure = bool(self.fault) or misfits[suspect] - misfits[0] > _LEAD_TO_ACQUIT
