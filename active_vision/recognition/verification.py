"""Verification (Schiele & Crowley, section 3.2): check hypotheses against their networks, tier by tier.

After each tier, only the hypotheses that still hold, and that lead their rivals for the same
place, are looked at more closely.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from active_vision.recognition.alignment import Workspace, align, match_support, note_anchors, workspace
from active_vision.recognition.comparison import AGREEMENT, SIGHTING_COLUMNS
from active_vision.recognition.evidence import CHROMA, CUE_COUNT, HISTOGRAM, STRONG_SUPPORT, SUPPORT, weigh
from active_vision.recognition.matches import Matches
from active_vision.recognition.network import POINT_ROWS, TIER_STARTS, TIERS
from active_vision.recognition.poses import size_and_skew
from active_vision.recognition.posterior import Gains
from active_vision.recognition.survey import Survey, mean_gain
from active_vision.recognition.warp import BEND_NODES
from active_vision.retina.kernels import helper, kernel
from active_vision.retina.pyramid import Retina


class Views(NamedTuple):
    """What verification knows of each taught view."""

    bounds: np.ndarray
    """(views, 4) float32: left, top, right and bottom, in view coordinates."""
    objects: np.ndarray
    """(views,) int64: the index of the view's object."""
    in_colour: np.ndarray
    """(views,) bool."""


class Scene(NamedTuple):
    """What one look offers as evidence."""

    retina: Retina
    matches: Matches
    survey: Survey
    gains: Gains


class Cascade(NamedTuple):
    """How many hypotheses survive each tier, besides the probable leader of each place: (TIERS,) arrays."""

    most: np.ndarray
    most_per_place: np.ndarray
    lowest_score: np.ndarray


class Trials(NamedTuple):
    """Hypotheses under test, one per row; `verify` fills them in."""

    views: np.ndarray
    poses: np.ndarray
    pooled: np.ndarray
    """The weight of the matches that proposed each, or 0 for one that was asked about."""
    settings: np.ndarray
    sightings: np.ndarray
    scores: np.ndarray
    depths: np.ndarray
    """The finest tier that each was seen at, or -1."""
    cues: np.ndarray
    """(n, TIERS, CUE_COUNT), as they stood after each tier."""

    @classmethod
    def start(cls, views: np.ndarray, poses: np.ndarray, pooled: np.ndarray, setting: np.ndarray) -> Trials:
        count = len(views)
        return cls(
            views,
            poses,
            pooled,
            np.tile(setting, (count, 1)),
            np.empty((count, POINT_ROWS, SIGHTING_COLUMNS), np.float32),
            np.zeros(count),
            np.full(count, -1),
            np.zeros((count, TIERS, CUE_COUNT), np.float32),
        )


@kernel
def verify(
    scene: Scene, taught: Views, networks: Any, weights: np.ndarray, cascade: Cascade, trials: Trials, asked: int
) -> np.ndarray:
    """The rows of the hypotheses that survive, best first. The first `asked` always do.

    `networks` is the `network_list` of the taught views.
    """
    scratch, bends = workspace(), np.zeros((len(trials.views), BEND_NODES, BEND_NODES, 2), np.float32)
    alive: np.ndarray = np.arange(len(trials.views))
    for tier in range(TIERS):
        for row in alive:
            if tier == 0:
                trials.sightings[row, :, AGREEMENT] = np.nan
            # An object that overflows the frame may show none of its coarse points.
            may_skip = trials.settings[row, SUPPORT] > STRONG_SUPPORT or (row < asked and trials.depths[row] < 0)
            if trials.depths[row] == tier - 1 or may_skip:
                _try_tier(scene, taught, networks[trials.views[row]], weights, trials, row, tier, bends[row], scratch)
        alive = alive[: _keep_leaders(taught.objects, cascade, tier, trials, asked, alive)]
    return alive


@helper
def _try_tier(
    scene: Scene,
    taught: Views,
    network: tuple[np.ndarray, np.ndarray],
    weights: np.ndarray,
    trials: Trials,
    row: int,
    tier: int,
    bend: np.ndarray,
    scratch: Workspace,
) -> None:
    retina, matches, survey, gains = scene
    view, pose, setting = trials.views[row], trials.poses[row], trials.settings[row]
    first, last = TIER_STARTS[tier], TIER_STARTS[tier + 1]
    (points, fields), sightings = network, trials.sightings[row]
    setting[CHROMA] = taught.in_colour[view] and not retina.monochrome
    table, first_match, last_match = matches.table, matches.starts[view], matches.starts[view + 1]
    anchor_count = note_anchors(table, first_match, last_match, pose, scratch.anchors)
    tier_network, warp = (points[first:last], fields[first:last]), (pose, bend, taught.bounds[view])
    align(retina, tier_network, setting[CHROMA], tier, table, anchor_count, warp, sightings[first:last], scratch)
    setting[SUPPORT] = match_support(table, first_match, last_match, pose)
    if tier == 1:
        setting[HISTOGRAM] = mean_gain(survey, gains, taught.objects[view], points[first:last], pose)
    trials.scores[row], trials.depths[row] = weigh(points, sightings, pose, setting, weights, trials.cues[row, tier])


@helper
def _keep_leaders(
    objects: np.ndarray, cascade: Cascade, tier: int, trials: Trials, asked: int, alive: np.ndarray
) -> int:
    """Move the survivors to the front of `alive`, best first, and count them."""
    scores, poses, views = trials.scores, trials.poses, trials.views
    hopeful = 0
    for index in range(len(alive)):  # an insertion sort of the few above the floor
        row = alive[index]
        is_held = tier < TIERS - 1 and trials.settings[row, SUPPORT] > STRONG_SUPPORT
        if row < asked or is_held or scores[row] >= cascade.lowest_score[tier]:
            at = hopeful
            while at > 0 and scores[alive[at - 1]] < scores[row]:
                alive[at] = alive[at - 1]
                at -= 1
            alive[at] = row
            hopeful += 1
    kept, room, most_per_place = 0, cascade.most[tier], cascade.most_per_place[tier]
    for index in range(hopeful):
        row = alive[index]
        size_px, rivals, siblings = size_and_skew(poses[row])[0], 0, 0
        for leader in alive[:kept]:
            leader_px = size_and_skew(poses[leader])[0]
            apart_px = math.hypot(poses[row, 0, 2] - poses[leader, 0, 2], poses[row, 1, 2] - poses[leader, 1, 2])
            if apart_px < 0.5 * max(size_px, leader_px) and 0.5 * leader_px < size_px < 1.5 * leader_px:
                rivals += 1
                siblings += objects[views[row]] == objects[views[leader]]
                if views[row] == views[leader] and _pose_distance(poses[row], poses[leader]) < 0.15 * leader_px:
                    rivals = most_per_place
        is_free = row < asked or (rivals == 0 and scores[row] > 0)  # so that a full shelf loses nothing
        if is_free or (room > 0 and rivals < most_per_place and 2 * siblings < most_per_place):
            alive[kept] = row
            kept, room = kept + 1, room - (not is_free)
    return kept


@helper
def _pose_distance(first: np.ndarray, second: np.ndarray) -> float:
    distance = 0.0
    for row in range(2):
        for column in range(3):
            distance = max(distance, abs(first[row, column] - second[row, column]))
    return distance
