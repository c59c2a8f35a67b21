"""Load or compile every kernel before frames flow."""

from __future__ import annotations

import sys
from contextlib import suppress

import cv2
import numba
import numpy as np

from active_vision.gaze.camera import Camera, Viewpoint
from active_vision.gaze.messages import CHECK, FULL, Request
from active_vision.library.outline import outline
from active_vision.pipeline.feature_step import take_look
from active_vision.pipeline.observation import Looker
from active_vision.pipeline.recognizer_step import Question, examine
from active_vision.recognition.comparison import SIGHTING_COLUMNS
from active_vision.recognition.evidence import OBJECT_COUNT
from active_vision.recognition.growth import grown
from active_vision.recognition.hypothesis import NEW, Evidence
from active_vision.recognition.model import Model
from active_vision.recognition.network import POINT_ROWS, Network
from active_vision.recognition.statistics import shipped_statistics
from active_vision.recognition.views import Allowance, compile_object
from active_vision.retina.kernels import cache_folder, source_digest


def practice_frame() -> np.ndarray:
    """A 640x480 picture with detail at every scale."""
    random = np.random.default_rng(0)
    coarse, fine = (random.integers(0, 256, (3 * side, 4 * side, 3), np.uint8) for side in (8, 40))
    return cv2.addWeighted(cv2.resize(coarse, (640, 480)), 0.6, cv2.resize(fine, (640, 480)), 0.4, 0)


def practice_looking() -> None:
    """The feature step, as a full look in colour and as a check in grey."""
    looker, viewpoint, frame = Looker(), Viewpoint(Camera.from_field_of_view()), practice_frame()
    for image, effort in ((frame, FULL), (frame[..., 0], CHECK)):
        looker.look(image, viewpoint, 0.0, Request(effort=effort, foveae=viewpoint.axis[None]))


def practice_report(model: Model, monochrome: bool = False) -> None:
    """Examine a frame, so that the model builds the indexes that such frames need."""
    frame = practice_frame()[..., 0] if monochrome else practice_frame()
    pose = np.array([[100.0, 0, 320], [0, 100, 240], [0, 0, 1]])
    questions = [Question(0, name, 0, pose) for name in model.names[:1]]
    examine(model, take_look(frame, [(320, 240)]), questions)


def practice_teaching() -> Model:
    """Outline a patch of the practice frame as the teach service would, and return a model of it."""
    patch, statistics = practice_frame()[140:340, 220:420], shipped_statistics()
    outline(patch)
    return Model(
        {"patch": compile_object([cv2.cvtColor(patch, cv2.COLOR_BGR2BGRA)], statistics, Allowance.among(1))}, statistics
    )


def practice_recognizing() -> None:
    """The recognizer step on a model of its own, since the library may be empty yet."""
    model = practice_teaching()
    for monochrome in (False, True):
        practice_report(model, monochrome)
    grown(model.index, model.objects[0].units[:1], np.zeros(1, np.int64))  # as teaching does to a larger library


def ensure_teaching_is_compiled() -> None:
    """Kernels that only a changing library needs can be loaded then, on the thread that needs them, if they exist."""
    proof = cache_folder() / source_digest(__name__) / f"practised-{numba.__version__}-{sys.implementation.cache_tag}"
    if not proof.exists():
        practice_recognizing()
        with suppress(OSError):
            proof.parent.mkdir(parents=True, exist_ok=True)
            proof.touch()


def practice_accumulating() -> None:
    """Add up evidence as fixation control does."""
    points, sightings = Network.empty(1).points[0], np.full((POINT_ROWS, SIGHTING_COLUMNS), np.nan, np.float32)
    bounds, setting = np.zeros(4, np.float32), np.zeros(OBJECT_COUNT + 1, np.float32)
    evidence = Evidence(NEW, "", 0, np.eye(3), bounds, points, sightings, setting, 0.0, -1)
    evidence.after(evidence).next_look(2)
