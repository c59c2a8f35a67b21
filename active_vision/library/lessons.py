"""Turn people's pictures, which have surroundings in them, into views of one object."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from active_vision.errors import InputError
from active_vision.library.images import read_mask, read_view, shrunk
from active_vision.library.separation import Box, separate, separate_in
from active_vision.library.views import View

GIVEN, SEPARATED, BOX, WHOLE = "given", "separated", "box", "whole"
_ENOUGH_PX, _BOXED_PX = 1200, 1280
_SCENE_PX, _SCENE_MARGIN = 256, 0.35
_WEIGHT_OF_OTHERS = 0.75


class Scene(NamedTuple):
    """A thumbnail of a view with its near surroundings, for its preview."""

    thumbnail: View
    place: tuple[float, ...]
    """The view's left, top, right and bottom, as shares of the thumbnail."""


class Shot(NamedTuple):
    """A view, and where it came from."""

    source: str
    origin: str
    """Of its mask: GIVEN with the picture, SEPARATED from the surroundings, the user's BOX, or the WHOLE picture."""
    view: View
    scene: Scene | None = None
    odds: float = 0.0
    whole: View | None = None
    """What to teach instead if the `odds` that the object has surroundings turn out to be against it."""


def masked_shot(source: str, origin: str, image: np.ndarray, mask: np.ndarray) -> Shot:
    view, box = View.of(image, mask), Box.around(mask)
    around = box.within(image, _SCENE_MARGIN)
    scene = image[around.slices]
    place = tuple((np.subtract(box, around[:2] * 2) / (scene.shape[1::-1] * 2)).tolist())
    is_strip = max(scene.shape[:2]) > 16 * min(scene.shape[:2])
    return Shot(source, origin, view, None if is_strip else Scene(View.of(shrunk(scene, _SCENE_PX)), place))


def closed_in(image: np.ndarray, box: Box, longest_side_px: int) -> tuple[np.ndarray, Box]:
    """A box's near surroundings, reduced if need be to fit a square, and the box within them."""
    box = box.within(image)
    around = box.within(image, _SCENE_MARGIN)
    near = shrunk(image[around.slices], longest_side_px)
    zoom = max(near.shape[:2]) / max(image[around.slices].shape[:2])
    return near, Box(*np.rint(zoom * np.subtract(box, around[:2] * 2)).astype(int).tolist())


def boxed_shot(source: str, image: np.ndarray, box: Box) -> Shot:
    """The object inside a box, separated from the box's corners if it can be."""
    image, box = closed_in(image, box, _BOXED_PX)
    mask = separate_in(image, box)
    if mask is not None and not View.is_too_small(mask):
        return masked_shot(source, SEPARATED, image, mask)
    return masked_shot(source, BOX, image, box.clipped(np.ones(image.shape[:2], bool)))


def unmarked_shot(source: str, image: np.ndarray) -> Shot:
    """The object in a picture with no mask or box. Pass an object's shots through `settled`."""
    whole = View.of(image)
    mask, odds = separate(image)
    if mask is None or View.is_too_small(mask):
        return Shot(source, WHOLE, whole)
    return masked_shot(source, SEPARATED, image, mask)._replace(odds=odds, whole=whole)


def settled(shots: Sequence[Shot]) -> list[Shot]:
    """Decide which pictures the object fills. One object's pictures are mostly of one kind, so each has a say."""
    odds = [shot.odds for shot in shots if shot.whole is not None]

    def decided(shot: Shot) -> Shot:
        others = (sum(odds) - shot.odds) / max(len(odds) - 1, 1)
        if shot.whole is not None and shot.odds + _WEIGHT_OF_OTHERS * others < 0:
            return Shot(shot.source, WHOLE, shot.whole)
        return shot._replace(whole=None)

    return [decided(shot) for shot in shots]


def file_shot(path: Path, mask_path: Path | None = None, box: Box | None = None, whole: bool = False) -> Shot:
    """The object in a picture file. A mask file overrides the picture's transparency, and a box narrows either."""
    image, mask = read_view(path, None if mask_path or box else _ENOUGH_PX)
    try:
        if mask_path:
            mask = _mask_for(image, mask_path)
        if mask is None and box:
            return boxed_shot(str(path), image, box)
        if mask is None:
            return Shot(str(path), GIVEN, View.of(image)) if whole else unmarked_shot(str(path), image)
        mask = box.clipped(mask) if box else mask
        if not mask.any():
            raise InputError("its mask is empty, or all of it is transparent")
        return masked_shot(str(path), GIVEN, image, mask) if mask_path else Shot(str(path), GIVEN, View.of(image, mask))
    except InputError as error:
        raise InputError(f"cannot teach from {path}: {error}") from error


def _mask_for(image: np.ndarray, path: Path) -> np.ndarray:
    mask = read_mask(path)
    if mask.shape != image.shape[:2]:
        sizes = [f"{each.shape[1]}x{each.shape[0]}" for each in (image, mask)]
        raise InputError(f"it is {sizes[0]} when upright, but its mask {path} is {sizes[1]}")
    rim = cv2.copyMakeBorder(np.zeros(mask.shape, np.uint8)[2:, 2:], 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1)
    if min(mask.shape) > 2 and mask[rim > 0].mean() > 0.9 and mask.mean() < 0.98:
        raise InputError(f"its mask {path} is white on the surroundings; it must be white on the object")
    return mask
