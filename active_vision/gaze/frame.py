"""The circumstances of one look, and what they let it see."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from active_vision.gaze.camera import Viewpoint
from active_vision.gaze.messages import FULL
from active_vision.retina.pyramid import FOVEA_PX, level_scale, periphery_level

_LARGE_REACHES = 1.2  # of a fovea: the periphery alone shows such an object well


class Frame(NamedTuple):
    """When a frame was taken, from where, and what was spent on it."""

    stamp_s: float
    viewpoint: Viewpoint
    foveae_px: np.ndarray
    effort: int
    period_s: float
    """Since the frame before, and so about until the next."""

    @property
    def periphery_level(self) -> int:
        return periphery_level(self.viewpoint.camera.width_px, self.viewpoint.camera.height_px)

    @property
    def fovea_reach_px(self) -> float:
        """From a fovea's centre to its side, one octave finer than the periphery."""
        return FOVEA_PX / 2 * level_scale(max(self.periphery_level - 2, 0))

    def has_fovea_on(self, direction: np.ndarray) -> bool:
        place_px, near_px = self.viewpoint.places_px(direction).tolist(), self.fovea_reach_px / 2
        return any(math.dist(place_px, fovea_px) < near_px for fovea_px in self.foveae_px.tolist())

    def holds(self, direction: np.ndarray, size_rad: float) -> bool:
        """Whether enough of an object lies in the frame to judge it."""
        camera = self.viewpoint.camera
        margin_px = min(0.6 * size_rad * camera.focal_px[0], min(camera.width_px, camera.height_px) / 4)
        return bool(self.viewpoint.sees(direction, margin_px))

    def shows_unaided(self, size_rad: float) -> bool:
        """Whether this look needs no fovea for an object of this size."""
        size_px = size_rad * self.viewpoint.camera.focal_px[0]
        return self.effort == FULL and size_px > _LARGE_REACHES * self.fovea_reach_px
