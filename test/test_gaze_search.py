import json
import math

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from gaze_support import Trial, bare_room, in_state, library, off_deg, room, sprite

from active_vision.cli.main import main
from active_vision.drawing.overlay import CONFIRMED, draw_overlay
from active_vision.errors import InputError
from active_vision.gaze.camera import SACCADE_RAD_S, Camera, Viewpoint
from active_vision.gaze.directions import direction_of
from active_vision.gaze.head import Head
from active_vision.gaze.messages import CHECK, EXPLORING, FULL, IDLE, NOT_FOUND, PAUSED, TRACKING, Status
from active_vision.library.library import Library
from active_vision.pipeline.observation import Looker, observe
from active_vision.sim.loop import PlainLoop
from active_vision.sim.sprites import Sprite

SMALL = Camera.from_field_of_view(320, 240)
NARROW = Head(pan_range_rad=(-0.8, 0.8), tilt_range_rad=(-0.3, 0.3))


def test_the_demo_confirms_and_centres_every_taught_object_and_nothing_else():
    trial = Trial(room().panorama)
    steps = trial.run(14)
    assert {(each.id, each.name) for _, decision in steps for each in decision.objects} == {
        (each.id, each.name) for each in trial.last.objects
    }
    assert trial.names == sorted(room().directions)
    for each in trial.last.objects:
        truth = room().directions[each.name]
        assert (each.pan_rad, each.tilt_rad) == pytest.approx(truth, abs=math.radians(1.5))
        assert min(off_deg(observation.viewpoint, truth) for observation, _ in steps) < 2
    assert all(each.report is None for each, _ in steps if each.viewpoint.speed_rad_s > 1.5 * SACCADE_RAD_S)

    trial.fixation.set_target("coffee")
    speeds = [observation.viewpoint.speed_rad_s for observation, _ in trial.run(2.5)]
    assert trial.last.status.state == TRACKING
    assert trial.off_deg(room().directions["coffee"]) < 1.5
    assert np.count_nonzero(np.diff(np.greater(speeds, 0.05).astype(int)) == 1) <= 2


def test_a_rolled_distorted_camera_with_late_requests_and_few_frames_finds_its_target():
    camera = Camera(640, 480, (560.0, 560.0), (330.0, 232.0), (-0.25, 0.08), roll_rad=math.pi / 2)
    trial = Trial(room().panorama, camera=camera, head=Head(command_hz=5, timed=True), late_frames=2)
    trial.fixation.set_target("rocket")
    trial.run(20, in_state(TRACKING), frame_hz=10)
    trial.run(2, frame_hz=10)
    assert trial.last.status.state == TRACKING
    assert trial.off_deg(room().directions["rocket"]) < 1.5


def test_an_absent_target_is_reported_only_after_looking_everywhere_and_is_still_awaited():
    trial = Trial(bare_room(), [sprite("cat", lambda time_s: (20, 5) if time_s > 30 else None, 20)], NARROW, SMALL)
    trial.fixation.set_target("cat")
    steps = trial.run(20, in_state(NOT_FOUND))
    assert trial.last.status[:2] == (NOT_FOUND, "cat")
    reachable = direction_of(np.mgrid[-0.8:0.8:17j, -0.3:0.3:7j].reshape(2, -1).T)
    assert np.any([each.viewpoint.sees(reachable, 15) for each, _ in steps if each.report], axis=0).all()
    trial.time_s = 30
    states = {decision.status.state for _, decision in trial.run(8, in_state(TRACKING))}
    assert states - {NOT_FOUND} == {TRACKING}


def test_a_slow_head_does_not_linger_on_a_rich_view():
    slow = Head(speed_rad_s=math.radians(30), acceleration_rad_s2=math.radians(100))
    trial = Trial(room().panorama, head=slow, camera=SMALL, start_deg=(74, 1))
    speeds = [observation.viewpoint.speed_rad_s for observation, _ in trial.run(8, frame_hz=10)]
    assert min(np.convolve(speeds, np.ones(30), "valid")) > 0


def test_a_blocked_head_does_not_claim_to_have_searched():
    loop, frame = PlainLoop(library().model, Head()), np.full((240, 320, 3), 120, np.uint8)
    loop.fixation.set_target("cat")
    decisions = [loop.step(frame, Viewpoint(SMALL), time_s).decision for time_s in np.arange(0, 30, 0.25)]
    assert {decision.status.state for decision in decisions} == {EXPLORING}


def test_a_remembered_place_is_tried_first_and_a_moved_target_keeps_its_id():
    trial = Trial(
        bare_room(), [sprite("cat", lambda time_s: (15, 0) if time_s < 1.5 else (-40, 10), 18)], NARROW, SMALL
    )
    trial.run(1, lambda decision: decision.objects)
    (before,) = trial.last.objects
    trial.fixation.look_at(direction_of((-0.2, -0.3)))
    trial.run(1.5)
    trial.fixation.set_target("cat")
    steps = trial.run(0.8)
    assert min(off_deg(observation.viewpoint, np.radians((15, 0))) for observation, _ in steps) < 1.5
    trial.run(8, in_state(TRACKING))
    (after,) = trial.last.objects
    assert (after.id, math.degrees(after.pan_rad)) == (before.id, pytest.approx(-40, abs=1))


def test_a_fixed_camera_tells_copies_apart_and_drops_the_one_that_leaves():
    sprites = [
        sprite("astronaut", lambda _: (18, 8)),
        sprite("astronaut", lambda time_s: (-15, -10) if time_s < 0.5 else None),
        sprite("coffee", lambda _: (0, 5)),
    ]
    trial = Trial(bare_room(), sprites, fixed=True)
    steps = trial.run(0.5)
    assert trial.names == ["astronaut", "astronaut", "coffee"]
    assert len({each.id for each in trial.last.objects}) == 3
    staying = {each.id for each in trial.last.objects if each.pan_rad > -0.1}
    steps += trial.run(0.7)
    assert {each.id for each in trial.last.objects} == staying
    assert all(each.corners_px is not None for each in trial.last.objects)
    assert all(decision.command is None for _, decision in steps)


def test_a_fixed_camera_drops_an_object_that_it_saw_at_its_very_edge():
    trial = Trial(bare_room(), [sprite("astronaut", lambda time_s: (26, 0) if time_s < 1 else None, 14)], fixed=True)
    trial.run(1)
    assert trial.names == ["astronaut"]
    trial.run(1)
    assert trial.names == []


@pytest.mark.parametrize("frame_hz", [2, 5, 12])
def test_still_objects_stay_in_view_on_a_slow_camera(frame_hz):
    trial = Trial(bare_room(), [sprite("coffee", lambda _: (0, 5)), sprite("cat", lambda _: (18, -8))], fixed=True)
    trial.run(2, frame_hz=frame_hz)
    for _, decision in trial.run(3, frame_hz=frame_hz):
        assert [each.corners_px is not None for each in decision.objects] == [True, True]


def test_a_still_scene_costs_little_more_than_checks_and_what_is_put_down_is_confirmed_at_once():
    sprites = [sprite("coffee", lambda _: (0, 5)), sprite("astronaut", lambda time_s: (18, -8) if time_s > 4 else None)]
    trial = Trial(bare_room(), sprites, fixed=True)
    trial.run(2)
    steps = trial.run(2)
    assert sum(observation.effort == CHECK for observation, _ in steps) > 0.8 * len(steps)
    assert all(observation.report.posterior.best()[0][0] == "coffee" for observation, _ in steps)
    assert all(decision.objects[0].corners_px is not None for _, decision in steps)
    trial.run(0.2)
    assert trial.names == ["astronaut", "coffee"]


@pytest.mark.parametrize("size_px", [(320, 240), (640, 480), (1024, 768)])
def test_a_narrowed_retina_answers_a_question_as_the_whole_one_does(size_px):
    trial = Trial(bare_room(), [sprite("astronaut", lambda _: (14, -9))], camera=Camera.from_field_of_view(*size_px))
    trial.fixation.set_idle(True)
    trial.run(0.4)
    (frame, viewpoint), request = trial.head.capture(0.4), trial.last.request
    narrowed, whole = (Looker().look(frame, viewpoint, 0.4, request._replace(effort=each)) for each in (CHECK, FULL))
    assert len(narrowed.look.retina.pixels) < 0.6 * len(whole.look.retina.pixels)
    whole = whole._replace(look=whole.look._replace(features=narrowed.look.features))
    first, second = (observe(library().model, each, viewpoint, 0.4).report.evidence[0] for each in (narrowed, whole))
    assert first.score == pytest.approx(second.score, abs=0.5)
    assert first.corners == pytest.approx(second.corners, abs=1)


def test_a_small_object_earns_a_fovea_and_staring_adds_no_evidence():
    trial = Trial(bare_room(), [sprite("astronaut", lambda _: (14, -9), 3.6)], fixed=True)
    trial.run(2, lambda decision: decision.objects)
    assert trial.names == ["astronaut"]
    first = max(each.score for each in trial.last.evidence)
    decisions = [decision for _, decision in trial.run(1)]
    assert all(decision.objects[0].corners_px is not None for decision in decisions)
    scores = [each.score for decision in decisions for each in decision.evidence if each.name == "astronaut"]
    assert max(scores) < first + 2


def test_something_waved_draws_the_gaze_until_it_grows_dull():
    pattern = np.random.default_rng(0).integers(0, 2, (4, 4, 1), np.uint8).repeat(4, axis=2) * 255 | np.uint8(
        [0, 0, 0, 255]
    )
    waved = Sprite(pattern.repeat(8, 0).repeat(8, 1), 0.15, lambda time_s: (0.35 + 0.06 * math.sin(9 * time_s), -0.2))
    trial = Trial(bare_room(), [waved], camera=SMALL)
    offsets = [off_deg(observation.viewpoint, (0.35, -0.2)) for observation, _ in trial.run(5)]
    assert max(offsets[25:40]) < 8
    assert offsets[-1] > 20


def test_idle_pause_and_look_at():
    trial = Trial(bare_room(), camera=SMALL)
    trial.fixation.set_idle(True)
    assert all(decision.command is None for _, decision in trial.run(0.3))
    assert trial.last.status == Status(IDLE, "", 0.0)
    trial.fixation.look_at(5 * direction_of((1.0, 1.2)))
    trial.run(1.2)
    assert trial.off_deg((1.0, Head().tilt_range_rad[1])) < 0.1

    trial.fixation.look_at(direction_of((-1.5, 0)))
    trial.run(0.5)
    trial.fixation.set_paused(True)
    trial.fixation.set_target("cat")
    assert trial.fixation.status_at(trial.time_s) == Status(PAUSED, "cat", trial.time_s)
    steps = trial.run(1)
    assert sum(decision.command is not None for _, decision in steps) == 1
    assert max(observation.viewpoint.pan_rad_s for observation, _ in steps) < 0.1
    assert steps[12][0].viewpoint.speed_rad_s == 0


def test_bad_inputs_are_refused_and_change_nothing():
    trial = Trial(bare_room(), camera=SMALL)
    trial.fixation.set_target("cat")
    with pytest.raises(InputError, match=r"'dog'.*astronaut, cat, coffee, motorcycle, rocket"):
        trial.fixation.set_target("dog")
    for direction in ([0, 0, 0], [1, math.nan, 0], [1, 0]):
        with pytest.raises(InputError, match="three finite numbers"):
            trial.fixation.look_at(direction)
    assert trial.fixation.status_at(0).target == "cat"


@pytest.mark.parametrize("cause", ["cleared", "forgotten", "clock"])
def test_memory_is_dropped(cause):
    trial = Trial(bare_room(), [sprite("cat", lambda _: (0, 0), 20)], camera=SMALL, fixed=True)
    trial.time_s = 5
    trial.run(0.3)
    assert trial.names == ["cat"]
    assert trial.fixation.coverage()[1].max() > 0.5
    if cause == "cleared":
        trial.fixation.clear_memory()
    if cause == "forgotten":
        trial.fixation.set_names(["coffee"])
    stamp_s = 0 if cause == "clock" else trial.time_s
    assert not trial.loop.step(*trial.head.capture(trial.time_s), stamp_s).decision.objects


@pytest.mark.parametrize("size", [(1, 1), (7, 300), (1920, 1080)])
def test_an_empty_library_explores_with_any_frame(size):
    loop, camera = PlainLoop(Library().model, Head()), Camera.from_field_of_view(*size)
    moments = [loop.step(np.zeros(size[::-1], np.uint8), Viewpoint(camera), number / 30) for number in range(8)]
    assert moments[-1].decision.status.state == EXPLORING
    assert any(moment.decision.command for moment in moments)
    assert draw_overlay(*moments[0]).shape == (*size[::-1], 3)


def test_the_overlay_outlines_a_confirmed_object():
    trial = Trial(bare_room(), [sprite("cat", lambda _: (0, 0))], fixed=True)
    *_, moment = trial.loop.run(trial.head, 0.2)
    x_px, y_px = moment.decision.objects[0].corners_px[1:3].mean(axis=0).round().astype(int)
    assert tuple(draw_overlay(*moment)[y_px, x_px]) == pytest.approx(CONFIRMED, abs=30)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    library().save(folder / "library")
    cv2.imwrite(str(folder / "room.jpg"), room().panorama)
    cv2.imwrite(str(folder / "photo.jpg"), room().pictures["cat"][0])
    return folder


def search(files, panorama, *options):
    return CliRunner().invoke(main, ["search", str(files / "library"), str(files / panorama), *map(str, options)])


def test_the_command_reports_its_target_and_saves_pictures(files):
    result = search(
        files, "room.jpg", "--json", "--target", "cat", "--video", files / "v.mp4", "--path", files / "p.png"
    )
    report = json.loads(result.stdout)
    (found,) = report["objects"]
    assert set(found) == {"name", "pan_deg", "tilt_deg", "seconds"}
    assert (found["pan_deg"], found["tilt_deg"]) == pytest.approx(np.degrees(room().directions["cat"]), abs=1)
    assert found["seconds"] < report["seconds"] < 20
    assert cv2.VideoCapture(str(files / "v.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == round(30 * report["seconds"])
    assert cv2.imread(str(files / "p.png")).std() > 10


@pytest.mark.parametrize(
    ("panorama", "options", "cause"),
    [
        ("photo.jpg", [], "equirectangular"),
        ("absent.jpg", [], "cannot read"),
        ("room.jpg", ["--target", "dog"], "no object named 'dog'"),
        ("room.jpg", ["--seconds", "nan"], "--seconds"),
    ],
)
def test_the_command_names_the_cause_of_bad_input(files, panorama, options, cause):
    result = search(files, panorama, *options)
    assert result.exit_code == 1
    assert cause in result.output
    assert result.output.count("\n") == 1
