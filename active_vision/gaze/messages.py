"""What fixation control asks of the next frames, and what it tells the rest of the robot."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from active_vision.gaze.head import HeadCommand
from active_vision.recognition.hypothesis import Evidence

IDLE, EXPLORING, VERIFYING, TRACKING, NOT_FOUND, PAUSED = (
    "idle",
    "exploring",
    "verifying",
    "tracking",
    "not found",
    "paused",
)

REST, CHECK, COARSE, FOVEAL, FULL = range(5)
"""The effort spent on a frame: none; checking hypotheses; and with that, measuring features in the periphery
without its finest level, in the foveae alone, or everywhere."""


class Request(NamedTuple):
    """Where to look and what to look for, in directions, so that it holds for whichever frame it reaches.

    `Request()` is what to do before any has come.
    """

    stamp_s: float = 0.0
    """The time at which the directions hold."""
    target: str = ""
    effort: int = FULL
    attend: bool = True
    """Whether to watch for motion and, with full effort, to compute saliency and contexts."""
    foveae: np.ndarray = np.empty((0, 3))
    """(n, 3) directions, the main one first."""
    ids: tuple[int, ...] = ()
    """The k hypotheses to verify, of which the next four fields say more."""
    names: tuple[str, ...] = ()
    views: tuple[int, ...] = ()
    reaches: tuple[float, ...] = ()
    """How far each view extends from its centre, in view coordinates."""
    poses: np.ndarray = np.empty((0, 3, 3))
    """(k, 3, 3) homographies from view coordinates to directions."""
    spin_rad_s: np.ndarray = np.zeros(3)
    """The angular velocity of a pursued object, which carries the first fovea and the first hypothesis along."""

    def repeats(self, earlier: Request) -> bool:
        """Whether it asks the same of the next frames. Without spin, its stamp says nothing."""
        return not any(self.spin_rad_s.tolist()) and self._contents == earlier._contents

    @property
    def _contents(self) -> list[object]:
        return [each.tobytes() if isinstance(each, np.ndarray) else each for each in self[1:]]


class SeenObject(NamedTuple):
    """A confirmed object."""

    name: str
    id: int
    """The same for as long as the object is remembered."""
    probability: float
    pan_rad: float
    tilt_rad: float
    size_rad: float
    """The side of a square of its area."""
    confirmed_s: float
    seen_s: float
    corners_px: np.ndarray | None
    """(4, 2), or None unless it is in view."""


class Status(NamedTuple):
    """What the gaze is doing, about which target, and since when."""

    state: str
    target: str
    since_s: float


class Decision(NamedTuple):
    """Fixation control's answer to one frame."""

    command: HeadCommand | None
    """To be sent now; it already keeps to the head's limits, reach and command rate. None: send nothing."""
    request: Request
    fovea: np.ndarray
    """The direction in which the main fovea goes next."""
    fovea_px: np.ndarray
    """The same on this frame, or the nearest place on its edge."""
    objects: list[SeenObject]
    status: Status
    evidence: list[Evidence]
    """All that is now known of each hypothesis and object that this frame shows; for drawing."""
