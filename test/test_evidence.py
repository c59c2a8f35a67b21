from dataclasses import replace

import numpy as np
import pytest
from recognition_support import library, middle, scene

from active_vision.pipeline.feature_step import take_look
from active_vision.pipeline.recognizer_step import Question, examine
from active_vision.recognition.evidence import SUPPORT
from active_vision.recognition.index import build_index, quantize, search
from active_vision.recognition.rivalry import arbitrate
from benchmarks.scenes import Placement


def best_evidence(frame):
    return examine(library().model, take_look(frame, ())).evidence[0]


def answer(frame, evidence, foveae_px=()):
    question = Question(7, evidence.name, evidence.view, evidence.pose)
    (answered,) = examine(library().model, take_look(frame, foveae_px, measure=False), [question]).evidence
    assert answered.question == 7
    return answered


def test_a_fovea_at_the_next_look_adds_evidence_only_once():
    frame = scene(("astronaut", middle(70)))
    first = best_evidence(frame)
    fovea_px = first.next_look(periphery_level=2)
    assert np.linalg.norm(fovea_px - first.centre_px) < 35
    closer = answer(frame, first, [fovea_px]).after(first)
    assert closer.depth > first.depth
    assert closer.score > first.score
    again = answer(frame, first, [fovea_px]).after(closer)
    assert again.score == pytest.approx(closer.score)


def test_points_out_of_the_fovea_keep_their_earlier_sighting():
    frame = scene(("astronaut", middle(70)))
    first = best_evidence(frame)
    closer = answer(frame, first, [first.centre_px]).after(first)
    assert answer(frame, closer).after(closer).depth == closer.depth


def test_a_hypothesis_falls_when_its_object_has_gone():
    first = best_evidence(scene(("coffee", middle())))
    assert first.score > 5
    assert answer(scene(), first).after(first).score < 0


def test_a_question_follows_a_small_movement():
    first = best_evidence(scene(("coffee", middle())))
    moved = answer(scene(("coffee", Placement((330, 233), 250, 29))), first)
    np.testing.assert_allclose(moved.centre_px, (330, 233), atol=1.5)


@pytest.mark.parametrize(("name", "view", "scale"), [("forgotten", 0, 1), ("coffee", 5, 1), ("coffee", 0, np.nan)])
def test_a_question_that_the_library_cannot_answer_is_passed_over(name, view, scale):
    look = take_look(scene(), (), measure=False)
    assert examine(library().model, look, [Question(1, name, view, scale * np.eye(3))]).evidence == []


def test_rivals_share_a_place_and_duplicates_are_dropped():
    coffee = replace(best_evidence(scene(("coffee", middle()))), score=np.log(6))
    rival, duplicate = replace(coffee, name="twin", score=np.log(3)), replace(coffee, score=1.0)
    elsewhere = replace(coffee, pose=np.array([[1, 0, 900], [0, 1, 0], [0, 0, 1]]) @ coffee.pose, score=0.0)
    shares = arbitrate([duplicate, rival, elsewhere, coffee])
    assert [each for each, _ in shares] == [coffee, elsewhere, rival]
    np.testing.assert_allclose([probability for _, probability in shares], [0.6, 0.5, 0.3])


def test_a_target_is_hunted_alone_and_leads_point_at_it():
    frame = scene(("coffee", Placement((160, 140), 200)), ("rocket", Placement((470, 330), 200)))
    report = examine(library().model, take_look(frame, ()), target="coffee")
    assert {each.name for each in report.evidence if each.score > 0} == {"coffee"}
    assert np.linalg.norm(report.leads[0, :2] - (160, 140)) < 100
    assert report.posterior.best()[0][0] == "coffee"


def test_the_index_finds_a_vectors_nearest_neighbour():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(20_000, 32)).astype(np.float32) * np.geomspace(1, 0.1, 32, dtype=np.float32)
    units, queries = quantize(vectors, 32), quantize(vectors[:500] + np.float32(0.05) * vectors[500:1000], 32)
    ids, similarities = search(build_index(units, np.arange(len(units))), queries)
    assert np.mean(ids[:, 0] == np.arange(500)) > 0.97
    exact = np.einsum("ik,ijk->ij", queries.astype(float), units[ids].astype(float)) / 127**2
    np.testing.assert_allclose(similarities, exact, atol=0.002)


@pytest.mark.parametrize(("scores", "winner"), [((4.3, 2.3), "coffee"), ((12, 10), "rival")])
def test_matches_decide_between_twins_but_do_not_outvote_a_plain_object(scores, winner):
    seen = best_evidence(scene(("coffee", middle())))
    few, many = seen.setting.copy(), seen.setting.copy()
    few[SUPPORT], many[SUPPORT] = 2, 12
    rivals = [replace(seen, score=scores[0], setting=few), replace(seen, name="rival", score=scores[1], setting=many)]
    assert arbitrate(rivals)[0][0].name == winner
