"""One look at the periphery: what is salient, what moves, and what kind of place each part is."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from active_vision.attention.contexts import context_map
from active_vision.attention.motion import MOTION_BAND, motion_map
from active_vision.attention.overview import resized, retina_overview
from active_vision.attention.periphery import sense_periphery
from active_vision.attention.saliency import saliency_map
from active_vision.retina.gabor import PERIPHERAL_BANDS
from active_vision.retina.pyramid import Retina


class Glance(NamedTuple):
    """Three maps of one shape, each spanning the frame: (30, 40) for a 4:3 frame of any size."""

    saliency: np.ndarray
    """float32 from 0 to 1, on the same scale in every frame."""
    motion: np.ndarray
    """float32 from 0 to 1, with the head's own motion discounted."""
    contexts: np.ndarray
    """Integers below `contexts.CONTEXT_COUNT`."""


class Sketch(NamedTuple):
    """What is kept of a look, to see motion by."""

    picture: np.ndarray
    size_px: tuple[int, int]

    @classmethod
    def of(cls, retina: Retina) -> Sketch:
        planes = retina_overview(retina, [MOTION_BAND])[MOTION_BAND]
        return cls(cv2.merge(list(planes)), (retina.width_px, retina.height_px))

    def motion_since(self, earlier: Sketch | None, homography: np.ndarray | None) -> np.ndarray:
        """As `Glance.motion`; none unless the two can be compared."""
        shape = len(self.picture) // 2, self.picture.shape[1] // 2
        if earlier is None or homography is None or earlier.size_px != self.size_px:
            return np.zeros(shape, np.float32)
        return resized([motion_map(earlier.picture, self.picture, homography, self.size_px)], shape)[0]


def saliency_and_contexts(retina: Retina) -> tuple[np.ndarray, np.ndarray]:
    periphery = sense_periphery(retina_overview(retina, PERIPHERAL_BANDS))
    return saliency_map(periphery), context_map(periphery)


class Attention:
    """Looks at successive retinas. It remembers only the last, to see what moved."""

    def __init__(self) -> None:
        self._sketch: Sketch | None = None

    def look(self, retina: Retina, previous_to_current: np.ndarray | None) -> Glance:
        """`previous_to_current` is the 3x3 homography, in frame pixels, of the head's motion since the last look.

        Pass the identity for a fixed camera. With None, which means unknown, no motion is reported.
        """
        earlier, self._sketch = self._sketch, Sketch.of(retina)
        saliency, contexts = saliency_and_contexts(retina)
        return Glance(saliency, self._sketch.motion_since(earlier, previous_to_current), contexts)
