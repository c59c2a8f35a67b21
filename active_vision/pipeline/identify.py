"""Identify the object that an image mostly shows, whole or in a glimpse."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from active_vision.checks import checked_image
from active_vision.pipeline.recognizer_step import CASCADE, Examination
from active_vision.recognition.matches import WEIGHT
from active_vision.recognition.model import Model
from active_vision.recognition.posterior import Posterior
from active_vision.retina.features import measure_features
from active_vision.retina.pyramid import Eye

if TYPE_CHECKING:
    from active_vision.library.library import Library

IDENTITY_CUES = (
    "histogram",
    "close_matches",
    "all_matches",
    "agreeing_matches",
    "network",
    "lead",
    "vectors",
    "library",
    "bias",
)
"""The last four are the same for every object, and bear only on whether it is taught at all."""

_PIXELS_PER_POINT = 30
_MOST_PROPOSALS = 100
_LOWEST_SCORE = -8.0
_NO_RIVAL = -14.0  # about the rank of an object that nothing speaks for
_CLOSE_WEIGHT = 0.7
# All the hypotheses lie in one place, and even a poor one helps to rank.
_CASCADE = CASCADE._replace(most_per_place=2 * CASCADE.most_per_place, lowest_score=CASCADE.lowest_score - 2.5)


def identify(library: Library, image: np.ndarray) -> Posterior:
    """The probability that a uint8 grey or BGR image shows each taught object, or none of them."""
    image, model = checked_image(image), library.model
    if not model.names:
        return Posterior({}, 1.0)
    ranking, presence = model.statistics.identity_weights
    cues = identity_cues(model, image)
    scores = cues @ ranking
    return Posterior.from_odds(model.names, scores - np.logaddexp.reduce(scores) + cues[scores.argmax()] @ presence)


def identity_cues(model: Model, image: np.ndarray) -> np.ndarray:
    """(objects, IDENTITY_CUES): what the histograms, the matched vectors and the networks say of each object."""
    retina = Eye(image).periphery
    features = measure_features(retina, model.statistics.basis, _PIXELS_PER_POINT)
    examination, matches = Examination(model, retina), model.match(features, retina.monochrome)
    owners, count, vectors = model.views.objects, len(model.names), len(features.places) + 10

    weights, matched = matches.table[WEIGHT, : matches.starts[-1]], np.repeat(owners, np.diff(matches.starts))
    close = np.bincount(matched, np.maximum(weights - _CLOSE_WEIGHT, 0), count) / vectors
    agreeing, network = np.zeros(count), np.full(count, _LOWEST_SCORE)
    trials, survivors = examination.trials(retina, matches, (), _MOST_PROPOSALS, _CASCADE)
    np.maximum.at(agreeing, owners[trials.views], trials.pooled)
    np.maximum.at(network, owners[trials.views[survivors]], trials.scores[survivors])
    own = (
        examination.mean_log_ratios(),
        np.log(close + 0.3 * close.mean() + 1e-3),
        np.sqrt(np.bincount(matched, weights, count)),  # an object that attracts any vector is the less likely
        np.log1p(agreeing),
        network / 4,
    )
    # The lead is over the third object, since the second may be the first one's twin.
    scores = np.sort(np.append(model.statistics.identity_weights[0, : len(own)] @ own, [_NO_RIVAL] * 2))
    shared = (math.log1p(scores[-1] - scores[-3]), math.log(vectors / 300), math.log(count / 20), 1.0)
    return np.stack(np.broadcast_arrays(*own, *shared), axis=1)
