import cv2
import numpy as np
import pytest
from library_support import card, on_table, overlap, table
from skimage import data

from active_vision.library.lessons import BOX, SEPARATED, WHOLE, boxed_shot, settled, unmarked_shot
from active_vision.library.separation import Box, separate, separate_filmed, separate_in


def cover():
    """A plain book with a figure in the middle, which is no object on a table."""
    picture = np.full((450, 300, 3), (200, 230, 240), np.uint8)
    picture[150:300, 90:210] = card(1)
    for line, y in [("ACTIVE VISION", 50), ("and its histograms", 95), ("second edition", 360), ("A. N. AUTHOR", 410)]:
        cv2.putText(picture, line, (25, y), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (30, 30, 30), 2, cv2.LINE_AA)
    return picture


def sparse_cover():
    """So little print that only its being print tells this from a thing on a white table."""
    picture = np.full((450, 300, 3), 250, np.uint8)
    disc = np.hypot(*np.ogrid[-100:100, -100:100])[..., None] < 99
    np.copyto(picture[130:330, 50:250], card(4, 200, 200), where=disc)
    for line, y in [("Histograms of receptive fields", 40), ("with an index", 62), ("Series in vision, volume 4", 425)]:
        cv2.putText(picture, line, (20, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (150, 150, 150), 1, cv2.LINE_AA)
    return picture


@pytest.mark.parametrize(
    ("centre", "turn_deg", "zoom"), [((200, 150), 12, 1.5), ((200, 150), 0, 1), ((120, 190), 50, 0.5)]
)
@pytest.mark.parametrize(
    "ground", [table(), cv2.cvtColor(data.gravel()[:300, :400], cv2.COLOR_GRAY2BGR)], ids=["wood", "gravel"]
)
def test_an_object_is_cut_out_of_its_table(ground, centre, turn_deg, zoom):
    photo, truth = on_table(card(2), centre, turn_deg, zoom, ground)
    mask, odds = separate(photo)
    assert odds > 0
    assert overlap(mask, truth) > 0.88


def test_a_tight_crop_loses_its_corners():
    photo, truth = on_table(card(2), turn_deg=35)
    crop = Box.around(truth).slices
    assert overlap(separate(photo[crop]).mask, truth[crop]) > 0.9


@pytest.mark.parametrize(
    "picture",
    [
        cover(),
        sparse_cover(),
        data.astronaut()[..., ::-1],
        table(),
        np.zeros((50, 50, 3), np.uint8),
        card(1, 900, 12),
        card(1)[:8, :8],
    ],
    ids=["cover", "sparse cover", "poster", "texture", "blank", "strip", "speck"],
)
def test_a_picture_that_its_object_fills_stays_whole(picture):
    [shot] = settled([unmarked_shot("picture", picture)])
    assert shot.origin == WHOLE


@pytest.mark.parametrize("skin", [(140, 165, 220), (45, 62, 98)], ids=["light", "dark"])
def test_the_hand_that_holds_an_object_is_left_out(skin):
    wall = cv2.cvtColor(cv2.cvtColor(table(), cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    photo, truth = on_table(card(2), zoom=1.2, ground=wall)
    hand = cv2.line(np.zeros(truth.shape, np.uint8), (40, 320), (110, 200), 1, 34)
    hand = cv2.line(cv2.circle(hand, (115, 185), 40, 1, -1), (120, 170), (175, 140), 1, 20) > 0
    photo[hand] = skin
    mask, odds = separate(photo)
    assert odds > 0
    assert mask[hand].mean() < 0.05
    assert overlap(mask, truth & ~hand) > 0.85


def test_a_doubtful_picture_follows_its_objects_others_but_a_scan_does_not():
    sure = unmarked_shot("photo", on_table(card(2))[0])._replace(odds=4.0)
    shots = [sure, sure, sure, sure._replace(odds=-1.0), sure._replace(odds=-5.0)]
    assert [shot.origin for shot in settled(shots)] == [SEPARATED] * 4 + [WHOLE]
    assert settled(shots[3:4])[0].origin == WHOLE


@pytest.fixture
def crowded():
    return on_table(card(3), (300, 150), 30, 0.8, ground=on_table(card(2), (120, 150))[0])


def test_a_box_picks_one_object_of_several(crowded):
    photo, truth = crowded
    assert overlap(separate_in(photo, Box.around(truth)), truth) > 0.9


def test_a_box_on_part_of_an_object_is_taught_as_drawn():
    shot = boxed_shot("poster", card(1, 400, 300), Box(100, 80, 300, 220))
    assert (shot.origin, shot.view.decoded().shape[:2]) == (BOX, (140, 200))


def test_a_fovea_picks_its_object_and_nothing_on_a_bare_table(crowded):
    photo, truth = crowded
    assert overlap(separate_filmed(photo, Box(270, 120, 330, 180)), truth) > 0.85
    assert separate_filmed(table()) is None
