"""Multidimensional receptive-field histograms (Schiele & Crowley, section 2)."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from active_vision.errors import InputError
from active_vision.retina.fields import FIELD_NAMES, FieldName, blurred, respond
from active_vision.retina.kernels import kernel
from active_vision.retina.pyramid import LEVEL_SIGMA_PX, WHITE, Eye, Retina

MOST_CELLS = 1 << 24
_BLACK = 0.02  # keeps ratios to luminance finite
_TAUGHT_OCTAVES = 2
_CHANNELS = ("luma", "red_green", "yellow_blue")
_UNIFORM_SHARE = 0.1


@dataclass(frozen=True)
class Axis:
    """One dimension of a histogram: a receptive field, and the edges between its bins."""

    field: FieldName
    sigma_px: float
    edges: tuple[float, ...]
    channel: Literal["luma", "red_green", "yellow_blue"] = "luma"
    relative: bool = False
    """Divide by the local luminance, so that the bin does not depend on exposure."""

    def __post_init__(self) -> None:
        if self.field not in FIELD_NAMES:
            raise InputError(f"unknown receptive field {self.field!r}; choose from {', '.join(FIELD_NAMES)}")


@dataclass(frozen=True)
class Layout:
    """Any combination of axes. A cell is one bin of each, numbered with the last axis fastest."""

    axes: tuple[Axis, ...]

    def __post_init__(self) -> None:
        if not self.axes or self.cell_count > MOST_CELLS:
            raise InputError(f"a histogram needs an axis and at most {MOST_CELLS} cells, not {self.cell_count}")

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The number of bins of each axis."""
        return tuple(len(axis.edges) + 1 for axis in self.axes)

    @property
    def cell_count(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def _edges(self) -> list[np.ndarray]:
        return [np.array(axis.edges, np.float32) for axis in self.axes]

    @cached_property
    def _recipe(self) -> np.ndarray:
        """For each axis: its field, its channel, the blur that a window still needs, and whether it is relative."""
        blurs_px = [math.sqrt(max(axis.sigma_px**2 - LEVEL_SIGMA_PX**2, 0)) for axis in self.axes]
        rows = zip(self.axes, blurs_px, strict=True)
        return np.array(
            [
                (FIELD_NAMES.index(each.field), _CHANNELS.index(each.channel), blur_px, each.relative)
                for each, blur_px in rows
            ]
        )

    def measure(self, window: np.ndarray) -> np.ndarray:
        """The vector M at each pixel of a retina window: (axes, height, width) float32."""
        return _measure(window, self._recipe)

    def cells(self, vectors: np.ndarray) -> np.ndarray:
        """The cell of each vector in an (axes, ...) array."""
        cells = np.zeros(vectors[0].size, np.int32)
        for responses, edges in zip(vectors, self._edges, strict=True):
            _add_axis(cells, responses.ravel(), edges)
        return cells.reshape(vectors.shape[1:])


@kernel
def _measure(window: np.ndarray, recipe: np.ndarray) -> np.ndarray:
    height, width = window.shape[:2]
    planes, vectors = np.empty((3, height, width), np.float32), np.empty((len(recipe), height, width), np.float32)
    flat, colours = window.ravel(), planes.reshape(3, -1)
    for at in range(height * width):
        gain = np.float32(1) / (flat[4 * at + 3] + np.float32(1))
        for channel in range(3):
            colours[channel, at] = flat[4 * at + channel] * gain
    luma = planes[0]
    for axis, (field, channel, blur_px, is_relative) in enumerate(recipe):
        if axis == 0 or blur_px != recipe[axis - 1, 2]:
            luma = blurred(planes[0], blur_px)
        respond(int(field), blurred(planes[int(channel)], blur_px) if channel else luma, vectors[axis])
        responses, luminances = vectors[axis].ravel(), luma.ravel()
        for at in range(len(responses) if is_relative else 0):
            responses[at] /= luminances[at] + np.float32(_BLACK)
    return vectors


@kernel
def _add_axis(cells: np.ndarray, responses: np.ndarray, edges: np.ndarray) -> None:
    for index in range(len(cells)):
        cells[index] *= len(edges) + 1
    for edge in edges:  # one vectorized pass per edge beats a search per pixel
        for index in range(len(cells)):
            cells[index] += responses[index] >= edge


def even_edges(low: float, high: float, bins: int) -> tuple[float, ...]:
    """The edges of equal bins from `low` to `high`; the outer two also take what lies beyond."""
    return tuple(np.linspace(low, high, bins + 1)[1:-1].tolist())


_CHROMA_EDGES = tuple(math.copysign(0.55 * abs(edge) ** 1.43, edge) for edge in even_edges(-1, 1, 24))
TEXTURE = Layout(
    (
        Axis("Mag", 1.0, (0.004, 0.012, 0.035), relative=True),
        Axis("Lap", 1.0, (-0.012, -0.003, 0.003, 0.012), relative=True),
        Axis("Mag", 2.0, (0.003, 0.0085, 0.025), relative=True),
        Axis("Lap", 2.0, (-0.006, -0.0015, 0.0015, 0.006), relative=True),
    )
)
"""The default without its colour, for monochrome images."""
COLOUR = Layout(
    (
        Axis("G", 1.0, _CHROMA_EDGES, "red_green", relative=True),
        Axis("G", 1.0, _CHROMA_EDGES, "yellow_blue", relative=True),
        *TEXTURE.axes,
    )
)
"""The default: invariant to rotation and exposure."""
PAPER = Layout(
    (
        Axis("Dx", 1.0, even_edges(-0.06, 0.06, 15)),
        Axis("Dy", 1.0, even_edges(-0.06, 0.06, 15)),
        Axis("Lap", 1.0, even_edges(-0.06, 0.06, 15)),
        Axis("Dx", 2.0, even_edges(-0.04, 0.04, 15)),
        Axis("Dy", 2.0, even_edges(-0.04, 0.04, 15)),
        Axis("Lap", 2.0, even_edges(-0.02, 0.02, 15)),
    )
)
"""The paper's six dimensions: Dx-Dy-Lap at sigma 1 and 2."""


class Histogram(NamedTuple):
    """h(M|O), sparse: the occupied cells in ascending order, and their shares, which sum to 1."""

    cells: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray, weights: np.ndarray | None = None) -> Histogram:
        """The histogram of some measurements' cells."""
        counts: np.ndarray
        if weights is None:
            occupied, counts = np.unique(cells, return_counts=True)
        else:
            occupied, inverse = np.unique(cells, return_inverse=True)
            counts = np.bincount(inverse, weights)
        return cls(occupied.astype(np.int32), (counts / counts.sum()).astype(np.float32))

    def at(self, cells: np.ndarray) -> np.ndarray:
        """The share of each of these cells."""
        dense = np.zeros(max(self.cells[-1], cells.max(initial=0)) + 1, np.float32)
        dense[self.cells] = self.shares
        return dense.take(cells)


def taught_cells(retina: Retina, first: int = 0, layout: Layout = COLOUR) -> tuple[np.ndarray, np.ndarray]:
    """A map of cells at a middling scale, and the cells of what is opaque, over a few scales from window `first`."""
    first = min(max(first, 0), len(retina.windows) - 1)
    maps, opaque = [], []
    for index in range(first, len(retina.windows), 2)[:_TAUGHT_OCTAVES]:
        window = retina.window_image(index)
        alpha = window[..., 3]
        maps.append(layout.cells(layout.measure(window)))
        opaque.append(maps[-1][alpha >= min(WHITE, alpha.max()) / 2])
    return maps[len(maps) // 2], np.concatenate(opaque)


def image_histogram(image: np.ndarray, layout: Layout = COLOUR) -> Histogram:
    """The histogram of a uint8 grey or BGR image, or of what is opaque in a BGRA one."""
    return Histogram.of(taught_cells(Eye(image).periphery, 0, layout)[1])


def average_histogram(photos: Iterable[np.ndarray], layout: Layout = COLOUR) -> np.ndarray:
    """h(M|Average), dense, over everyday photos. No cell is empty, so that nothing is impossible."""
    average = np.zeros(layout.cell_count)
    for photo in photos:
        histogram = image_histogram(photo, layout)
        average[histogram.cells] += histogram.shares
    if not average.any():
        raise InputError("an average histogram needs at least one photo")
    return ((1 - _UNIFORM_SHARE) * average / average.sum() + _UNIFORM_SHARE / len(average)).astype(np.float32)
