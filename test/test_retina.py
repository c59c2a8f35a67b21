import math

import cv2
import numpy as np
import pytest
from recognition_support import photo

from active_vision.errors import InputError
from active_vision.pipeline.feature_step import take_look
from active_vision.recognition.histograms import Axis
from active_vision.retina.features import DIRECTION_RAD, SCALE_PX
from active_vision.retina.fields import FIELD_NAMES, blurred, respond
from active_vision.retina.pyramid import FOVEA, FOVEA_PX, LEFT, LEVEL, PERIPHERY_PIXELS, TOP, WHITE, Eye, is_monochrome

Y, X = np.mgrid[-40:41, -40:41].astype(float)


def fields_of(plane):
    def field(name, sigma_px):
        responses = np.empty(plane.shape, np.float32)
        respond(FIELD_NAMES.index(name), blurred(plane.astype(np.float32), sigma_px), responses)
        return responses

    return field


@pytest.mark.parametrize("sigma_px", [1.0, 2.0, 4.0])
def test_fields_of_a_gaussian_blob_have_their_analytic_values(sigma_px):
    blob_px = 6.0
    fields = fields_of(np.exp(-(X**2 + Y**2) / (2 * blob_px**2)))
    variance = blob_px**2 + sigma_px**2  # variances add under convolution
    smooth = blob_px**2 / variance * np.exp(-(X**2 + Y**2) / (2 * variance))
    expected = {
        "G": smooth,
        "Dx": -X / variance * smooth,
        "Dy": -Y / variance * smooth,
        "Mag": np.hypot(X, Y) / variance * smooth,
        "Lap": ((X**2 + Y**2) / variance**2 - 2 / variance) * smooth,
    }
    for name, values in expected.items():
        np.testing.assert_allclose(fields(name, sigma_px), values, atol=0.02 * np.abs(values).max(), err_msg=name)


@pytest.mark.parametrize("angle_deg", [10, 100, 200, 300])
def test_direction_is_that_of_a_ramp(angle_deg):
    angle = math.radians(angle_deg)
    fields = fields_of(0.01 * (X * math.cos(angle) + Y * math.sin(angle)))
    assert fields("Dir", 2.0)[40, 40] == pytest.approx(angle, abs=0.01)
    assert fields("Mag", 2.0)[40, 40] == pytest.approx(0.01, rel=0.01)


def test_an_unknown_field_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="Dx, Dy, Mag"):
        Axis("Dz", 1.0, (0.0,))


@pytest.mark.parametrize("size_px", [(640, 480), (1920, 1080), (4000, 3000)])
def test_a_look_stays_small_however_large_the_frame(size_px):
    retina = Eye(np.zeros((*size_px[::-1], 3), np.uint8)).look([(300, 200)])
    assert len(retina.pixels) < 2 * PERIPHERY_PIXELS + retina.periphery_level * FOVEA_PX**2


def test_a_fovea_holds_the_same_pixels_as_the_whole_pyramid():
    frame = cv2.resize(photo("coffee"), (640, 480))
    retina, whole = Eye(frame).look([(400, 150)]), Eye(frame, math.inf).periphery
    (index,) = np.flatnonzero((retina.windows[:, FOVEA] == 0) & (retina.windows[:, LEVEL] == 0))
    left, top = retina.windows[index, [LEFT, TOP]]
    assert (left, top) == (400 - FOVEA_PX // 2, 150 - FOVEA_PX // 2)
    np.testing.assert_allclose(
        retina.window_image(index), whole.window_image(0)[top : top + FOVEA_PX, left : left + FOVEA_PX], atol=2
    )


def test_every_level_keeps_a_spot_where_it_is():
    frame = cv2.circle(np.zeros((480, 640), np.uint8), (301, 222), 20, 255, -1)
    retina = Eye(frame).periphery
    for index in range(7):
        luma = retina.window_image(index)[..., 0].astype(np.float32)
        moments = cv2.moments(np.maximum(luma - luma.min() - 4, 0))  # less the rounding of the background
        centre = (np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5) * 2 ** (1 + index / 2)
        np.testing.assert_allclose(centre, (301.5, 222.5), atol=0.6)


def test_grey_has_no_opponent_colour_and_white_is_white():
    pixel = Eye(np.full((32, 32, 3), 255, np.uint8)).periphery.window_image(0)[16, 16]
    np.testing.assert_allclose(pixel, (WHITE, 0, 0, WHITE), atol=3)
    assert is_monochrome(photo("camera"))
    assert not is_monochrome(photo("coffee"))


def test_vectors_turn_with_the_picture():
    picture = photo("astronaut")[:256, 100:356]
    upright, turned = (take_look(each, ()).features for each in (picture, np.rot90(picture)))
    finest = upright.places[:, SCALE_PX] == 1
    expected_px = np.c_[upright.places[finest, 1], 256 - upright.places[finest, 0]]
    distances_px = np.linalg.norm(expected_px[:, None] - turned.places[:, :2], axis=2) + 9 * (turned.places[:, 2] != 1)
    same, partners = distances_px.min(axis=1) < 0.5, distances_px.argmin(axis=1)
    assert same.mean() > 0.8
    turns = upright.places[finest][same, DIRECTION_RAD] - turned.places[partners[same], DIRECTION_RAD]
    assert np.median(np.sin(turns)) > 0.999
    assert np.median(np.abs(upright.vectors[finest][same] - turned.vectors[partners[same]]).max(axis=1)) < 0.02
