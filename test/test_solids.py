"""Solid objects, seen from sides that were not taught."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from recognition_support import found, library, middle, photo, scene

import active_vision as av
from active_vision.pipeline.feature_step import take_look
from active_vision.pipeline.find import detect
from active_vision.pipeline.recognizer_step import Question, examine
from active_vision.recognition.comparison import AGREEMENT
from active_vision.recognition.model import Model
from active_vision.recognition.network import TIER_STARTS, TIERS
from active_vision.recognition.rivalry import arbitrate
from active_vision.recognition.statistics import shipped_statistics
from active_vision.recognition.views import Allowance, compile_object
from benchmarks.scenes import Camera, Placement, with_alpha
from benchmarks.solids import Lamp, made_up


def best_evidence(image, questions=(), measure=True):
    return examine(library().model, take_look(image, [], measure), questions).evidence[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_solid_is_found_between_its_taught_sides_under_a_lamp(seed):
    random = np.random.default_rng(seed)
    thing, things = made_up([photo("astronaut")], random), av.Library()
    for azimuth_deg in range(0, 360, 45):
        picture = thing.render(azimuth_deg, 20)
        things.teach("thing", picture[..., :3], picture[..., 3])
    seen = thing.render(20, 32, Lamp.random(random))
    assert found(scene((seen, middle(220)), camera=Camera((1.4,) * 3, contrast=1.2)), things) == ["thing"]


def test_points_follow_a_surface_that_no_homography_explains():
    picture = with_alpha(photo("astronaut"), None)
    rows, columns = np.mgrid[:512, :512].astype(np.float32)
    bulging = cv2.remap(picture, columns + 30 * np.sin(rows / 512 * 2 * np.pi), rows, cv2.INTER_LINEAR)
    evidence = best_evidence(scene((bulging, middle(260))))
    assert evidence.name == "astronaut"
    assert np.nanmedian(evidence.sightings[TIER_STARTS[2] : TIER_STARTS[3], AGREEMENT]) > 0.7


@pytest.mark.parametrize("shift_px", [(30, 0), (0, -30), (-22, 22)])
def test_a_question_is_drawn_to_its_object_without_any_match(shift_px):
    image = scene(("chelsea", middle(260)))
    truth = best_evidence(image)
    astray = np.array([[1, 0, shift_px[0]], [0, 1, shift_px[1]], [0, 0, 1]]) @ truth.pose
    answer = best_evidence(image, [Question(0, "chelsea", 0, astray)], measure=False)
    np.testing.assert_allclose(answer.centre_px, truth.centre_px, atol=1.5)


def test_a_question_is_answered_when_its_coarse_points_are_out_of_the_frame():
    truth = best_evidence(image := scene(("astronaut", Placement((10, 240), 220, 0))))
    answer = best_evidence(image, [Question(0, "astronaut", 0, truth.pose)], measure=False)
    assert np.isnan(answer.sightings[: TIER_STARTS[1], AGREEMENT]).all()
    assert answer.score > 5


@pytest.mark.parametrize(("score", "view", "count"), [(2, 1, 1), (12, 1, 2), (2, 0, 2)])
def test_a_weak_other_view_that_touches_an_object_is_a_face_of_it_and_no_copy(score, view, count):
    first = best_evidence(scene(("astronaut", middle(200, 0))))
    beside = np.array([[1, 0, 180], [0, 1, 0], [0, 0, 1]]) @ first.pose
    assert len(arbitrate([first, replace(first, pose=beside, view=view, score=score)])) == count


@pytest.mark.parametrize("object_count", [1, 100, 500, 1000])
def test_every_allowance_finds_its_object(object_count):
    statistics, allowance = shipped_statistics(), Allowance.among(object_count)
    compiled = compile_object([with_alpha(photo("coffee"), None)], statistics, allowance)
    assert len(compiled.points) <= allowance.vectors
    assert compiled.network_fields.shape[1] == TIER_STARTS[TIERS if object_count <= 600 else TIERS - 1]
    (detection,) = detect(Model({"coffee": compiled}, statistics), scene(("coffee", middle(400))))
    assert detection.probability > 0.99
