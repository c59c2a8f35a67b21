"""Equirectangular panoramas: pan 0 is the middle column and grows to the left; tilt 0 is the middle row."""

from __future__ import annotations

import math

import cv2
import numpy as np

from active_vision.errors import InputError
from active_vision.gaze.camera import Camera
from active_vision.gaze.directions import angles_of, head_rotation

_MESH_PX = 8
_MOST_DETAIL = 1.5  # panorama pixels per camera pixel; more would alias
_WIDEST_PX = 32_000  # cv2.remap addresses its source with 16 bits
_STEEPEST_MESHED_RAD = math.radians(78)


def panorama_places_px(angles_rad: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Where (..., 2) pan and tilt fall on a panorama of this shape."""
    return (0.5 - angles_rad / (math.tau, math.pi)) * (shape[1], shape[0])


def checked_panorama(image: np.ndarray) -> np.ndarray:
    """An image as a BGR panorama, or an error if it cannot be one."""
    height_px, width_px = image.shape[:2]
    if abs(width_px / height_px - 2) > 0.1:
        raise InputError(f"a panorama must be equirectangular, twice as wide as high, not {width_px}x{height_px}")
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def useful_width_px(camera: Camera) -> int:
    """The width beyond which a panorama shows this camera nothing more."""
    return max(2, min(round(_MOST_DETAIL * math.tau * max(camera.focal_px)), _WIDEST_PX))


class PanoramaView:
    """Renders what a camera at a panorama's centre sees."""

    def __init__(self, panorama: np.ndarray, camera: Camera) -> None:
        panorama, width_px = checked_panorama(panorama), useful_width_px(camera)
        if width_px < panorama.shape[1]:
            panorama = cv2.resize(panorama, (width_px, width_px // 2), interpolation=cv2.INTER_AREA)
        self._panorama, self._camera = panorama, camera
        self._mesh = self._rays(_MESH_PX)

    def render(self, pan_rad: float, tilt_rad: float) -> np.ndarray:
        """The sharp picture. Exact places are found on a coarse mesh, except near a pole, where they swirl."""
        rotation, step = head_rotation(0, tilt_rad, self._camera.roll_rad).T, _MESH_PX
        angles = angles_of(self._mesh @ rotation)
        if np.abs(angles[..., 1]).max() > _STEEPEST_MESHED_RAD:
            angles, step = angles_of(self._rays(1) @ rotation), 1
        angles[..., 0] += math.remainder(pan_rad, math.tau)
        places = (panorama_places_px(angles, self._panorama.shape) - 0.5).astype(np.float32)
        np.clip(places[..., 1], 0, len(self._panorama) - 1, out=places[..., 1])
        inner = np.s_[step : step + self._camera.height_px, step : step + self._camera.width_px]
        across, down = (cv2.resize(places[..., axis], None, fx=step, fy=step)[inner] for axis in (0, 1))
        return cv2.remap(self._panorama, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    def _rays(self, step: int) -> np.ndarray:
        """Rays through the middles of square cells that cover the frame, and one more all round."""
        extents = (self._camera.width_px, self._camera.height_px)
        across, down = ((np.arange(-1, math.ceil(extent / step) + 1) + 0.5) * step for extent in extents)
        return self._camera.rays(np.stack(np.meshgrid(across, down), axis=-1))
