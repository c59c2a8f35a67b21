"""What a glance reports: motion with the head's own discounted, and contexts."""

import cv2
import numpy as np
import pytest
from skimage import data

from active_vision.attention.attend import Attention
from active_vision.attention.contexts import CONTEXT_COUNT, learn_contexts
from active_vision.attention.vigil import Vigil
from active_vision.retina.pyramid import Eye

SCENE = cv2.resize(data.astronaut()[..., ::-1], (900, 900))


def turn(pan_deg, error_px=(0, 0), width_px=640):
    """The homography of a 60-degree camera that pans."""
    camera = np.array([[0.866, 0, 0.5], [0, 0.866, 0.375], [0, 0, 1 / width_px]])
    homography = camera @ cv2.Rodrigues(np.array([0, np.radians(pan_deg), 0]))[0] @ np.linalg.inv(camera)
    return np.array([[1, 0, error_px[0]], [0, 1, error_px[1]], [0, 0, 1]]) @ homography


def frame(pan_deg=0, hand_px=None, width_px=640):
    zoom = width_px / 640
    to_frame = np.array([[zoom, 0, -130 * zoom], [0, zoom, -100 * zoom], [0, 0, 1]])
    image = cv2.warpPerspective(SCENE, turn(pan_deg, width_px=width_px) @ to_frame, (width_px, width_px * 3 // 4))
    return cv2.circle(image, hand_px, 25, (60, 70, 120), -1) if hand_px else image


def glance(*frames, homography=None):
    attention = Attention()
    return [attention.look(Eye(each).periphery, homography) for each in frames][-1]


@pytest.mark.parametrize("width_px", [320, 640, 1280])
@pytest.mark.parametrize("pan_deg", [0, 0.5, -4])
@pytest.mark.parametrize("error_px", [(0, 0), (2, 0), (-1.5, 1.5)])
def test_the_heads_own_motion_is_discounted(width_px, pan_deg, error_px):
    frames = frame(width_px=width_px), frame(pan_deg, width_px=width_px)
    assert glance(*frames, homography=turn(pan_deg, error_px, width_px)).motion.max() < 0.05


@pytest.mark.parametrize("pan_deg", [0, 1])
def test_something_waved_shows_where_it_is(pan_deg):
    motion = glance(frame(hand_px=(520, 150)), frame(pan_deg, (520, 165)), homography=turn(pan_deg, (1, -1))).motion
    rows, columns = np.nonzero(motion > 0.1)
    assert motion.max() > 0.5
    assert np.hypot(16 * columns + 8 - 525, 16 * rows + 8 - 157).max() < 60


@pytest.mark.parametrize("gain", [0.6, 1.25])
def test_exposure_and_noise_are_not_motion(gain):
    exposed = np.clip(frame() * gain + np.random.default_rng(0).normal(0, 3, (480, 640, 3)), 0, 255).astype(np.uint8)
    assert glance(frame(), exposed, homography=np.eye(3)).motion.max() < 0.1


@pytest.mark.parametrize("homography", [None, np.zeros((3, 3)), np.full((3, 3), np.nan), turn(90), turn(180)])
def test_looks_that_cannot_be_compared_show_no_motion(homography):
    assert not glance(frame(), frame()[::-1], homography=homography).motion.any()


@pytest.mark.parametrize("shape", [(2, 2), (640, 480), (1080, 1920, 3), (240, 320, 3)])
def test_a_change_of_camera_gives_three_like_maps_and_no_motion(shape):
    seen = glance(frame(), np.zeros(shape, np.uint8), homography=np.eye(3))
    assert seen.saliency.shape == seen.motion.shape == seen.contexts.shape
    assert not seen.motion.any()


def test_an_unchanged_picture_is_not_appraised_again_and_a_slow_change_adds_up():
    vigil, still, with_hand = Vigil(), frame(), frame(hand_px=(520, 150))
    assert vigil.look(Eye(still).periphery, np.eye(3), appraise=True).saliency is not None
    assert vigil.look(Eye(still + (still < 255)).periphery, np.eye(3), appraise=True) == (False, None, None, None)
    fading = [cv2.addWeighted(still, 1 - share, with_hand, share, 0) for share in np.linspace(0, 1, 40)]
    narrowed = [Eye(each, region_px=(20, 400, 60, 440)).periphery for each in fading]
    assert any(vigil.look(each, np.eye(3), appraise=False).motion is not None for each in narrowed)
    assert vigil.look(Eye(with_hand).periphery, np.eye(3), appraise=True).saliency is not None


def test_contexts_tell_textures_apart_whatever_the_exposure():
    image = np.hstack([np.full((480, 320), 170, np.uint8), data.gravel()[:480, :320]])
    contexts = glance(image).contexts
    assert (contexts[:, :12] == 0).all()
    assert 0 < contexts[:, 24:].min() <= contexts.max() < CONTEXT_COUNT
    assert np.mean(glance(frame() // 2).contexts == glance(frame()).contexts) > 0.85


def test_learned_contexts_are_distinct_and_repeatable():
    centres = learn_contexts([SCENE, frame()])
    assert len(np.unique(centres, axis=0)) == CONTEXT_COUNT
    assert np.array_equal(centres, learn_contexts([SCENE, frame()]))
