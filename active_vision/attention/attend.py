"""One look at the periphery: what is salient, what moves, and what kind of place each part is."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from active_vision.attention.contexts import context_map
from active_vision.attention.motion import MOTION_BAND, NOISE, motion_map
from active_vision.attention.overview import resized, retina_overview, window_for
from active_vision.attention.periphery import sense_periphery
from active_vision.attention.saliency import saliency_map
from active_vision.retina.gabor import PERIPHERAL_BANDS
from active_vision.retina.pyramid import WHITE, Retina

STARTLING = 0.4
"""Motion of this strength is worth a look."""
_STILL_PX = 1.0


class Glance(NamedTuple):
    """Its maps have one shape, and span the frame: (30, 40) for a 4:3 frame of any size."""

    is_changed: bool
    """Whether the picture differs at all from the last whose saliency was computed."""
    motion: np.ndarray | None
    """float32 from 0 to 1, with the head's own motion discounted. None if nothing startles."""
    saliency: np.ndarray | None = None
    """float32 from 0 to 1, on the same scale in every frame. None unless it is new."""
    contexts: np.ndarray | None = None
    """Integers below `contexts.CONTEXT_COUNT`. They come with the saliency."""


class _Reference(NamedTuple):
    """An earlier look."""

    window: np.ndarray
    picture: np.ndarray
    projection: np.ndarray


class Attention:
    """Looks at successive retinas, and works only on those that differ from what it has seen."""

    def __init__(self) -> None:
        self._reference: _Reference | None = None
        self._appraised: np.ndarray | None = None

    def look(self, retina: Retina, projection: np.ndarray, appraise: bool = True) -> Glance:
        """`projection` is the 3x3 homography from directions to this frame's pixels; any constant for a fixed camera.

        `appraise` asks for saliency and contexts, which need a retina that is not narrowed.
        """
        window = window_for(retina, MOTION_BAND)
        motion = self._motion(retina, window, projection, appraise)
        is_changed = not _is_unchanged(window, self._appraised)
        if not (appraise and is_changed):
            return Glance(is_changed, motion)
        self._appraised, periphery = window.copy(), sense_periphery(retina_overview(retina, PERIPHERAL_BANDS))
        return Glance(is_changed, motion, saliency_map(periphery), context_map(periphery))

    def _motion(self, retina: Retina, window: np.ndarray, projection: np.ndarray, renew: bool) -> np.ndarray | None:
        """The reference is kept while little happens, so that a slow change adds up."""
        earlier, motion = self._reference, None
        if earlier and _is_unchanged(window, earlier.window):
            return None
        picture = cv2.merge(list(retina_overview(retina, [MOTION_BAND])[MOTION_BAND]))
        if earlier and earlier.window.shape == window.shape:
            homography = projection @ cv2.invert(earlier.projection)[1]
            moving = motion_map(earlier.picture, picture, homography, (retina.width_px, retina.height_px))
            motion = resized([moving], (len(moving) // 2, moving.shape[1] // 2))[0]
            motion = motion if motion.max() >= STARTLING else None
            if motion is None and not renew and np.abs(homography[:2, 2]).max() < _STILL_PX:
                return None
        self._reference = _Reference(window.copy(), picture, projection)
        return motion


def _is_unchanged(window: np.ndarray, earlier: np.ndarray | None) -> bool:
    is_alike = earlier is not None and earlier.shape == window.shape
    return is_alike and cv2.norm(window, earlier, cv2.NORM_INF) < NOISE * WHITE
