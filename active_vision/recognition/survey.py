"""What the histograms make of a frame's periphery: what might be here, and where."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from active_vision.recognition.histograms import COLOUR, TEXTURE
from active_vision.recognition.network import COVER
from active_vision.recognition.poses import project
from active_vision.recognition.posterior import Gains, Likelihoods, gain_in, spaced
from active_vision.retina.kernels import helper
from active_vision.retina.pyramid import (
    FOVEA,
    HEIGHT,
    LEFT,
    LEVEL,
    PERIPHERY,
    TOP,
    WIDTH,
    Retina,
    level_scale,
    periphery_level,
)

_MOST_PIXELS = 25_000
_MOST_LEADS = 12
_LEAD_STEP_PX = 3
_STRONG_GAIN = 4.0


class Survey(NamedTuple):
    """The histogram cell of each pixel of one coarse level."""

    cells: np.ndarray
    scale_px: float
    left: int
    top: int
    """Where the cells begin on that level, which is not at its corner in a narrowed retina."""

    @classmethod
    def of(cls, retina: Retina, monochrome: bool) -> Survey:
        windows = [window for window in retina.windows.tolist() if window[FOVEA] == PERIPHERY]
        level = periphery_level(retina.width_px, retina.height_px, _MOST_PIXELS)
        index = min(max(level - windows[0][LEVEL], 0), len(windows) - 1)
        layout, window = TEXTURE if monochrome else COLOUR, windows[index]
        cells = layout.cells(layout.measure(retina.window_image(index)))
        return cls(cells, level_scale(window[LEVEL]), window[LEFT], window[TOP])

    def log_ratios(self, likelihoods: Likelihoods, retina: Retina) -> np.ndarray:
        """Each object's log-likelihood ratio (eq. 13) in the main fovea, or in all the cells if there is none."""
        cells, fovea = self.cells, next((window for window in retina.windows.tolist() if window[FOVEA] == 0), None)
        if fovea:
            zoom = level_scale(fovea[LEVEL]) / self.scale_px
            left, top = int(fovea[LEFT] * zoom) - self.left, int(fovea[TOP] * zoom) - self.top
            right, bottom = left + int(fovea[WIDTH] * zoom) + 1, top + int(fovea[HEIGHT] * zoom) + 1
            cells = cells[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
        return likelihoods.log_ratios(spaced(cells, 1.0))

    def leads(self, likelihoods: Likelihoods, number: int | None = None) -> np.ndarray:
        """Rows of x_px, y_px and strength (0 to 1) where one object's histogram, or any, back-projects best."""
        gains = likelihoods.best_gains if number is None else likelihoods.gains_of(number)
        height, width = self.cells.shape
        size = (max(1, width // _LEAD_STEP_PX), max(1, height // _LEAD_STEP_PX))
        heat = cv2.GaussianBlur(cv2.resize(gains.take(self.cells), size), (5, 5), 1.2)
        rows, columns = np.nonzero((heat >= cv2.dilate(heat, np.ones((5, 5), np.uint8))) & (heat > 0))
        best = np.argsort(-heat[rows, columns], kind="stable")[:_MOST_LEADS]
        rows, columns = rows[best], columns[best]
        places_px = (np.stack([columns, rows], axis=1) + 0.5) * (self.scale_px * np.array([width, height]) / size)
        places_px += self.scale_px * np.array([self.left, self.top])
        return np.column_stack([places_px, np.tanh(heat[rows, columns] / _STRONG_GAIN)]).astype(np.float32)


@helper
def mean_gain(survey: Survey, table: Gains, number: int, points: np.ndarray, pose: np.ndarray) -> float:
    """How much likelier than average the measurements at a network's points are for its object; about 0 to 1."""
    gain, mass = 0.0, 1.0
    for row in range(len(points)):
        x_px, y_px, _ = project(pose, points[row, 0], points[row, 1])
        x, y = x_px / survey.scale_px - survey.left, y_px / survey.scale_px - survey.top
        if points[row, COVER] > 0.8 and 0 <= x < survey.cells.shape[1] and 0 <= y < survey.cells.shape[0]:
            gain, mass = gain + gain_in(table, survey.cells[int(y), int(x)], number), mass + 1
    return gain / mass / _STRONG_GAIN
