"""Choose distinct, sharp views from a video or a live camera."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from active_vision.errors import InputError
from active_vision.library.images import shrunk
from active_vision.library.lessons import GIVEN, SEPARATED, Shot, boxed_shot, closed_in, masked_shot
from active_vision.library.separation import Box, separate_filmed
from active_vision.library.views import View

MOST_CHOSEN = 16
LONGEST_VIDEO_S = 600
FRAMES_PER_S = 10
_MOST_CANDIDATES = 48
_KEPT_PX, _MEASURED_PX, _THUMBNAIL_PX, _APPEARANCE_PX = 960, 480, 64, 32
_SHIFT_PX = 3
_NOISE_LEVELS, _CHANGE_LEVELS = 8, 24
_LEAST_SHARPNESS = 0.7
_LEAST_DIFFERENCE_LEVELS = 7.5


class _Candidate(NamedTuple):
    source: str
    frame: np.ndarray
    box: Box | None
    thumbnail: np.ndarray
    sharpness: float


class Footage:
    """Takes any number of frames of an object being turned, in bounded memory, and gives its views."""

    def __init__(self, source: str, box: Box | None = None, whole: bool = False) -> None:
        self._source, self._box, self._whole = source, box, whole
        self._candidates: list[_Candidate] = []
        self._gaps: list[float] = []

    def add(self, frame: np.ndarray, seconds: float) -> None:
        """Consider a uint8 BGR or grey frame."""
        kept, box = closed_in(frame, self._box, _KEPT_PX) if self._box else (shrunk(frame, _KEPT_PX), None)
        kept = cv2.cvtColor(kept, cv2.COLOR_GRAY2BGR) if kept.ndim == 2 else kept.copy()
        small = shrunk(kept, _MEASURED_PX)
        thumbnail = cv2.resize(small, (_THUMBNAIL_PX, _THUMBNAIL_PX), interpolation=cv2.INTER_AREA)
        self._gaps.append(cv2.norm(thumbnail, self._candidates[-1].thumbnail) if self._candidates else np.inf)
        self._candidates.append(
            _Candidate(f"{self._source} at {seconds:.1f} s", kept, box, thumbnail, _sharpness(small))
        )
        if self._candidates[1:] and cv2.norm(thumbnail, self._candidates[-2].thumbnail, cv2.NORM_INF) < _NOISE_LEVELS:
            self._drop_one(len(self._candidates) - 1)
        elif len(self._candidates) > _MOST_CANDIDATES:
            self._drop_one(int(np.argmin(self._gaps)))

    def shots(self) -> list[Shot]:
        """The views worth teaching, in the order in which they were seen."""
        if not self._candidates:
            raise InputError(f"no frames came from {self._source}")
        changed = self._changed_part()
        shots = [shot for candidate in self._candidates if (shot := self._shot(candidate, changed))]
        # A few chance outlines among many failures are not the object.
        if len(shots) < len(self._candidates) / 5:
            raise InputError(
                f"cannot tell the object in {self._source} from its surroundings: "
                "show it in the middle against something plainer, or give a --box"
            )
        return _distinct_and_sharp(shots)

    def _drop_one(self, later: int) -> None:
        """Of a candidate and the one before it, the less sharp."""
        candidates, gaps = self._candidates, self._gaps
        dropped = later - (candidates[later - 1].sharpness < candidates[later].sharpness)
        del candidates[dropped], gaps[dropped]
        if dropped < len(gaps):
            gaps[dropped] = (
                cv2.norm(candidates[dropped].thumbnail, candidates[dropped - 1].thumbnail) if dropped else np.inf
            )

    def _changed_part(self) -> np.ndarray | None:
        """Where the picture changed, as a thumbnail's mask, if the camera stood still and something else did not."""
        thumbnails = np.array([candidate.thumbnail for candidate in self._candidates], np.float32)
        thumbnails *= thumbnails.mean() / (thumbnails.mean(axis=(1, 2, 3), keepdims=True) + 1)  # auto-exposure
        low, high = np.percentile(thumbnails, [10, 90], axis=0)
        changed = ((high - low).max(axis=2) > _CHANGE_LEVELS).astype(np.uint8)
        changed = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        return changed if changed.any() and Box.around(changed).area_px < 0.4 * changed.size else None

    def _shot(self, candidate: _Candidate, changed: np.ndarray | None) -> Shot | None:
        source, frame, box = candidate[:3]
        if box:
            return boxed_shot(source, frame, box)
        if self._whole:
            return Shot(source, GIVEN, View.of(frame))
        moving = None if changed is None else Box.around(cv2.resize(changed, frame.shape[1::-1]))
        mask = separate_filmed(frame, moving)
        return None if mask is None or View.is_too_small(mask) else masked_shot(source, SEPARATED, frame, mask)


def _sharpness(image: np.ndarray, mask: np.ndarray | None = None) -> float:
    """Fine detail against coarse, in the direction that has less: motion blurs only one."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    fine, coarse = cv2.GaussianBlur(grey, (0, 0), 0.7), cv2.GaussianBlur(grey, (0, 0), 2.5)

    def slope(blurred: np.ndarray, across: int) -> float:
        return cv2.norm(cv2.Sobel(blurred, -1, across, 1 - across), cv2.NORM_L2SQR, mask) + 1

    return min(slope(fine, across) / slope(coarse, across) for across in (0, 1))


def _distinct_and_sharp(shots: list[Shot]) -> list[Shot]:
    pictures = [shrunk(shot.view.decoded(), _MEASURED_PX) for shot in shots]
    inner = np.ones((7, 7), np.uint8)
    sharpness = np.array([_sharpness(each[..., :3], cv2.erode(each[..., 3], inner)) for each in pictures])
    looks = [_appearance(each) for each in pictures]
    differences = np.array([[_difference(one, other) for other in looks] for one in looks])
    usable = [
        row for row in np.argsort(-sharpness) if sharpness[row] >= _LEAST_SHARPNESS * np.percentile(sharpness, 75)
    ]
    chosen: list[int] = []
    for row in usable:
        if (differences[row, chosen] > _LEAST_DIFFERENCE_LEVELS).all():
            chosen.append(row)
    np.fill_diagonal(differences, np.inf)
    while len(chosen) > MOST_CHOSEN:  # of the closest two, the less sharp comes later
        del chosen[max(divmod(int(differences[np.ix_(chosen, chosen)].argmin()), len(chosen)))]
    return [shots[row] for row in sorted(chosen)]


def _appearance(picture: np.ndarray) -> np.ndarray:
    """A BGRA view as a small blurred square, with its mean colour in place of its surroundings."""
    small = cv2.resize(picture, (_APPEARANCE_PX, _APPEARANCE_PX), interpolation=cv2.INTER_AREA).astype(np.float32)
    cover = small[..., 3:] / 255
    mean = (small[..., :3] * cover).sum(axis=(0, 1)) / (cover.sum() + 1e-6)
    return cv2.GaussianBlur(small[..., :3] * cover + mean * (1 - cover), (0, 0), 1.5)


def _difference(one: np.ndarray, other: np.ndarray) -> float:
    """In grey levels, at the best small shift: two outlines of one side never quite agree."""
    middle = other[_SHIFT_PX:-_SHIFT_PX, _SHIFT_PX:-_SHIFT_PX]
    return math.sqrt(max(cv2.matchTemplate(one, middle, cv2.TM_SQDIFF).min(), 0) / middle.size)
