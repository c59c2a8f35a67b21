"""All that a head can see, as a grid of directions, and the stations from which it can look."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from active_vision.gaze.camera import Camera, Viewpoint
from active_vision.gaze.directions import angles_of, direction_of
from active_vision.gaze.head import Head

_CELLS_ACROSS_VIEW = 12
_MOST_CELLS = 12_000
_STATION_STEP_CELLS = 2.5
_FULL_VIEW_MARGIN = 0.12  # of the frame's shorter side: nearer the edge, an object may be cut off
_OUT_OF_REACH_WEIGHT = 0.08
_TAPER = 0.7  # the middle of the range first: from there, the rest is nearer


class Field:
    """Cells lie in rows of equal tilt. Arrays over them are flat, unless reshaped to `shape`."""

    def __init__(self, camera: Camera, head: Head | None) -> None:
        self.camera = camera
        ranges = np.array([head.pan_range_rad, head.tilt_range_rad]) if head else np.zeros((2, 2))
        rim_px = np.mgrid[0:1:3j, 0:1:3j].reshape(2, -1).T * (camera.width_px, camera.height_px)
        half_view = np.abs(angles_of(Viewpoint(camera).directions(rim_px))).max(axis=0)
        extents = ranges + half_view[:, None] * (-1, 1)
        extents[1] = extents[1].clip(-math.pi / 2, math.pi / 2)
        area = float(np.diff(extents).prod())
        self.cell_rad = max(2 * half_view.min() / _CELLS_ACROSS_VIEW, math.sqrt(area / _MOST_CELLS))
        angles = _grid(extents + np.array([0.5, -0.5]) * self.cell_rad, self.cell_rad)
        self.shape = angles.shape[:2]
        self.directions = direction_of(angles.reshape(-1, 2))

        self.stations_rad = _grid(ranges, _STATION_STEP_CELLS * self.cell_rad).reshape(-1, 2)
        views = [self.view(Viewpoint(camera, *station)) for station in self.stations_rad.tolist()]
        most = max(len(cells) for cells, _, _ in views)
        self.station_cells = np.zeros((len(views), most), np.intp)
        self.station_quality = np.zeros((len(views), most), np.float32)
        """How well each station sees each of its cells; 0 pads the rows."""
        best = np.zeros(len(self.directions))
        for station, (cells, _, quality) in enumerate(views):
            self.station_cells[station, : len(cells)], self.station_quality[station, : len(cells)] = cells, quality
            best[cells] = np.maximum(best[cells], quality)
        is_within = ((angles >= ranges[:, 0]) & (angles <= ranges[:, 1])).all(axis=2) | (head is None)
        self.is_searchable = (best > 0.99) & is_within.ravel()
        """The cells that a search must have seen before it gives up."""
        outwards = np.abs(angles - ranges.mean(axis=1)) / (np.diff(ranges).ravel() / 2 + half_view)
        tapered = np.exp(_TAPER * (1 / 3 - np.square(outwards).sum(axis=2))) if head else 1
        weights = np.cos(angles[..., 1]) * tapered * np.where(is_within, 1, _OUT_OF_REACH_WEIGHT)
        self.weights = (weights.ravel() * (best > 0)).astype(np.float32)
        """Each cell's area, discounted towards the limits, and beyond them, where a find could not be centred."""

    def view(self, viewpoint: Viewpoint) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cells in view, their pixels, and how well each is seen, from 0 at the frame's edge to 1."""
        camera = self.camera
        rays = self.directions @ viewpoint.rotation
        cells = np.flatnonzero(rays[:, 2] > camera.corner_cosine)
        places_px = camera.places_px(rays[cells])
        across, down = places_px.T
        margins_px = np.minimum(np.minimum(across, camera.width_px - across), np.minimum(down, camera.height_px - down))
        quality = np.minimum(margins_px / (_FULL_VIEW_MARGIN * min(camera.width_px, camera.height_px)), 1)
        inside = quality > 0
        return cells[inside], places_px[inside], quality[inside].astype(np.float32)

    def around(self, direction: np.ndarray, radius_rad: float) -> np.ndarray:
        """A mask of the cells near a direction."""
        return self.directions @ direction > math.cos(radius_rad)


@lru_cache(maxsize=4)
def field_of(camera: Camera, head: Head | None) -> Field:
    return Field(camera, head)


def _grid(extents_rad: np.ndarray, step_rad: float) -> np.ndarray:
    pans, tilts = (np.linspace(low, high, max(round((high - low) / step_rad), 0) + 1) for low, high in extents_rad)
    return np.stack(np.meshgrid(pans, tilts), axis=-1)
