import cv2
import numpy as np
import pytest
from recognition_support import TAUGHT, photo

from active_vision.errors import InputError
from active_vision.recognition.histograms import (
    COLOUR,
    PAPER,
    Axis,
    Histogram,
    Layout,
    average_histogram,
    even_edges,
    image_histogram,
)
from active_vision.recognition.posterior import Likelihoods, spaced
from active_vision.recognition.salience import discriminance, salient_points, salient_regions, significance
from active_vision.recognition.statistics import shipped_statistics
from active_vision.recognition.views import Allowance, compile_object
from active_vision.retina.pyramid import Eye

MAG_DIR = Layout((Axis("Mag", 1.0, even_edges(0, 0.1, 32)), Axis("Dir", 1.0, even_edges(0, 2 * np.pi, 32))))


def test_cells_are_numbered_with_the_last_axis_fastest():
    layout = Layout((Axis("Dx", 1.0, (0.0,)), Axis("Lap", 1.0, (-1.0, 1.0))))
    assert layout.cells(np.array([[-5, -5, 5, 5], [-5, 0, 0, 5]], np.float32)).tolist() == [0, 1, 4, 5]


def test_a_histogram_too_large_to_hold_is_refused():
    with pytest.raises(InputError, match="cells"):
        Layout(PAPER.axes * 2)


def test_the_posterior_is_bayes_rule_over_products_of_likelihoods():
    first, second, average = np.array([[0.7, 0.3, 0.0], [0.1, 0.4, 0.5], [0.2, 0.2, 0.6]], np.float32)
    histograms = [Histogram(np.flatnonzero(each), each[each > 0]) for each in (first, second)]
    cells, priors, outliers = np.array([0, 1, 1, 2]), np.array([0.5, 0.2]), 0.1
    products = [np.prod(((1 - outliers) * each + outliers * average)[cells]) for each in (first, second, average)]
    likelihoods = Likelihoods(histograms, average, outliers)
    for given, weights in ((priors, [0.5, 0.2, 0.3]), (None, [1, 1, 1])):  # eq. 13, then eq. 14
        posterior = likelihoods.posterior(["first", "second"], cells, given)
        expected = np.multiply(products, weights) / np.dot(products, weights)
        np.testing.assert_allclose([*posterior.probabilities.values(), posterior.unknown], expected, rtol=1e-5)


@pytest.mark.parametrize("layout", [COLOUR, PAPER, MAG_DIR], ids=["default", "paper", "Mag-Dir"])
def test_any_layout_recognizes_part_of_a_photo(layout):
    pictures = [cv2.resize(photo(name), (256, 256), interpolation=cv2.INTER_AREA) for name in TAUGHT]
    likelihoods = Likelihoods([image_histogram(each, layout) for each in pictures], average_histogram(pictures, layout))
    for name, picture in zip(TAUGHT, pictures, strict=True):
        cells = layout.cells(layout.measure(Eye(picture[20:230, 30:240]).periphery.window_image(0)))
        assert likelihoods.posterior(TAUGHT, spaced(cells, 1.0)).best()[0][0] == name


def test_an_untaught_picture_goes_to_unknown():
    likelihoods = Likelihoods([image_histogram(photo("coffee"))], shipped_statistics().average)
    cells = COLOUR.cells(COLOUR.measure(Eye(photo("rocket")).periphery.window_image(0)))
    assert likelihoods.posterior(["coffee"], spaced(cells, 2.0)).unknown > 0.99


def test_the_default_histogram_does_not_turn_with_the_picture():
    picture = photo("astronaut")[:256, :256]
    upright, turned = image_histogram(picture), image_histogram(np.rot90(picture))
    assert np.minimum(upright.shares, turned.at(upright.cells)).sum() > 0.9


def test_measurements_are_five_sigmas_apart():
    assert np.diff(spaced(np.arange(2500).reshape(50, 50), 2.0)[0]).tolist() == [10] * 4


@pytest.mark.parametrize(
    ("count", "average", "p_star"),
    [(1, 0.0445, 0.9574), (4, 0.2067, 0.9509), (3, 0.1635, 0.9483), (19, 1.2848, 0.9367)],
)
def test_table_1(count, average, p_star):
    assert significance(count, average) == pytest.approx(p_star, abs=5e-5)


def test_salient_points_gather_in_regions_on_what_is_unusual():
    image, spots_px = photo("gravel")[:200, :300].copy(), [(60, 50), (240, 150)]
    for spot_px, colour in zip(spots_px, [(255, 0, 255), (0, 255, 0)], strict=True):
        cv2.circle(image, spot_px, 12, colour, -1)
    points = salient_points(image, None, shipped_statistics(), 24)
    assert np.all(np.diff(points[:, 2]) <= 0)
    assert points[-1, 2] > 0.9
    regions = salient_regions(points)
    np.testing.assert_allclose(sorted(region.centre_px.tolist() for region in regions), spots_px, atol=7)
    assert sum(len(region.members) for region in regions) == 24


def test_salient_points_keep_to_the_mask():
    mask = np.zeros((512, 512), np.uint8)
    mask[300:, :200] = 1
    points = salient_points(photo("astronaut"), mask, shipped_statistics(), 20)
    assert len(points) == 20
    assert mask[points[:, 1].astype(int), points[:, 0].astype(int)].all()


def test_a_vivid_object_is_more_discriminant_than_a_drab_one():
    vivid, drab = (
        discriminance(
            compile_object([cv2.cvtColor(photo(name), cv2.COLOR_BGR2BGRA)], shipped_statistics(), Allowance.among(1))
        )
        for name in ("colorwheel", "moon")
    )
    assert 0.5 < drab < vivid <= 1
