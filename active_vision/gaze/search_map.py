"""The memory of where the head has looked, and what a further look anywhere is expected to yield.

A large object shows in the periphery, and a small one only in a fovea, so each cell remembers both
kinds of look. A second look counts only for what it sees better than the first. Both memories fade.
"""

from __future__ import annotations

import math

import cv2
import numpy as np

from active_vision.attention.vigil import Notice
from active_vision.gaze.camera import SACCADE_RAD_S, Viewpoint
from active_vision.gaze.context_prior import UNKNOWN, ContextPrior
from active_vision.gaze.field import Field
from active_vision.gaze.frame import Frame
from active_vision.gaze.messages import COARSE, FOVEAL, FULL

STEADY_RAD_S = math.radians(15)
"""A head slower than this sees as well as one at rest."""

_FADING_S = 40.0
_SMALL_SHARE = 0.3
"""The worth of fixating a cell of interest 1, where that of seeing one in the periphery is 1."""
_COARSE_SHARE = 0.95  # of the large objects, that a coarse look finds
_BLUR_LOSS = 0.3  # of a fovea's worth, on a frame that only just counts as sharp
_HARVEST = 0.4  # the share of a view's small-object worth that one stay collects
_PLAIN_INTEREST, _UNSEEN_INTEREST = 0.03, 0.4
_TELLING_SALIENCY, _TELLING_LEAD = 0.35, 0.45
_LEAD_SPREAD = 0.5  # of a fovea's reach


class SearchMap:
    """Flat arrays over a field's cells."""

    def __init__(self, field: Field, prior: ContextPrior) -> None:
        self.field, self._prior = field, prior
        self.seen, self.fixated = np.zeros((2, len(field.weights)), np.float32)
        self._salience = np.full(len(field.weights), _UNSEEN_INTEREST, np.float32)
        self._contexts = np.full(len(field.weights), UNKNOWN)
        self._view: tuple[Viewpoint, tuple[np.ndarray, np.ndarray, np.ndarray]] | None = None
        self.begin("")

    def begin(self, target: str) -> None:
        """Start a search afresh. What the room looks like is still known."""
        self._target, self._leads = target, np.zeros_like(self.seen)
        self.seen[:] = self.fixated[:] = 0
        self._appraise()

    def fade(self, elapsed_s: float) -> None:
        kept = math.exp(-elapsed_s / _FADING_S)
        self.seen *= kept
        self.fixated *= kept

    def reopen(self, cells: np.ndarray) -> None:
        """Forget having looked at cells where something has changed."""
        self.seen[cells] = self.fixated[cells] = 0

    def record(self, frame: Frame, leads: np.ndarray, notice: Notice | None) -> None:
        """Note what a look covered, and what attention and the histograms made of the view."""
        cells, places_px, quality = self.view(frame.viewpoint)
        if notice is not None and notice.saliency is not None and notice.contexts is not None:
            spots = _map_spots(places_px, frame.viewpoint, notice.saliency.shape)
            self._salience[cells] = (cv2.blur(notice.saliency, (3, 3))[spots] / _TELLING_SALIENCY) ** 2
            self._contexts[cells] = notice.contexts[spots]
        blur = min(max(frame.viewpoint.speed_rad_s - STEADY_RAD_S, 0) / (SACCADE_RAD_S - STEADY_RAD_S), 1)
        if frame.effort in (COARSE, FULL):
            share = 1 - _BLUR_LOSS / 2 * blur if frame.effort == FULL else _COARSE_SHARE
            self.seen[cells] = np.maximum(self.seen[cells], quality * share)
            nearness = np.exp(-0.5 * (_distances(places_px, leads[:, :2]) / (_LEAD_SPREAD * frame.fovea_reach_px)) ** 2)
            self._leads[cells] = (nearness * (leads[:, 2] / _TELLING_LEAD) ** 2).max(axis=1, initial=0)
        if frame.effort >= FOVEAL and len(frame.foveae_px):
            reaches = _distances(places_px, frame.foveae_px).min(axis=1) / frame.fovea_reach_px
            news = np.maximum(np.minimum(2.8 - 2 * reaches, 1 - _BLUR_LOSS * blur) - self.fixated[cells], 0)
            self.fixated[cells] += news
            self._prior.looked(self._contexts[cells], news)
        self._appraise()

    def found(self, name: str, direction: np.ndarray, size_rad: float) -> None:
        """An object explains its cells, and speaks for their contexts."""
        cells = self.field.around(direction, max(size_rad / 2, self.field.cell_rad))
        self._prior.found(name, self._contexts[cells])
        self.seen[cells] = self.fixated[cells] = 1

    def view(self, viewpoint: Viewpoint) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `Field.view`, kept for the last viewpoint."""
        if self._view is None or self._view[0] != viewpoint:
            self._view = viewpoint, self.field.view(viewpoint)
        return self._view[1]

    def periphery_worth(self, viewpoint: Viewpoint) -> float:
        """What measuring the whole frame from here would yield."""
        cells, _, quality = self.view(viewpoint)
        return float(np.maximum(quality - self.seen[cells], 0) @ self._large[cells])

    def best_foveae(self, viewpoint: Viewpoint, count: int, taken: list[int]) -> tuple[list[int], float]:
        """The cells in view most worth a fovea, apart from those around `taken`, and their worth."""
        cells = self.view(viewpoint)[0]
        unfixated, worth = 1 - self.fixated[cells], np.zeros(self.field.shape, np.float32)
        worth.flat[cells] = self._small[cells] * unfixated
        chosen: list[int] = []
        total, cleared = 0.0, taken
        for _ in range(count if len(cells) else 0):
            for cell in cleared:
                row, column = divmod(cell, self.field.shape[1])
                worth[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = 0
            around = cv2.boxFilter(worth, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT) + worth
            # A fovea put where one has been adds nothing, whatever lies just beyond its reach.
            gains = around.take(cells) * np.minimum(2 * unfixated, 1)
            cleared = [int(cells[gains.argmax()])]
            chosen, total = chosen + cleared, total + float(gains.max())
        return chosen, total

    def station_worths(self) -> np.ndarray:
        """What a stay at each station would yield."""
        cells, quality = self.field.station_cells, self.field.station_quality
        large = np.maximum(quality - self.seen.take(cells), 0) * self._large.take(cells)
        return (large + quality * (_HARVEST * self._small * (1 - self.fixated)).take(cells)).sum(axis=1)

    def _appraise(self) -> None:
        weights, factors = self.field.weights, self._prior.factors(self._target)[self._contexts]
        if self._target:
            # Contexts may date from before the target was put there, so they never count against a fresh lead.
            interest = (_PLAIN_INTEREST + 0.3 * self._salience) * factors
            interest += self._leads * (0.5 + self._salience) * np.maximum(factors, 1)
            self._large = weights
        else:
            interest = (_PLAIN_INTEREST + self._salience * (2.5 + 0.75 * self._leads)) * factors
            self._large = weights * np.sqrt(factors)  # a fovea's surroundings say less about a large object
        self._small = _SMALL_SHARE * weights * interest


def _map_spots(places_px: np.ndarray, viewpoint: Viewpoint, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of a map over the frame at which some pixels in the frame fall."""
    camera = viewpoint.camera
    columns, rows = (places_px * (shape[1] / camera.width_px, shape[0] / camera.height_px)).astype(int).T
    return rows, columns


def _distances(first_px: np.ndarray, second_px: np.ndarray) -> np.ndarray:
    return np.hypot(first_px[:, :1] - second_px[:, 0], first_px[:, 1:] - second_px[:, 1])
