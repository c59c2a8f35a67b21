"""Carry out a request on one frame: what the feature and recognizer steps do for fixation control."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from active_vision.attention.attend import Attention, Glance
from active_vision.gaze.camera import Viewpoint
from active_vision.gaze.directions import turn
from active_vision.gaze.messages import CHECK, COARSE, FOVEAL, REST, Request
from active_vision.pipeline.feature_step import Look, measured
from active_vision.pipeline.recognizer_step import Question, Report, examine
from active_vision.recognition.model import Model
from active_vision.retina.pyramid import Eye

_LONGEST_PREDICTION_S = 0.5


class Sight(NamedTuple):
    """The feature step's result for one frame."""

    look: Look | None
    """None for a frame on which nothing is spent: one blurred by a saccade, or one that the request passes over."""
    foveae_px: np.ndarray
    """(n, 2): the foveae that were cut."""
    glance: Glance | None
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
    glance: Glance | None
    effort: int
    """What was in fact spent on it."""


class Looker:
    """The feature step under a request. It remembers only what attention needs to see motion."""

    def __init__(self) -> None:
        self._attention = Attention()
        self._attended: Viewpoint | None = None

    def look(self, frame: np.ndarray, viewpoint: Viewpoint, stamp_s: float, request: Request) -> Sight:
        """Call it only for a frame that is not skipped."""
        earlier, self._attended = self._attended, None
        foveae = request.foveae.copy()
        foveae[:1] = foveae[:1] @ _drift(request, stamp_s).T
        foveae_px = viewpoint.places_px(foveae)
        foveae_px = foveae_px[viewpoint.camera.contains(foveae_px)]
        eye = Eye(frame)
        retina = eye.look(foveae_px)
        first_windows = {CHECK: len(retina.windows), COARSE: 1, FOVEAL: len(eye.periphery.windows)}
        look = measured(retina, first_windows.get(request.effort, 0))
        glance = None
        if request.attend:
            self._attended = viewpoint
            own_motion = viewpoint.homography_from(earlier) if earlier and earlier.camera == viewpoint.camera else None
            glance = self._attention.look(retina, own_motion)
        return Sight(look, foveae_px, glance, request.effort, _questions(request, viewpoint, stamp_s), request.target)


def observe(model: Model, sight: Sight, viewpoint: Viewpoint, stamp_s: float) -> Observation:
    """The recognizer step."""
    report = None if sight.look is None else examine(model, sight.look, sight.questions, sight.target)
    return Observation(stamp_s, viewpoint, report, sight.foveae_px, sight.glance, sight.effort)


def is_skipped(viewpoint: Viewpoint, request: Request) -> bool:
    """Whether a frame's pixels will not be read, so that they need not even be decoded."""
    return request.effort == REST or viewpoint.is_blurred(request.spin_rad_s)


def _questions(request: Request, viewpoint: Viewpoint, stamp_s: float) -> list[Question]:
    poses = request.poses.copy()
    poses[:1] = _drift(request, stamp_s) @ poses[:1]
    return [
        Question(
            int(request.ids[row]), request.names[row], int(request.views[row]), viewpoint.pose_in_frame(poses[row])
        )
        for row in np.flatnonzero(viewpoint.sees(poses[:, :, 2]))
    ]


def _drift(request: Request, stamp_s: float) -> np.ndarray:
    return turn(request.spin_rad_s * min(max(stamp_s - request.stamp_s, 0.0), _LONGEST_PREDICTION_S))
