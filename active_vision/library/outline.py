"""Outline the thing in the middle of a picture, taking the picture's rim to show its surroundings.

A pixel is likely on the object if its colour is rare outside, and if no path from the rim reaches it without
crossing an edge. The outline is the best trade between agreeing with these and being short and on edges.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from active_vision.library.hands import holding_hands
from active_vision.retina.kernels import kernel

_SIZE_PX = 96
_ROUNDS = 3
_STEPS_PER_ROUND = 60
_BINS = 16
_LIGHTNESS_WEIGHT = 0.14  # shadows change lightness far more than hue
_LEAST_COLOUR_SHARE = 3e-4
_MOST_COLOUR_ODDS = 1.6
_ENCLOSED = 0.45
_LENGTH_COST, _BLANK_COST, _RIM_COST = 0.6, 4.0, 1.6


class Outline(NamedTuple):
    """At about _SIZE_PX squared, whatever the picture's size."""

    mask: np.ndarray
    """uint8, 1 on the object; all 0 if there is none."""
    colour_overlap: float
    """Between the object and the rest, from 0 (no colour shared) to 1: their Bhattacharyya coefficient."""


def resized_to_area(image: np.ndarray, side_px: int) -> np.ndarray:
    """The image with the area of a square, and no thinner than a sixth of it."""
    height, width = image.shape[:2]
    aspect = min(max(math.sqrt(width / height), 1 / 6), 6)
    method = cv2.INTER_AREA if side_px**2 < height * width else cv2.INTER_LINEAR
    return cv2.resize(image, (round(side_px * aspect), round(side_px / aspect)), interpolation=method)


def outline(image: np.ndarray, is_small: bool = False) -> Outline:
    """Outline a uint8 BGR image. A small object is sought where it stands out most, and not all over the middle."""
    image = resized_to_area(image, _SIZE_PX)
    lab = cv2.cvtColor(image, cv2.COLOR_BGR2Lab)
    cells, colours = _colour_cells(lab), lab * np.array([_LIGHTNESS_WEIGHT, 1, 1], np.float32)
    down, across = np.abs(np.linspace(-1, 1, lab.shape[0]))[:, None], np.abs(np.linspace(-1, 1, lab.shape[1]))
    radius = np.cbrt(across**3 + down**3)
    barrier = _barrier_distance(cv2.GaussianBlur(colours, (0, 0), 0.6))
    on_object = cv2.GaussianBlur(barrier, (0, 0), 3).max() if is_small else np.percentile(barrier[radius < 0.6], 75)
    enclosure = np.minimum(barrier / (on_object + 3), 1)
    costs = _boundary_costs(colours, radius > 0.8)
    inside = enclosure**4 if is_small else np.exp(-4 * radius**2) * (enclosure + 0.1)
    outside = 1 - enclosure if is_small else (np.maximum(across, down) > 0.97) * radius**2
    prior = 2 * (enclosure - _ENCLOSED) + (0 if is_small else 1.9 * (0.8 - np.maximum(radius, 0.4)))
    labels, flows = np.zeros_like(costs[0]), np.zeros_like(costs)
    for _ in range(_ROUNDS):
        odds = np.log((_shares(cells, inside) + _LEAST_COLOUR_SHARE) / (_shares(cells, outside) + _LEAST_COLOUR_SHARE))
        merit = odds.clip(-_MOST_COLOUR_ODDS, _MOST_COLOUR_ODDS)[cells] + prior
        _relax(np.pad(merit.astype(np.float32), 1), costs, labels, flows)
        mask = _central_parts(labels[1:-1, 1:-1] > 0.5, radius)
        hull = convex_hull(mask)
        inside, outside = mask * np.exp(-1.2 * radius**2), (1 - mask) * (1 - 0.7 * hull)
        prior = 3.2 * (enclosure - _ENCLOSED) + 0.6 * (hull - 0.5)
    if (hands := holding_hands(image, mask)).any():
        mask = _central_parts(cv2.morphologyEx(mask & ~hands, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0, radius)
    return Outline(mask, float(np.sqrt(_shares(cells, mask) * _shares(cells, 1 - mask)).sum()))


def convex_hull(mask: np.ndarray) -> np.ndarray:
    rims = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(np.concatenate(rims)), 1) if len(rims) else mask


def _colour_cells(lab: np.ndarray) -> np.ndarray:
    """Histogram cells that are finest near grey, where tables and cartons differ least."""
    chroma = np.arange(256) - 128
    bins = (np.sign(chroma) * (np.sqrt(np.abs(chroma) + 9) - 3) * 1.24 + 8.5).clip(0, _BINS - 1).astype(int)
    return (lab[..., 0].astype(int) * _BINS // 256 * _BINS + bins[lab[..., 1]]) * _BINS + bins[lab[..., 2]]


def _shares(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.bincount(cells.ravel(), weights.ravel(), _BINS**3) / (weights.sum() + 1e-9)


def _boundary_costs(colours: np.ndarray, outskirts: np.ndarray) -> np.ndarray:
    """What it costs to part each pixel from the next one across and down, with a border of one pixel."""
    padded = cv2.copyMakeBorder(colours, 1, 2, 1, 2, cv2.BORDER_REPLICATE)
    differences = np.stack([padded[:-1, 1:], padded[1:, :-1]]) - padded[:-1, :-1]
    steps = np.sqrt(np.einsum("...c,...c", differences, differences))
    activity = steps.mean(axis=0)
    # A faint edge counts on a plain table, and a strong one does not in gravel.
    usual = 0.625 * (cv2.GaussianBlur(activity, (0, 0), 4) + activity[1:-1, 1:-1][outskirts].mean() + 1)
    costs = (_LENGTH_COST + _BLANK_COST / (1 + (steps / usual) ** 2)).astype(np.float32)
    costs[0, :, 0] = costs[0, :, -2] = costs[1, 0] = costs[1, -2] = _RIM_COST
    return costs


def _central_parts(on_object: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """The main connected part and any of like weight, with their holes filled."""
    _, parts = cv2.connectedComponents(on_object.astype(np.uint8))
    weights = np.bincount(parts.ravel(), (np.exp(-2 * radius**2) * on_object).ravel())
    mask = (weights > 0.3 * weights.max())[parts].astype(np.uint8)
    return cv2.drawContours(mask, cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 1, -1)


@kernel
def _barrier_distance(colours: np.ndarray) -> np.ndarray:
    """The least range of colours on any path from the rim, by raster scans (Zhang et al., ICCV 2015)."""
    height, width, _ = colours.shape
    distance, lows, highs = np.zeros((height, width), np.float32), colours.copy(), colours.copy()
    distance[1:-1, 1:-1] = 1e9
    for step in (1, -1, 1, -1):
        for row in range(1, height - 1):
            for column in range(1, width - 1):
                y, x = (row, column) if step > 0 else (height - 1 - row, width - 1 - column)
                for v, u in ((y - step, x), (y, x - step)):
                    spread = np.float32(0)
                    for c in range(3):
                        spread += max(highs[v, u, c], colours[y, x, c]) - min(lows[v, u, c], colours[y, x, c])
                    if spread < distance[y, x]:
                        distance[y, x] = spread
                        for c in range(3):
                            highs[y, x, c] = max(highs[v, u, c], colours[y, x, c])
                            lows[y, x, c] = min(lows[v, u, c], colours[y, x, c])
    return distance


@kernel
def _relax(merit: np.ndarray, costs: np.ndarray, labels: np.ndarray, flows: np.ndarray) -> None:
    """Move `labels` (0 to 1) toward the minimum cut, by primal-dual steps (Chambolle & Pock, 2011, algorithm 1)."""
    height, width = merit.shape
    ahead, label_step, flow_step = labels.copy(), np.float32(0.08), np.float32(1.5)
    for _ in range(_STEPS_PER_ROUND):
        for y in range(height - 1):
            for x in range(width - 1):
                across = flows[0, y, x] + flow_step * (ahead[y, x + 1] - ahead[y, x])
                down = flows[1, y, x] + flow_step * (ahead[y + 1, x] - ahead[y, x])
                flows[0, y, x] = min(max(across, -costs[0, y, x]), costs[0, y, x])
                flows[1, y, x] = min(max(down, -costs[1, y, x]), costs[1, y, x])
        for y in range(1, height - 1):
            for x in range(1, width - 1):
                pull = flows[0, y, x] - flows[0, y, x - 1] + flows[1, y, x] - flows[1, y - 1, x] + merit[y, x]
                label = min(max(labels[y, x] + label_step * pull, np.float32(0)), np.float32(1))
                ahead[y, x], labels[y, x] = label + label - labels[y, x], label
