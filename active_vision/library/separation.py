"""Separate an object from its surroundings, and judge whether it has any or fills its picture."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from active_vision.errors import InputError
from active_vision.library.outline import Outline, convex_hull, outline, resized_to_area

_CUE_SIZE_PX, _TEXT_SIZE_PX = 192, 256
_CLOSER_LOOK_SHARE = 0.35
_CLOSER_LOOK_MARGIN = 0.22
_BOX_MARGIN = 0.06
_LEAST_SHARE = 0.004
_MOST_OVERLAP_IN_BOX = 0.65
_TIGHT_SHARE = 0.6
_SMALL_SHARE, _SMALL_HANDICAP = 0.06, 1.3
_FAIRLY_SURE, _SURE = 3.0, 8.0
_WINDOW_MARGINS = (0.1, 0.35, 0.75, 4.0)
_WIDER_BONUS = 0.25
_SQUARE = np.ones((3, 3), np.uint8)
# Of `cues`, as `python -m benchmarks.teaching_fit` fits them.
CUE_WEIGHTS = np.array([-4.18, -0.51, -8.68, -0.68, -0.55, 3.13, -20.56, 2.85])


class Box(NamedTuple):
    """Pixels from `left` and `top` up to, and without, `right` and `bottom`."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(cls, mask: np.ndarray) -> Box:
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        return cls(left, top, left + width, top + height)

    @property
    def area_px(self) -> int:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def clipped(self, mask: np.ndarray) -> np.ndarray:
        """A mask with nothing outside this box."""
        inside, result = self.within(mask).slices, np.zeros_like(mask)
        result[inside] = mask[inside]
        return result

    def within(self, image: np.ndarray, margin: float = 0.0) -> Box:
        """This box, grown by a share of its size and cut to an image."""
        height, width = image.shape[:2]
        left, top, right, bottom = self
        if right <= left or bottom <= top:
            raise InputError(f"the box {left},{top},{right},{bottom} is empty: give its left,top,right,bottom")
        if min(right, width) <= max(left, 0) or min(bottom, height) <= max(top, 0):
            raise InputError(f"the box {left},{top},{right},{bottom} holds none of the {width}x{height} picture")
        pad = round(margin * math.sqrt(self.area_px))
        return Box(max(left - pad, 0), max(top - pad, 0), min(right + pad, width), min(bottom + pad, height))


class Separation(NamedTuple):
    mask: np.ndarray | None
    """Of the image's size, or None if nothing stands out."""
    odds: float
    """Log-odds that the rest is surroundings, and not more of an object that fills the picture."""


def separate(image: np.ndarray) -> Separation:
    """The object in a uint8 BGR image: the one that takes up the middle or, failing that, a small one anywhere."""
    found = outline(image)
    odds = _odds(image, found)
    if odds < _FAIRLY_SURE:
        small = outline(image, is_small=True)
        small_odds = _odds(image, small) - _SMALL_HANDICAP
        if small_odds > odds and small.mask.mean() < _SMALL_SHARE:
            found, odds = small, small_odds
    if found.mask.mean() < _LEAST_SHARE:
        return Separation(None, odds)
    mask = _enlarged(found, image)
    box = Box.around(mask)
    if box.area_px < _CLOSER_LOOK_SHARE * mask.size:
        closer = _mask_in(image, box.within(image, _CLOSER_LOOK_MARGIN))[0]
        mask = closer if closer.any() else mask
    return Separation(mask, odds)


def separate_in(image: np.ndarray, box: Box) -> np.ndarray | None:
    """The mask of the object that a box was drawn around, or None if it cannot be told from what lies outside."""
    box = box.within(image)
    window = box.within(image, _BOX_MARGIN)
    mask, found = _mask_in(image, window)
    mask = box.clipped(mask)
    fills_box = Box.around(mask).area_px > _TIGHT_SHARE * box.area_px and found.colour_overlap < _MOST_OVERLAP_IN_BOX
    return mask if fills_box or (mask.any() and _odds(image[window.slices], found) > 0) else None


def separate_filmed(frame: np.ndarray, hint: Box | None = None) -> np.ndarray | None:
    """The mask of the object at a hinted place, or else in the middle, of a camera's frame; None if there is none.

    A frame is never a scan, but it may show a whole room, so ever wider windows around the place are tried.
    """
    height, width = frame.shape[:2]
    x, y, half = width // 2, height // 2, min(width, height) // 5
    hint = (hint or Box(x - half, y - half, x + half + 1, y + half + 1)).within(frame)
    windows = dict.fromkeys([hint.within(frame, margin) for margin in _WINDOW_MARGINS])
    middle = (hint.top + hint.bottom) // 2, (hint.left + hint.right) // 2
    best, best_odds = None, -math.inf
    for rank, window in enumerate(windows):
        found, odds = separate(frame[window.slices])
        if found is None or odds < 0:
            continue
        mask = np.zeros((height, width), bool)
        mask[window.slices] = found
        odds += _WIDER_BONUS * rank  # a label stands out from its box as the box does from the room
        if odds > best_odds and convex_hull(mask.view(np.uint8))[middle]:
            best, best_odds = mask, odds
    return best


def _mask_in(image: np.ndarray, box: Box) -> tuple[np.ndarray, Outline]:
    found, mask = outline(image[box.slices]), np.zeros(image.shape[:2], bool)
    mask[box.slices] = _enlarged(found, image[box.slices])
    return mask, found


def _enlarged(found: Outline, image: np.ndarray) -> np.ndarray:
    return cv2.resize(cv2.GaussianBlur(found.mask * 255, (3, 3), 0), image.shape[1::-1]) > 140


def _odds(image: np.ndarray, found: Outline) -> float:
    if found.mask.mean() < _LEAST_SHARE:
        return -_SURE
    return float(np.clip(cues(image, found) @ CUE_WEIGHTS, -_SURE, _SURE))


def cues(image: np.ndarray, found: Outline) -> np.ndarray:
    """What tells an object on a table from a figure on a cover, which has print around it, level with the picture."""
    levels = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    grey, finer = (resized_to_area(levels, side_px).astype(np.float32) for side_px in (_CUE_SIZE_PX, _TEXT_SIZE_PX))
    mask, hull = found.mask, convex_hull(found.mask)
    beyond = cv2.resize(cv2.dilate(hull, _SQUARE, iterations=2), grey.shape[::-1]) == 0
    beyond = (
        beyond if beyond.mean() > 0.003 else cv2.resize(cv2.erode(mask, _SQUARE, borderValue=0), grey.shape[::-1]) == 0
    )
    usual, marked = np.percentile(np.abs(cv2.Laplacian(grey, -1))[beyond], [40, 97])
    outer = cv2.resize(cv2.erode(mask, _SQUARE, iterations=2), grey.shape[::-1]) == 0
    around = cv2.resize(cv2.dilate(mask, _SQUARE), finer.shape[::-1]) == 0
    return np.array(
        [
            _print_on_plain(finer, around) if around.any() else 0,
            math.log((marked + 2) / (usual + 2)),
            found.colour_overlap,
            _levelness(np.abs(cv2.Sobel(grey, -1, 0, 1)) * outer),
            _levelness((np.abs(cv2.Sobel(grey, -1, 1, 0)) * outer).T),
            mask.sum() / hull.sum(),
            np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean(),
            1,
        ]
    )


def _print_on_plain(grey: np.ndarray, region: np.ndarray) -> float:
    """Lines of text count for as much as their ground is smooth: a shelf or a keyboard has rows of strokes too."""
    length = max(_text_length(grey, region), _text_length(grey.T, region.T))
    return min(length, 1.5) * float(np.mean(np.abs(cv2.Laplacian(grey, -1))[region] <= 2))


def _text_length(grey: np.ndarray, region: np.ndarray) -> float:
    """The total length, in pictures' sides, of level lines of print in a region: long, solid rows of close strokes."""
    edges = np.abs(cv2.Sobel(grey, -1, 1, 0, ksize=1))
    strokes = (region & (edges > max(24, 0.35 * np.percentile(edges[region], 99)))).astype(np.uint8)
    joined = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, 9), np.uint8))
    lines = cv2.morphologyEx(joined, cv2.MORPH_OPEN, np.ones((2, 9), np.uint8))
    widths, heights, areas = cv2.connectedComponentsWithStats(lines)[2][1:, 2:].T
    is_text = (widths > np.maximum(3.5 * heights, 24)) & (heights > 2) & (heights < 28)
    return widths[is_text & (areas > 0.55 * widths * heights)].sum() / _TEXT_SIZE_PX


def _levelness(edges: np.ndarray) -> float:
    """How much more sharply the edges line up in rows than along lines a few degrees off."""
    height, width = edges[3:-3].shape

    def sharpness(slope: float) -> float:
        shear = np.array([[1, 0, 0], [slope, 1, width * (0.05 - slope / 2)]])
        rows = cv2.warpAffine(edges[3:-3], shear, (width, height + width // 10), flags=cv2.INTER_NEAREST).mean(axis=1)
        return float(np.mean((rows[2:] - rows[:-2]) ** 2)) + 0.3

    return math.log(2 * sharpness(0) / (sharpness(-0.08) + sharpness(0.08)))
