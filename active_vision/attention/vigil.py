"""Attention for a stream of frames: it works only on a picture that differs from what it has seen."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from active_vision.attention.attend import Sketch, saliency_and_contexts
from active_vision.attention.motion import MOTION_BAND, NOISE
from active_vision.attention.overview import window_for
from active_vision.retina.pyramid import WHITE, Retina

STARTLING = 0.4
"""Motion of this strength is worth a look."""
_STILL_PX = 1.0


class Notice(NamedTuple):
    """Those of a Glance's maps that say something new."""

    is_changed: bool
    """Whether the picture differs at all from the last whose saliency was computed."""
    motion: np.ndarray | None
    """None if nothing startles."""
    saliency: np.ndarray | None = None
    contexts: np.ndarray | None = None


class _Reference(NamedTuple):
    window: np.ndarray
    sketch: Sketch
    projection: np.ndarray


class Vigil:
    """Watches successive retinas, whose coarse levels must all be made alike."""

    def __init__(self) -> None:
        self._reference: _Reference | None = None
        self._appraised: np.ndarray | None = None

    def look(self, retina: Retina, projection: np.ndarray, appraise: bool) -> Notice:
        """`projection` is the 3x3 homography from directions to this frame's pixels.

        `appraise` asks for saliency and contexts, which need a retina that spans the frame.
        """
        window = window_for(retina, MOTION_BAND)
        motion, is_changed = self._motion(retina, window, projection, appraise), _differs(window, self._appraised)
        if not (appraise and is_changed):
            return Notice(is_changed, motion)
        self._appraised = window.copy()
        return Notice(is_changed, motion, *saliency_and_contexts(retina))

    def _motion(self, retina: Retina, window: np.ndarray, projection: np.ndarray, renew: bool) -> np.ndarray | None:
        """The reference is kept while little happens, so that a slow change adds up."""
        earlier, motion = self._reference, None
        if earlier and not _differs(window, earlier.window):
            return None
        sketch = Sketch.of(retina)
        if earlier:
            homography = projection @ cv2.invert(earlier.projection)[1]
            moving = sketch.motion_since(earlier.sketch, homography)
            motion = moving if moving.max() >= STARTLING else None
            is_still = np.abs(homography[:2, 2]).max() < _STILL_PX and sketch.size_px == earlier.sketch.size_px
            if motion is None and is_still and not renew:
                return None
        self._reference = _Reference(window.copy(), sketch, projection)
        return motion


def _differs(window: np.ndarray, earlier: np.ndarray | None) -> bool:
    if earlier is None or earlier.shape != window.shape:
        return True
    return bool(cv2.norm(window, earlier, cv2.NORM_INF) >= NOISE * WHITE)
