"""The camera model, and the viewpoint of one frame: pixels to directions and back.

Pixel coordinates are the retina's: continuous, with pixel centres at i + 0.5.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from active_vision.errors import InputError
from active_vision.gaze.directions import head_rotation, unit

SACCADE_RAD_S = math.radians(40)
"""A frame counts as blurred when the scene, and any pursued object, slips past faster than this."""

_NEAREST_DEPTH = 1e-3
_POSE_ANCHORS = np.array([[-0.5, -0.5, 1], [0.5, -0.5, 1], [0.5, 0.5, 1], [-0.5, 0.5, 1]])
_UNDISTORTION_STEPS = 12


@dataclass(frozen=True)
class Camera:
    """A pinhole camera with lens distortion, mounted on the head with some roll."""

    width_px: int
    height_px: int
    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    """The principal point: half a pixel more than in OpenCV's and CameraInfo's matrix."""
    distortion: tuple[float, ...] = ()
    """OpenCV's k1, k2, p1, p2, k3, k4, k5, k6, or the first of them; k1 to k4 for a fisheye."""
    roll_rad: float = 0.0
    """Positive when the camera is turned clockwise on the head, as seen from behind it."""
    fisheye: bool = False
    """Whether the lens follows CameraInfo's `equidistant` model."""

    def __post_init__(self) -> None:
        numbers = [*self.focal_px, *self.centre_px, *self.distortion, self.roll_rad]
        if not all(map(math.isfinite, numbers)) or min(self.width_px, self.height_px, *self.focal_px) <= 0:
            raise InputError(f"a camera needs a positive size and focal length, and finite numbers: {self}")

    @classmethod
    def from_field_of_view(
        cls, width_px: int = 640, height_px: int = 480, across_rad: float = math.radians(60), roll_rad: float = 0.0
    ) -> Camera:
        """An ideal camera that sees `across_rad` from its left edge to its right."""
        if not 0 < across_rad < math.pi:
            raise InputError(f"a field of view must lie between 0 and 180 degrees, not {math.degrees(across_rad):g}")
        focal_px = width_px / 2 / math.tan(across_rad / 2)
        return cls(width_px, height_px, (focal_px, focal_px), (width_px / 2, height_px / 2), roll_rad=roll_rad)

    @cached_property
    def is_pinhole(self) -> bool:
        return not self.fisheye and not any(self.distortion)

    @cached_property
    def matrix(self) -> np.ndarray:
        (focal_x, focal_y), (centre_x, centre_y) = self.focal_px, self.centre_px
        return np.array([[focal_x, 0, centre_x], [0, focal_y, centre_y], [0, 0, 1.0]])

    @cached_property
    def inverse(self) -> np.ndarray:
        return np.linalg.inv(self.matrix)

    def rays(self, places_px: np.ndarray) -> np.ndarray:
        """(..., 2) pixels as (..., 3) rays of depth 1, on the optical axes (x right, y down, z forward)."""
        rays = np.ones((*places_px.shape[:-1], 3))
        rays[..., :2] = bent = (places_px - self.centre_px) / self.focal_px
        if not self.is_pinhole:
            # Newton's method, with the lens's local stretch taken along the radius.
            for _ in range(_UNDISTORTION_STEPS):
                here, further = self._distort(rays[..., :2]), self._distort(rays[..., :2] * 1.001)
                growth = np.linalg.norm(further - here, axis=-1) + 1e-12
                stretch = growth / (0.001 * np.linalg.norm(rays[..., :2], axis=-1) + 1e-12)
                rays[..., :2] += (bent - here) / np.maximum(stretch, 0.05)[..., None]
        return rays

    def places_px(self, rays: np.ndarray) -> np.ndarray:
        """(..., 3) rays as (..., 2) pixels. Rays that the camera cannot see fall outside the frame."""
        if rays.ndim == 1 and self.is_pinhole and rays[2] > _NEAREST_DEPTH:  # plain floats are far quicker for one
            (x, y, depth), (focal_x, focal_y), (centre_x, centre_y) = rays.tolist(), self.focal_px, self.centre_px
            return np.array([x / depth * focal_x + centre_x, y / depth * focal_y + centre_y])
        depths = rays[..., 2:]
        flat = np.where(depths > _NEAREST_DEPTH, rays[..., :2] / np.maximum(depths, _NEAREST_DEPTH), 1 / _NEAREST_DEPTH)
        if not self.is_pinhole:
            # A lens's polynomial folds back beyond the frame, so it is continued in a straight line there.
            excess = np.maximum(np.linalg.norm(flat, axis=-1, keepdims=True) / self._widest_ray, 1)
            flat = self._distort(flat / excess) * excess
        return flat * self.focal_px + self.centre_px

    def contains(self, places_px: np.ndarray, margin_px: float = 0.0) -> np.ndarray:
        """Which of (..., 2) pixels lie at least `margin_px` inside the frame."""
        half = (self.width_px / 2, self.height_px / 2)
        return (np.abs(places_px - half) <= (half[0] - margin_px, half[1] - margin_px)).all(axis=-1)

    @property
    def corner_cosine(self) -> float:
        """The cosine of the widest angle from the axis that the frame shows."""
        return 1 / math.hypot(1, self._widest_ray)

    @cached_property
    def _widest_ray(self) -> float:
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (self.width_px, self.height_px)
        return float(np.linalg.norm(self.rays(corners)[:, :2], axis=1).max())

    def _distort(self, flat: np.ndarray) -> np.ndarray:
        k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, *[0.0] * 8)[:8]
        x, y = flat[..., :1], flat[..., 1:]
        square = x * x + y * y
        if self.fisheye:
            radius = np.sqrt(square) + 1e-12
            angle = np.arctan(radius)
            return flat * angle * np.polyval([p2, p1, k2, k1, 1], angle * angle) / radius
        radial = (1 + square * (k1 + square * (k2 + square * k3))) / (1 + square * (k4 + square * (k5 + square * k6)))
        return flat * (radial + 2 * (p1 * y + p2 * x)) + square * (p2, p1)


@dataclass(frozen=True)
class Viewpoint:
    """A camera, and the head's angles and speeds at one frame's stamp. With no head they are all zero."""

    camera: Camera
    pan_rad: float = 0.0
    tilt_rad: float = 0.0
    pan_rad_s: float = 0.0
    tilt_rad_s: float = 0.0

    @cached_property
    def rotation(self) -> np.ndarray:
        """From the optical axes to the base's."""
        return head_rotation(self.pan_rad, self.tilt_rad, self.camera.roll_rad)

    @cached_property
    def projection(self) -> np.ndarray:
        """The homography from directions to pixels, lens distortion aside."""
        return self.camera.matrix @ self.rotation.T

    @property
    def axis(self) -> np.ndarray:
        """The direction in which the camera points."""
        return self.rotation[:, 2]

    @property
    def angles_rad(self) -> np.ndarray:
        return np.array([self.pan_rad, self.tilt_rad])

    @property
    def speed_rad_s(self) -> float:
        return math.hypot(self.pan_rad_s, self.tilt_rad_s)

    @property
    def spin_rad_s(self) -> np.ndarray:
        """The camera's angular velocity, as a vector on the base."""
        return np.array(
            [self.tilt_rad_s * math.sin(self.pan_rad), -self.tilt_rad_s * math.cos(self.pan_rad), self.pan_rad_s]
        )

    def is_blurred(self, pursuit_rad_s: np.ndarray) -> bool:
        """Whether a saccade smears both the scene and an object that has this angular velocity."""
        return self.speed_rad_s > SACCADE_RAD_S and math.dist(self.spin_rad_s, pursuit_rad_s) > SACCADE_RAD_S

    def directions(self, places_px: Sequence[float] | np.ndarray) -> np.ndarray:
        """(..., 2) pixels as (..., 3) directions."""
        return unit(self.camera.rays(np.asarray(places_px, float)) @ self.rotation.T)

    def places_px(self, directions: np.ndarray) -> np.ndarray:
        """(..., 3) directions as (..., 2) pixels, perhaps far outside the frame."""
        return self.camera.places_px(directions @ self.rotation)

    def sees(self, directions: np.ndarray, margin_px: float = 0.0) -> np.ndarray:
        """Which directions lie at least `margin_px` inside the frame."""
        return self.camera.contains(self.places_px(directions), margin_px)

    def pose_on_base(self, pose: np.ndarray) -> np.ndarray:
        """A homography from a view to this frame, as one to directions. Its last column is the centre's direction."""
        if self.camera.is_pinhole:
            to_rays = self.camera.inverse @ pose
        else:
            anchors = _POSE_ANCHORS @ pose.T
            to_rays = _through(self.camera.rays(anchors[:, :2] / anchors[:, 2:])[:, :2])
        return self.rotation @ to_rays / math.hypot(*to_rays[:, 2].tolist())

    def pose_in_frame(self, pose: np.ndarray) -> np.ndarray:
        """The inverse of `pose_on_base`, for an object in front of the camera."""
        if not self.camera.is_pinhole:
            return _through(self.places_px(_POSE_ANCHORS @ pose.T))
        to_frame = self.projection @ pose
        return to_frame / to_frame[2, 2]

    def homography_from(self, earlier: Viewpoint) -> np.ndarray:
        """How the head's own motion moved the picture since an earlier frame, lens distortion aside."""
        return self.projection @ earlier.rotation @ earlier.camera.inverse


def _through(anchor_images: np.ndarray) -> np.ndarray:
    return cv2.getPerspectiveTransform(_POSE_ANCHORS[:, :2].astype(np.float32), anchor_images.astype(np.float32))
