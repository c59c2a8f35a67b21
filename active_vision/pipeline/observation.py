"""Carry out a request on one frame: what the feature and recognizer steps do for fixation control."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from active_vision.attention.vigil import Notice, Vigil
from active_vision.gaze.camera import Viewpoint
from active_vision.gaze.directions import turn
from active_vision.gaze.messages import CHECK, COARSE, FOVEAL, FULL, REST, Request
from active_vision.gaze.track import WORTH_A_LOOK
from active_vision.pipeline.feature_step import Look, measured
from active_vision.pipeline.recognizer_step import PROPOSALS_PER_FOVEA, Question, Report, examine
from active_vision.recognition.alignment import level_for
from active_vision.recognition.hypothesis import NEW
from active_vision.recognition.model import Model
from active_vision.recognition.network import TIERS
from active_vision.retina.pyramid import FOVEA_PX, Eye, level_scale, periphery_level

_LONGEST_PREDICTION_S = 0.5
_SHRINKAGE = 0.92  # by which an object may prove smaller than it was asked about


class Sight(NamedTuple):
    """The feature step's result for one frame."""

    look: Look | None
    """None for a frame on which nothing is spent: one blurred by a saccade, or one that the request passes over."""
    foveae_px: np.ndarray
    """(n, 2): the foveae that were cut."""
    notice: Notice | None
    effort: int
    """What was in fact spent on it."""
    questions: list[Question]
    """The request's hypotheses that lie in this frame."""
    target: str


SKIPPED = Sight(None, np.empty((0, 2)), None, REST, [], "")


class Observation(NamedTuple):
    """All that fixation control learns from one frame."""

    stamp_s: float
    viewpoint: Viewpoint
    report: Report | None
    """None for a frame that was skipped."""
    foveae_px: np.ndarray
    notice: Notice | None
    effort: int
    """What was in fact spent on it."""


class Looker:
    """The feature step under a request. It remembers only what attention needs to see motion."""

    def __init__(self) -> None:
        self._vigil = Vigil()

    def look(self, frame: np.ndarray, viewpoint: Viewpoint, stamp_s: float, request: Request) -> Sight:
        """Call it only for a frame that is not skipped."""
        foveae, poses = request.foveae, request.poses
        if any(request.spin_rad_s.tolist()):
            drift = turn(request.spin_rad_s * min(max(stamp_s - request.stamp_s, 0.0), _LONGEST_PREDICTION_S))
            foveae, poses = foveae.copy(), poses.copy()
            foveae[:1], poses[:1] = foveae[:1] @ drift.T, drift @ poses[:1]
        places_px = viewpoint.places_px(np.concatenate([foveae, poses[:, :, 2]]))
        is_inside = viewpoint.camera.contains(places_px)
        foveae_px = places_px[: len(foveae)][is_inside[: len(foveae)]]
        rows = [row for row, is_seen in enumerate(is_inside[len(foveae) :].tolist()) if is_seen]
        questions = [
            Question(request.ids[row], request.names[row], request.views[row], viewpoint.pose_in_frame(poses[row]))
            for row in rows
        ]
        look = _look(frame, request.effort, foveae_px, questions, [request.reaches[row] for row in rows])
        notice = None
        if request.attend:
            notice = self._vigil.look(look.retina, viewpoint.projection, appraise=request.effort == FULL)
        return Sight(look, foveae_px, notice, request.effort, questions, request.target)


def observe(model: Model, sight: Sight, viewpoint: Viewpoint, stamp_s: float) -> Observation:
    """The recognizer step."""
    report = None
    if sight.look is not None:
        most_proposals = {CHECK: 0, FOVEAL: PROPOSALS_PER_FOVEA * len(sight.foveae_px)}.get(sight.effort)
        report = examine(model, sight.look, sight.questions, sight.target, most_proposals)
        wanted = [each for each in report.evidence if each.question != NEW or each.score > WORTH_A_LOOK]
        report = report._replace(evidence=wanted)
    return Observation(stamp_s, viewpoint, report, sight.foveae_px, sight.notice, sight.effort)


def is_skipped(viewpoint: Viewpoint, request: Request) -> bool:
    """Whether a frame's pixels will not be read, so that they need not even be decoded."""
    return request.effort == REST or viewpoint.is_blurred(request.spin_rad_s)


def _look(
    frame: np.ndarray, effort: int, foveae_px: np.ndarray, questions: list[Question], reaches: list[float]
) -> Look:
    """As much of the retina as this effort needs.

    Even a full look has a region, so that every look's coarse levels are made alike and can be compared.
    """
    height_px, width_px = frame.shape[:2]
    if effort in (COARSE, FULL):
        return measured(Eye(frame, region_px=(0, 0, width_px, height_px)).look(foveae_px), int(effort == COARSE))
    spots, smallest_px, level = [], math.inf, periphery_level(width_px, height_px)
    for question, reach in zip(questions, reaches, strict=True):
        (xu, xv, x_px), (yu, yv, y_px), _ = question.pose.tolist()
        spots.append((x_px, y_px, reach * max(math.hypot(xu, xv), math.hypot(yu, yv))))
        smallest_px = min(smallest_px, math.sqrt(abs(xu * yv - xv * yu)))
    if effort == FOVEAL:
        spots += [(x_px, y_px, FOVEA_PX / 2 * level_scale(level - 1)) for x_px, y_px in foveae_px.tolist()]
    spots += [(x_px, y_px, 0) for x_px, y_px in foveae_px[:1].tolist()]
    boxes = [(x - half, y - half, x + half, y + half) for x, y, half in spots or [(width_px / 2, height_px / 2, 0)]]
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    eye = Eye(frame, region_px=(min(lefts), min(tops), max(rights), max(bottoms)))
    if effort == FOVEAL:
        return measured(eye.look(foveae_px), len(eye.periphery.windows))
    retina = eye.look(foveae_px, max(level_for(TIERS - 1, _SHRINKAGE * smallest_px, level), 0))
    return measured(retina, len(retina.windows))
