"""Weigh what was seen at a network's points: a few cues, and a logistic score over them.

The score is the log-odds that the hypothesis is right. It depends only on the latest sighting of
each point, so looking at the same pixels twice adds nothing.
"""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np

from active_vision.recognition.comparison import (
    AGREEMENT,
    COLOUR_AGREEMENT,
    EXPECTED_CONTRAST,
    FOUND_CONTRAST,
    INTRICACY,
    NOISE,
)
from active_vision.recognition.light import estimate_light, hue_agreement, misses, trust
from active_vision.recognition.network import COVER, TIER_STARTS, TIERS
from active_vision.recognition.poses import size_and_skew
from active_vision.retina.kernels import helper, inline, kernel
from active_vision.retina.lanes import pixel, total
from active_vision.retina.pyramid import FOVEA, PERIPHERY, Retina

CUES = {
    "shape": 1,  # agreement at intricate points, which chance seldom gives
    "coloured_shape": 1,  # the same, where the colour is right too
    "detail": 1,  # the same, clear of the outline
    "fine_detail": 1,
    "outline": 1,
    "hue": 1,
    "intricacy": 0,
    "colour_pattern": 1,
    "contrast": 0,  # noise lowers the agreement of a faint sighting
    "uneven_contrast": -1,
    "blank": -1,  # the right colour without its print: not hidden, so another object
    "colour_scatter": -1,
    "faded_colour": 1,  # excuses some scatter: cameras and old prints lose saturation
    "unexplained_cast": -1,
    "saturation": 0,
    "histogram": 1,
    "support": 1,
    "strong_support": 1,
    "unseen": -1,
    "skew": -1,
    "size": 0,
    "tiny": -1,
    "library": -1,
    "bias": 0,
}
"""Each cue's name, and the sign that its weight must have (0 for either)."""
CUE_COUNT = len(CUES)
_LIGHT_CUES, _SETTING_CUES = (list(CUES).index(name) for name in ("faded_colour", "histogram"))

# Columns of a hypothesis's setting: what its score needs besides its points.
SUPPORT, HISTOGRAM, CHROMA, SCENE_RED_GREEN, SCENE_YELLOW_BLUE, OBJECT_COUNT = range(6)
MAIN_TIER = 2
STRONG_SUPPORT = 12.0
"""More agreeing matches than chance gives."""
_FEWEST_POINTS = 2
_LEAST_FOLLOWED_SHARE = 0.6  # a tier counts once it covers this much of what the coarser ones saw
_TINY_PX = 50


def scene_setting(retina: Retina, object_count: int) -> np.ndarray:
    """The setting that all of a look's hypotheses start from. The scene's mean tint hints at the light's colour."""
    middling = int(np.sum(retina.windows[:, FOVEA] == PERIPHERY)) // 2
    luma, red_green, yellow_blue, _ = cv2.mean(retina.window_image(middling))
    return np.array([0, 0, 0, red_green / (luma + 1), yellow_blue / (luma + 1), max(object_count, 1)], np.float32)


@kernel
def weigh(
    points: np.ndarray,
    sightings: np.ndarray,
    pose: np.ndarray,
    setting: np.ndarray,
    weights: np.ndarray,
    cues: np.ndarray,
) -> tuple[float, int]:
    """A hypothesis's score, and the finest tier that it rests on (-1 for none). Also fills `cues`.

    `weights` is (2, TIERS, CUE_COUNT): without and with colour, for each finest tier.
    """
    depth, share = -1, 0.0
    for tier in range(TIERS):
        seen, taught = _count(points, sightings, tier)
        if seen >= min(_FEWEST_POINTS + tier, max(taught, 1)) and seen >= _LEAST_FOLLOWED_SHARE * share**2 * taught:
            depth = tier
            if tier <= MAIN_TIER:
                share = seen / taught
    size_px, skew = size_and_skew(pose)
    if depth < 0 or not size_px > 1:
        return -99.0, -1
    first, last = TIER_STARTS[min(depth, 1)], TIER_STARTS[depth + 1]
    light = estimate_light(points[first:last], sightings[first:last], setting[CHROMA])
    _point_cues(points, sightings, depth, setting, light, cues)
    _light_cues(light, setting, cues[_LIGHT_CUES:])
    _setting_cues(setting, share, size_px, skew, cues[_SETTING_CUES:])
    score = 0.0
    for cue in range(CUE_COUNT):
        score += weights[int(setting[CHROMA]), depth, cue] * cues[cue]
    return score, depth


@inline
def _count(points: np.ndarray, sightings: np.ndarray, tier: int) -> tuple[int, int]:
    seen = taught = 0
    for row in range(TIER_STARTS[tier], TIER_STARTS[tier + 1]):
        taught += points[row, COVER] > 0
        seen += not math.isnan(sightings[row, AGREEMENT])
    return seen, taught


@helper
def _point_cues(
    points: np.ndarray, sightings: np.ndarray, depth: int, setting: np.ndarray, light: Any, cues: np.ndarray
) -> None:
    """Sums over the points that agree well, to which a hidden part does no harm; then means over all in sight."""
    main_row, fine_row = TIER_STARTS[min(depth, MAIN_TIER)], TIER_STARTS[MAIN_TIER + 1]
    scene_tint = pixel(0, setting[SCENE_RED_GREEN], setting[SCENE_YELLOW_BLUE], 0)
    shape = coloured = detail = fine = outline = hue = intricacy = main_mass = np.float32(1e-6)
    seen = mass = inner_mass = pattern = contrast = uneven = blank = scatter = trusts = np.float32(1e-6)
    for row in range(TIER_STARTS[min(depth, 1)], TIER_STARTS[depth + 1]):
        point, sighting = points[row], sightings[row]
        if math.isnan(sighting[AGREEMENT]):
            continue
        weight = 1.02 - (NOISE / sighting[EXPECTED_CONTRAST]) ** 2  # a plain place can say little
        inside = min(max((point[COVER] - 0.75) * 5, 0), 1)
        strong = weight * max(sighting[AGREEMENT], 0) ** 3
        telling = strong * sighting[INTRICACY]
        colour_miss, shade_miss, excess = misses(point, sighting, light)
        if row >= fine_row:
            fine += telling * inside
        elif row >= main_row:
            shape, detail, outline = shape + telling, detail + telling * inside, outline + strong * (1 - inside)
            coloured += telling / (1 + colour_miss**2 + shade_miss**2 / 4)
            hue += telling * hue_agreement(point, sighting, scene_tint)
            main_mass, intricacy = main_mass + weight, intricacy + weight * sighting[INTRICACY]
        seen, mass, inner_mass = seen + 1, mass + weight, inner_mass + weight * inside
        pattern += weight * sighting[COLOUR_AGREEMENT]
        contrast += sighting[FOUND_CONTRAST]
        uneven += weight * excess * excess
        blank += weight * inside * max(-excess - 0.3, 0) / (1 + (colour_miss**2 + shade_miss**2) / 2) ** 2
        scatter, trusts = scatter + trust(sighting) * colour_miss / (colour_miss + 1), trusts + trust(sighting)
    cues[0], cues[1], cues[2] = math.sqrt(shape), math.sqrt(coloured), math.sqrt(detail)
    cues[3], cues[4] = math.sqrt(fine), math.sqrt(outline)
    cues[5], cues[6] = 3 * hue / (main_mass + 0.5), intricacy / main_mass
    cues[7], cues[8] = pattern / (mass + 1), math.log(20 * contrast / seen)
    cues[9], cues[10], cues[11] = math.sqrt(uneven / mass), 5 * blank / (inner_mass + 1), 3 * scatter / trusts


@inline
def _light_cues(light: Any, setting: np.ndarray, cues: np.ndarray) -> None:
    found_tint, taught_tint, colours, _, saturation_gain, _ = light
    # A cast that the whole scene shares is the light's, not the object's.
    cast, scene = found_tint - taught_tint, pixel(0, setting[SCENE_RED_GREEN], setting[SCENE_YELLOW_BLUE], 0) * colours
    cast -= scene * min(max(total(cast * scene) / (total(scene * scene) + 1e-4), 0), 1)
    unexplained = math.sqrt(total(cast * cast))
    cues[0], cues[1] = max(math.log(saturation_gain), 0), unexplained / (unexplained + 0.04)
    cues[2] = min(5 * math.sqrt(total(taught_tint * taught_tint)), 1.5)


@inline
def _setting_cues(setting: np.ndarray, seen_share: float, size_px: float, skew: float, cues: np.ndarray) -> None:
    cues[0], cues[1] = setting[HISTOGRAM], math.log(1 + setting[SUPPORT])
    cues[2] = min(setting[SUPPORT] / STRONG_SUPPORT, 2)
    cues[3], cues[4] = (1 - seen_share) ** 2, 5 * skew**2
    cues[5], cues[6] = math.log(min(size_px, 300) / 100), max(math.log(_TINY_PX / size_px), 0)
    cues[7], cues[8] = math.log(min(setting[OBJECT_COUNT], 200) / 20), 1
