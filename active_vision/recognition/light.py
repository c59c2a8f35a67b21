"""Allow for the light and the camera: one exposure, cast, saturation and contrast for all of a hypothesis's points."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from active_vision.recognition.comparison import AGREEMENT, EXPECTED_CONTRAST, FOUND_CONTRAST, FOUND_LUMA
from active_vision.recognition.network import LUMA
from active_vision.retina.kernels import inline
from active_vision.retina.lanes import lane, load4, pixel, total

_COLOUR_SLACK, _SHADE_SLACK = 0.025, 0.12
_LEAST_SATURATION_GAIN, _MOST_SATURATION_GAIN = 0.5, 3.0
_GREYISH = 2e-4  # a squared colour too faint to have a hue


@inline
def trust(sighting: np.ndarray) -> float:
    """A point whose pattern disagrees may be hidden, and then its colour and contrast mean little."""
    return max(sighting[AGREEMENT], 0) ** 2 + 0.05


@inline
def estimate_light(points: np.ndarray, sightings: np.ndarray, chroma: float) -> tuple[Any, ...]:
    """The found and taught tints, the colour lanes in use, and the gains of exposure, saturation and contrast.

    The first two gains take what was found to what was taught; the last goes the other way.
    """
    colours = pixel(0, chroma, chroma, 0)
    found = taught = pixel(0, 0, 0, 0)
    mass = found_contrast = expected_contrast = 0.0
    for row in range(len(points)):
        sighting = sightings[row]
        if not math.isnan(sighting[AGREEMENT]):
            found += load4(sighting, FOUND_LUMA) * trust(sighting)
            taught += load4(points[row], LUMA) * trust(sighting)
            found_contrast += sighting[FOUND_CONTRAST] * trust(sighting)
            expected_contrast += sighting[EXPECTED_CONTRAST] * trust(sighting)
            mass += trust(sighting)
    found_luma, taught_luma = abs(lane(found, 0)) + 0.01 * mass, lane(taught, 0) + 0.01 * mass
    found_tint, taught_tint = found * colours * (1 / found_luma), taught * colours * (1 / taught_luma)
    exposure_gain = taught_luma / found_luma
    found = taught = pixel(0, 0, 0, 0)
    for row in range(len(points)):
        if not math.isnan(sightings[row, AGREEMENT]):
            here = _untinted(load4(sightings[row], FOUND_LUMA), found_tint, colours) * exposure_gain
            expected = _untinted(load4(points[row], LUMA), taught_tint, colours)
            found += here * here * trust(sightings[row])
            taught += expected * expected * trust(sightings[row])
    saturation_gain = math.sqrt((total(taught) + 1e-4 * mass) / (total(found) + 1e-4 * mass))
    return found_tint, taught_tint, colours, exposure_gain, saturation_gain, found_contrast / expected_contrast


@inline
def misses(point: np.ndarray, sighting: np.ndarray, light: Any) -> tuple[float, float, float]:
    """What the light leaves unexplained: colour and shade in slacks, and contrast as a bounded log ratio."""
    found_tint, taught_tint, colours, exposure_gain, saturation_gain, contrast_gain = light
    here, expected = load4(sighting, FOUND_LUMA) * exposure_gain, load4(point, LUMA)
    saturation_gain = min(max(saturation_gain, _LEAST_SATURATION_GAIN), _MOST_SATURATION_GAIN)
    miss = _untinted(here, found_tint, colours) * saturation_gain - _untinted(expected, taught_tint, colours)
    due = sighting[EXPECTED_CONTRAST] * contrast_gain
    return (
        math.sqrt(total(miss * miss)) / _COLOUR_SLACK,
        lane(here - expected, 0) / _SHADE_SLACK,
        2 * (sighting[FOUND_CONTRAST] - due) / (sighting[FOUND_CONTRAST] + due),
    )


@inline
def hue_agreement(point: np.ndarray, sighting: np.ndarray, scene_tint: Any) -> float:
    """From 0 to 1. Clipping and a poor camera change how saturated a colour is far more than its hue."""
    colours = pixel(0, 1, 1, 0)
    here, expected = _untinted(load4(sighting, FOUND_LUMA), scene_tint * 0.5, colours), load4(point, LUMA) * colours
    powers = (total(here * here) + _GREYISH) * (total(expected * expected) + _GREYISH)
    return max(total(here * expected), 0) ** 2 / powers


@inline
def _untinted(colour: Any, tint: Any, colours: Any) -> Any:
    return (colour - tint * lane(colour, 0)) * colours
