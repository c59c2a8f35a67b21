"""A compiled model: every taught object's networks, vectors and histogram, ready to be searched."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from active_vision.recognition.growth import grown, settled_count
from active_vision.recognition.histograms import TEXTURE, Histogram
from active_vision.recognition.index import Index, build_index, quantize, search
from active_vision.recognition.matches import Matches, tabulate
from active_vision.recognition.network import Network, network_list
from active_vision.recognition.posterior import Likelihoods
from active_vision.recognition.statistics import Statistics
from active_vision.recognition.verification import Views
from active_vision.recognition.views import CompiledObject
from active_vision.retina.basis import LUMA_AXES, VECTOR_SIZE
from active_vision.retina.features import Features

# Past a number that grows only slowly with a large library, each object keeps just its best vectors.
_MOST_POINTS = 300_000
_MANY_OBJECTS = 100
_NOTHING = CompiledObject(
    np.zeros((0, 4), np.float32),
    np.zeros(0, bool),
    *Network.empty(0),
    np.zeros(0, np.int32),
    np.zeros(0, np.float32),
    np.zeros((0, 6), np.int16),
    np.zeros((0, VECTOR_SIZE), np.int8),
    np.zeros(0, np.int16),
)


class Model:
    """What the recognizer holds. `index` is the `settled_index` of a model with the same settled objects, if kept."""

    def __init__(
        self, objects: Mapping[str, CompiledObject], statistics: Statistics, index: Index | None = None
    ) -> None:
        self.names, self.statistics = tuple(objects), statistics
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self.objects = list(objects.values())
        view_counts = np.array([len(each.bounds) for each in self.objects], int)
        self.first_views = np.append(0, view_counts.cumsum())
        bounds, in_colour = (np.concatenate([each[field] for each in (_NOTHING, *self.objects)]) for field in range(2))
        self.networks = network_list(Network(each.network_points, each.network_fields) for each in self.objects)
        self.views = Views(bounds, np.repeat(np.arange(len(objects)), view_counts), in_colour)
        self._settled = settled_count(len(objects))
        most_points = _MOST_POINTS * math.sqrt(max(self._settled / _MANY_OBJECTS, 1))
        kept_share = most_points / max(most_points, sum(len(each.points) for each in self.objects[: self._settled]))
        self._kept = [round(kept_share * len(each.points)) for each in self.objects]
        self._points = self._of_kept_points("points")
        self._point_views = self._of_kept_points("point_views") + np.repeat(self.first_views[:-1], self._kept)
        self._point_views = self._point_views.astype(np.int32)
        self._alone: Model | None = None
        if index is not None:
            self.settled_index = index

    def _of_kept_points(self, field: str, first_object: int = 0) -> np.ndarray:
        parts = [getattr(each, field)[:count] for each, count in zip(self.objects, self._kept, strict=True)]
        return np.concatenate([getattr(_NOTHING, field), *parts[first_object:]])

    @cached_property
    def settled_index(self) -> Index:
        """As `index`, without the most recent objects."""
        in_colour = self.views.in_colour[self._point_views[: sum(self._kept[: self._settled])]]
        return build_index(self._of_kept_points("units"), np.flatnonzero(in_colour))

    @cached_property
    def index(self) -> Index:
        """Of the vectors that were taught in colour."""
        first = sum(self._kept[: self._settled])
        recent = np.flatnonzero(self.views.in_colour[self._point_views[first:]])
        if len(recent) == 0:
            return self.settled_index
        if len(self.settled_index.blocks) == 0:
            return build_index(self._of_kept_points("units"), first + recent)
        return grown(self.settled_index, self._of_kept_points("units", self._settled)[recent], first + recent)

    @cached_property
    def _grey_index(self) -> Index:
        """Of the vectors that were taught without colour."""
        return self._luma_index(~self.views.in_colour[self._point_views])

    @cached_property
    def _colour_blind_index(self) -> Index:
        """Of all vectors, for a monochrome camera."""
        return self._luma_index(np.ones(len(self._points), bool))

    def _luma_index(self, chosen: np.ndarray) -> Index:
        return build_index(quantize(self._of_kept_points("units"), LUMA_AXES), np.flatnonzero(chosen))

    def match(self, features: Features, monochrome: bool) -> Matches:
        """Pair a look's vectors with taught ones, by colour wherever both sides have it."""
        if not len(features.places):
            return self._no_matches
        searches = [(self._colour_blind_index, LUMA_AXES)] if monochrome else []
        if not monochrome and self.views.in_colour.any():
            searches.append((self.index, VECTOR_SIZE))
        if not monochrome and not (searches and self.views.in_colour.all()):
            searches.append((self._grey_index, LUMA_AXES))
        results = [(features.places, *search(index, quantize(features.vectors, axes))) for index, axes in searches]
        places, ids, similarities = (np.concatenate(part) for part in zip(*results, strict=True))
        return Matches(*tabulate(places, ids, similarities, self._points, self._point_views, len(self.views.bounds)))

    @cached_property
    def _no_matches(self) -> Matches:
        places, ids = np.empty((0, 0), np.float32), np.empty((0, 0), np.int32)
        return Matches(*tabulate(places, ids, places, self._points, self._point_views, len(self.views.bounds)))

    def only(self, name: str) -> Model:
        """The model of one of the objects. The latest is kept, since a search asks for it frame after frame."""
        if self._alone is None or self._alone.names != (name,):
            self._alone = Model({name: self.objects[self.numbers[name]]}, self.statistics)
        return self._alone

    def likelihoods(self, monochrome: bool) -> Likelihoods:
        """The objects' histograms, over the default layout or over its colourless part."""
        return self._texture_likelihoods if monochrome else self._colour_likelihoods

    @cached_property
    def _colour_likelihoods(self) -> Likelihoods:
        return Likelihoods([Histogram(each.cells, each.shares) for each in self.objects], self.statistics.average)

    @cached_property
    def _texture_likelihoods(self) -> Likelihoods:
        histograms = [Histogram.of(each.cells % TEXTURE.cell_count, each.shares) for each in self.objects]
        return Likelihoods(histograms, self.statistics.average.reshape(-1, TEXTURE.cell_count).sum(axis=0))
