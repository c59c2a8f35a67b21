"""Measure how the head really turned between two frames, from thumbnails of them."""

from __future__ import annotations

import inspect
import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from active_vision.gaze.camera import Camera, Viewpoint
from active_vision.gaze.directions import angles_of
from active_vision.retina.peaks import vertex

_SIZE_PX = (128, 96)
_FINEST_SIGMA_PX, _COARSEST_SIGMA_PX = 0.8, 4.0
_NOISE_LEVELS = 0.7
_LEAST_CONTRAST = 0.03
_LEAST_LIKENESS = 0.3
_LEAST_MARGIN = 0.08
_PEAK_RADIUS_PX = 4
_OBJECT_REACH, _OBJECT_MARGIN_RAD = 0.75, math.radians(5)  # of its size; for its motion, and the hand that holds it
_vertex = inspect.unwrap(vertex)  # compiled, only kernels can call it


@dataclass(frozen=True)
class Snapshot:
    """A frame's edges at low resolution, and where it was taken."""

    edges: np.ndarray
    viewpoint: Viewpoint

    @classmethod
    def of(cls, frame: np.ndarray, viewpoint: Viewpoint) -> Snapshot:
        doubled = cv2.resize(frame, (2 * _SIZE_PX[0], 2 * _SIZE_PX[1]))
        small = cv2.resize(doubled, _SIZE_PX, interpolation=cv2.INTER_AREA)
        grey = (cv2.cvtColor(small, cv2.COLOR_BGR2GRAY) if small.ndim == 3 else small).astype(np.float32)
        edges = cv2.GaussianBlur(grey, (0, 0), _FINEST_SIGMA_PX) - cv2.GaussianBlur(grey, (0, 0), _COARSEST_SIGMA_PX)
        edges -= np.clip(edges, -_NOISE_LEVELS, _NOISE_LEVELS)  # a sensor's own pattern moves with the camera
        # Evened out, so that a wall's faint marks outvote one bold object that moves.
        return cls(edges / (cv2.blur(np.abs(edges), (15, 15)) + 1.0), viewpoint)

    def without(self, pose: np.ndarray) -> Snapshot:
        """With an object blanked out, given its homography from view coordinates to directions."""
        camera, edges = self.viewpoint.camera, self.edges.copy()
        radius_rad = _OBJECT_REACH * math.sqrt(np.linalg.norm(np.cross(pose[:, 0], pose[:, 1]))) + _OBJECT_MARGIN_RAD
        to_small = _to_thumbnail(camera)
        centre_px = to_small[:2] @ [*self.viewpoint.places_px(pose[:, 2]), 1]
        radii_px = radius_rad * to_small.diagonal()[:2] * camera.focal_px
        rows, columns = np.ogrid[: _SIZE_PX[1], : _SIZE_PX[0]]
        edges[((columns - centre_px[0]) / radii_px[0]) ** 2 + ((rows - centre_px[1]) / radii_px[1]) ** 2 < 1] = 0
        return Snapshot(edges, self.viewpoint)

    def locate(self, later: Snapshot) -> np.ndarray | None:
        """The pan and tilt at which `later` was really taken, if this one's are right. None if the pictures don't say.

        Its own viewpoint is the first guess, and may be wrong by a quarter of the field of view.
        """
        to_small = _to_thumbnail(later.viewpoint.camera)
        homography = to_small @ later.viewpoint.homography_from(self.viewpoint)
        expected = cv2.warpPerspective(
            self.edges, homography @ np.linalg.inv(_to_thumbnail(self.viewpoint.camera)), _SIZE_PX
        )
        shift_px = _shift_px(expected, later.edges)
        if shift_px is None:
            return None
        camera = later.viewpoint.camera
        centre_px = np.array(camera.centre_px) - shift_px / to_small.diagonal()[:2]
        angles_rad = angles_of(later.viewpoint.directions(centre_px))
        angles_rad[0] += math.tau * round((later.viewpoint.pan_rad - angles_rad[0]) / math.tau)
        return angles_rad


@cache
def _window() -> np.ndarray:
    return np.sqrt(cv2.createHanningWindow(_SIZE_PX, cv2.CV_32F))


def _to_thumbnail(camera: Camera) -> np.ndarray:
    return np.array([[_SIZE_PX[0] / camera.width_px, 0, -0.5], [0, _SIZE_PX[1] / camera.height_px, -0.5], [0, 0, 1]])


def _shift_px(earlier: np.ndarray, later: np.ndarray) -> np.ndarray | None:
    """How far the picture moved: the peak of the cross-correlation, if it stands alone."""
    earlier, later = earlier * _window(), later * _window()
    norms = cv2.norm(earlier), cv2.norm(later)
    if min(norms) < _LEAST_CONTRAST * math.sqrt(earlier.size):
        return None
    spectrum = cv2.mulSpectrums(cv2.dft(later), cv2.dft(earlier), 0, conjB=True)
    likeness = np.fft.fftshift(cv2.idft(spectrum, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)) / (norms[0] * norms[1])
    _, peak, _, (x, y) = cv2.minMaxLoc(likeness)
    if not (0 < x < _SIZE_PX[0] - 1 and 0 < y < _SIZE_PX[1] - 1):
        return None
    offsets_px = [_vertex(*samples) for samples in (likeness[y, x - 1 : x + 2], likeness[y - 1 : y + 2, x])]
    cv2.circle(likeness, (x, y), _PEAK_RADIUS_PX, 0, cv2.FILLED)
    if peak < _LEAST_LIKENESS or peak - likeness.max() < _LEAST_MARGIN:
        return None
    return np.add((x, y), offsets_px) - np.divide(_SIZE_PX, 2)
