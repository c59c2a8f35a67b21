"""Compile an object's taught pictures into its histogram, its networks and its indexable vectors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from active_vision.recognition.histograms import Histogram, taught_cells
from active_vision.recognition.index import quantize
from active_vision.recognition.matches import POINT_UNITS
from active_vision.recognition.network import TIERS, Network, build_network
from active_vision.recognition.salience import significance
from active_vision.recognition.statistics import Statistics
from active_vision.retina.basis import VECTOR_SIZE
from active_vision.retina.features import CONTRAST, DIRECTION_RAD, SCALE_PX, X_PX, Y_PX, measure_features
from active_vision.retina.kernels import kernel, source_digest
from active_vision.retina.pyramid import OPPONENTS, Eye, is_monochrome

COMPILER_DIGEST = source_digest(__name__)
"""Changes whenever compiled objects and indexes go stale."""

_LARGEST_SIZE_PX = 200
_HISTOGRAM_SIZE_PX = 60
_MARGIN = 0.2
_VARIANT_MARGIN = 0.08
_AREA_PX_PER_POINT = 33
_PIXELS_PER_POINT = 60


class _Variant(NamedTuple):
    """One way in which a view may appear: foreshortened along its axes, on some background, through some camera."""

    squeeze: tuple[float, float]
    background: int
    most_zoom: float
    saturation: float = 1
    gain: float = 1
    lift: float = 0
    merit: float = 1


_VARIANTS = (
    _Variant((1, 1), 110, 1, merit=1.2),
    _Variant((0.72, 1), 40, 0.84, saturation=0.5),
    _Variant((1, 0.72), 190, 0.84, saturation=0.6),
    _Variant((1, 1), 200, 0.6, gain=0.7, lift=-10),  # against the light
    _Variant((1, 1), 40, 0.7, gain=1.6, lift=-40),  # burnt out in a dark room
)


class Allowance(NamedTuple):
    """What each object may take of a library's time and memory."""

    vectors: int
    """For an object with one view."""
    sharing: float
    """Neighbouring views stand in for each other: each gets the vectors divided by this power of their number."""
    variants: int
    tiers: int

    @classmethod
    def among(cls, object_count: int) -> Allowance:
        """An index holds only so many vectors, so a large library need not measure or keep as many of each object."""
        if object_count <= 16:
            return cls(6500, 0.5, 5, TIERS)
        if object_count <= 200:
            return cls(3000, 0.5, 3, TIERS)
        return cls(1500, 0.85, 3, TIERS) if object_count <= 600 else cls(750, 0.85, 3, TIERS - 1)


class CompiledObject(NamedTuple):
    """All that recognition needs of one object, as plain arrays."""

    bounds: np.ndarray
    """(views, 4) float32: left, top, right and bottom, in view coordinates."""
    in_colour: np.ndarray
    """(views,) bool."""
    network_points: np.ndarray
    network_fields: np.ndarray
    cells: np.ndarray
    shares: np.ndarray
    """With `cells`, the object's Histogram."""
    points: np.ndarray
    """(n, 6) int16 in POINT_UNITS, the most valuable first."""
    units: np.ndarray
    """(n, VECTOR_SIZE) int8."""
    point_views: np.ndarray
    """(n,) int16."""


class _Cutout(NamedTuple):
    """A BGRA picture cropped to its object and no larger than is useful."""

    picture: np.ndarray
    centre_px: np.ndarray
    size_px: float
    margin_px: int

    @classmethod
    def of(cls, picture: np.ndarray) -> _Cutout:
        alpha = cv2.extractChannel(picture, 3)
        left, top, width, height = cv2.boundingRect(alpha)
        area = cv2.countNonZero(alpha)
        picture, zoom = picture[top : top + height, left : left + width], _LARGEST_SIZE_PX / math.sqrt(area)
        if zoom < 1:
            size = (max(2, round(width * zoom)), max(2, round(height * zoom)))
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        moments = cv2.moments(cv2.extractChannel(picture, 3))
        mass = max(moments["m00"], 255)
        size_px, centre_px = math.sqrt(mass / 255), np.array([moments["m10"], moments["m01"]]) / mass + 0.5
        # A picture with no mask may be a crop from anywhere, so its border is no outline to look for.
        return cls(picture, centre_px, size_px, 0 if area == alpha.size else round(_MARGIN * size_px) + 2)


def compile_object(pictures: Sequence[np.ndarray], statistics: Statistics, allowance: Allowance) -> CompiledObject:
    """Compile uint8 BGRA pictures, whose alpha is 255 on the object and 0 elsewhere."""
    network, bounds = Network.empty(len(pictures), allowance.tiers), np.empty((len(pictures), 4), np.float32)
    budget = round(allowance.vectors / len(pictures) ** allowance.sharing)
    cells, vectors = [], []
    for view, picture in enumerate(pictures):
        cutout = _Cutout.of(picture)
        height, width = cutout.picture.shape[:2]
        bounds[view] = np.concatenate([-cutout.centre_px, [width, height] - cutout.centre_px]) / cutout.size_px
        padded = cv2.copyMakeBorder(cutout.picture, *[cutout.margin_px] * 4, cv2.BORDER_CONSTANT)
        retina = Eye(padded, math.inf).periphery
        cell_map, on_object = taught_cells(retina, round(2 * math.log2(cutout.size_px / _HISTOGRAM_SIZE_PX)))
        salience = cv2.blur(significance(Histogram.of(on_object).at(cell_map), statistics.average[cell_map]), (5, 5))
        centre_px = cutout.centre_px + cutout.margin_px
        build_network(retina, centre_px, cutout.size_px, salience, Network(network.points[view], network.fields[view]))
        cells.append(on_object)
        vectors.append(_best_vectors(cutout, salience, statistics.basis, budget, _VARIANTS[: allowance.variants]))
    points, units = (np.concatenate(part) for part in zip(*vectors, strict=True))
    counts = [len(part) for part, _ in vectors]
    order = np.argsort(np.concatenate([np.arange(count) for count in counts]), kind="stable")
    return CompiledObject(
        bounds,
        np.array([not is_monochrome(picture) for picture in pictures]),
        *network,
        *Histogram.of(np.concatenate(cells)),
        points[order],
        units[order],
        np.repeat(np.arange(len(pictures), dtype=np.int16), counts)[order],
    )


def _best_vectors(
    cutout: _Cutout, salience: np.ndarray, basis: np.ndarray, budget: int, variants: Sequence[_Variant]
) -> tuple[Any, Any]:
    """The view's points and unit vectors, best first: coarse, contrasted and salient."""
    colours, alpha = cv2.cvtColor(cutout.picture, cv2.COLOR_BGRA2BGR), cv2.extractChannel(cutout.picture, 3)
    found = []
    for variant in variants:
        zoom = variant.most_zoom * min(1.0, math.sqrt(_AREA_PX_PER_POINT * budget / len(variants)) / cutout.size_px)
        size = [
            max(2, round(side * zoom * share)) for side, share in zip(alpha.shape[::-1], variant.squeeze, strict=True)
        ]
        pad_px = round(_VARIANT_MARGIN * cutout.size_px * zoom) + 2
        mixing = variant.gain * (variant.saturation * np.eye(3) + (1 - variant.saturation) * OPPONENTS[:, 0])
        image = cv2.transform(colours, np.column_stack([mixing, [variant.lift] * 3]))
        image = cv2.copyTo(image, alpha, np.full_like(image, variant.background))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA if zoom < 0.7 else cv2.INTER_LINEAR)
        image = cv2.copyMakeBorder(image, *[pad_px] * 4, cv2.BORDER_CONSTANT, value=(variant.background,) * 3)
        places, vectors = measure_features(Eye(image, math.inf).periphery, basis, _PIXELS_PER_POINT)
        zooms = (size[0] / alpha.shape[1], size[1] / alpha.shape[0])
        points, merits = _to_view(places, pad_px, zooms, alpha, salience, *cutout[1:])
        found.append((points, vectors, merits * variant.merit))
    points, vectors, merits = (np.concatenate(part) for part in zip(*found, strict=True))
    best = np.argsort(-merits)[: min(budget, np.count_nonzero(merits))]
    return points[best], quantize(vectors[best], VECTOR_SIZE)


@kernel
def _to_view(
    places: np.ndarray,
    pad_px: int,
    zooms: tuple[float, float],
    alpha: np.ndarray,
    salience: np.ndarray,
    centre_px: np.ndarray,
    size_px: float,
    margin_px: int,
) -> tuple[Any, Any]:
    """A variant's places as taught points, and the merit of each: 0 off the object."""
    points, merits = np.zeros((len(places), 6), np.int16), np.zeros(len(places), np.float32)
    height, width = alpha.shape
    for row, place in enumerate(places):
        x, y = (place[X_PX] - pad_px) / zooms[0], (place[Y_PX] - pad_px) / zooms[1]
        if 0 <= x < width and 0 <= y < height and alpha[int(y), int(x)] > 0:
            cosine, sine = math.cos(place[DIRECTION_RAD]), math.sin(place[DIRECTION_RAD])
            across, down = zooms[0] * size_px / place[SCALE_PX], zooms[1] * size_px / place[SCALE_PX]
            u, v = (x - centre_px[0]) / size_px, (y - centre_px[1]) / size_px
            for column, value in enumerate((u, v, cosine * across, sine * down, -sine * across, cosine * down)):
                points[row, column] = round(min(max(value * POINT_UNITS[column], -32767), 32767))
            p_star = salience[
                int((y + margin_px) / (height + 2 * margin_px) * salience.shape[0]),
                int((x + margin_px) / (width + 2 * margin_px) * salience.shape[1]),
            ]
            merits[row] = place[CONTRAST] ** 0.3 * math.sqrt((p_star + 0.01) / (across * down))
    return points, merits
