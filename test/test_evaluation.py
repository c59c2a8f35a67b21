import json

import cv2
import numpy as np
import pytest
from library_support import run, run_json
from recognition_support import found, library, middle, photo, scene

import active_vision as av
from active_vision.pipeline.evaluation import Score, judge
from active_vision.pipeline.find import Detection
from benchmarks.peers import FindObject, Orb, TunedSift

BOX = [100, 100, 200, 200]


def boxed(name, left, top, right, bottom):
    return Detection(name, 0.9, np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float))


@pytest.mark.parametrize(
    ("detections", "answer", "counts"),
    [
        ([boxed("a", *BOX)], [{"name": "a", "box": BOX}], (1, 0, 0)),
        ([boxed("a", *BOX)] * 2, [{"name": "a", "box": BOX}], (1, 1, 0)),
        ([boxed("b", *BOX)], [{"name": "a", "box": BOX}], (0, 1, 1)),
        ([boxed("a", 130, 130, 170, 170)], [{"name": "a", "box": BOX}], (0, 1, 1)),
        ([boxed("a", 151, 100, 251, 200)], [{"name": "a", "box": BOX}], (0, 1, 1)),
        ([boxed("b", 0, 0, 200, 200), boxed("a", 0, 0, 300, 300)], "a", (1, 0, 0)),
        ([boxed("a", *BOX)], "a", (0, 0, 1)),
        ([boxed("a", 0, 0, 300, 300)], None, (0, 1, 0)),
        ([], None, (0, 0, 0)),
    ],
    ids=["right", "twice", "wrong name", "overlap", "centre", "largest", "too small", "untaught", "nothing"],
)
def test_judging(detections, answer, counts):
    assert Score.of([judge(detections, answer, (480, 640))]) == Score(*counts)


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "teach" / "coffee").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "teach" / "coffee" / "front.png"), photo("coffee"))
    cv2.imwrite(str(tmp_path / "with.png"), scene(("coffee", middle(300, 0))))
    cv2.imwrite(str(tmp_path / "without.png"), scene())
    return tmp_path


def test_evaluate_counts_and_draws_errors(suite):
    answer = [{"name": "coffee", "box": [170, 140, 470, 340]}]
    (suite / "truth.json").write_text(json.dumps({"with.png": answer, "without.png": answer}), "utf-8-sig")
    (report,) = run_json("evaluate", suite, "--errors", suite / "errors.png")
    assert [report[key] for key in ("call", "right", "false", "missed", "f1")] == ["find", 1, 0, 1, 66.7]
    assert cv2.imread(str(suite / "errors.png")).any()


def test_evaluate_identifies_when_every_answer_is_a_name(suite):
    (suite / "truth.json").write_text('{"with.png": "coffee"}')
    assert "identify on 1 image: 1 right" in run("evaluate", suite).output


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        ("{", "not JSON"),
        ("[1]", "must map"),
        ('{"with.png": [{"name": "coffee"}]}', "box"),
        ('{"with.png": [{"name": "coffee", "box": ["1", 2, 3, 4]}]}', "box"),
        ('{"gone.png": null}', "gone.png"),
    ],
)
def test_evaluate_names_what_is_wrong_with_a_suite(suite, truth, cause):
    (suite / "truth.json").write_text(truth)
    result = run("evaluate", suite)
    assert (result.exit_code, cause in result.output) == (1, True)


def test_find_reports_only_what_is_probable_enough(suite):
    run("teach", suite / "library", "--folder", suite / "teach", "--whole")
    (usual,), (certain,) = (
        run_json("find", suite / "library", suite / "with.png", *option) for option in ([], ["--least-probability", 1])
    )
    assert ([each["name"] for each in usual["objects"]], certain["objects"]) == (["coffee"], [])


def test_a_sites_average_is_stored_and_can_be_reset(suite):
    folder = suite / "library"
    run("teach", folder, "coffee", suite / "teach" / "coffee" / "front.png", "--whole")
    assert run("average", folder, suite / "without.png").exit_code == 0
    site = av.Library.load(folder)
    assert site.model.statistics.digest != library().model.statistics.digest
    assert found(scene(("coffee", middle())), site) == ["coffee"]
    run("average", folder, "--reset")
    assert av.Library.load(folder).model.statistics.digest == library().model.statistics.digest


@pytest.mark.parametrize("make", [FindObject, TunedSift, Orb])
def test_each_peer_finds_an_easy_object(make):
    peer = make()
    for name in ("astronaut", "coffee"):
        peer.teach(name, cv2.resize(photo(name), None, fx=0.6, fy=0.6))
    best = peer.find(scene(("astronaut", middle(300))))[0]
    assert best.name == "astronaut"
    np.testing.assert_allclose(best.corners.mean(axis=0), (320, 240), atol=4)
