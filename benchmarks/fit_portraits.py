"""Generated pictures of single objects, on which `identify`'s weights are fitted. None is a suite's query."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from active_vision.library.images import image_files, read_image
from benchmarks.fit_scenes import Pictures, random_camera, taught_pictures, worn
from benchmarks.scenes import Placement, paste, photograph

_LIBRARIES = (
    *(("clutter", count) for count in (70, 12, 3, 1)),
    *(("covers", count) for count in (70, 2)),
    ("grey", 17),
    ("cartons", 20),
)
_UNTAUGHT_SHARE = 0.17


class Portraits(NamedTuple):
    """A library's BGRA pictures, and images that each show one object: a taught one's name, or None."""

    taught: Pictures
    images: list[tuple[np.ndarray, str | None]]


def fitting_portraits(suites: Path, images_per_library: int, seed: int = 0) -> Iterator[Portraits]:
    """Solid objects are taught from every other view and mostly shown from the rest; flat ones are worn."""
    random = np.random.default_rng(seed)
    backgrounds = [read_image(path) for path in image_files(suites / "gaze" / "images")]
    for suite, taught_count in _LIBRARIES:
        pictures = taught_pictures(suites / suite)
        names = random.permutation(list(pictures)).tolist()
        is_taught = np.arange(len(names)) < taught_count
        shares = np.where(is_taught, (1 - _UNTAUGHT_SHARE) / taught_count, _UNTAUGHT_SHARE / np.sum(~is_taught))
        taught = {name: pictures[name][::2] for name in names[:taught_count]}
        images = []
        for name in random.choice(names, images_per_library, p=shares).tolist():
            views = pictures[name]
            picture = worn(views[random.integers(len(views))], 0.1 if len(views) > 1 else 0.6, random)
            image = _portrait(picture, backgrounds[random.integers(len(backgrounds))], random)
            if suite == "grey" or random.random() < 0.15:
                image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
            images.append((image, name if name in taught else None))
        yield Portraits(taught, images)


def _portrait(picture: np.ndarray, background: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The whole object or a glimpse of it, on a plain or a busy background."""
    width_px = min(max(picture.shape[:2]), 200) * 2 ** random.uniform(-0.5, 0.5)
    side_px = round(width_px * (random.uniform(0.35, 0.6) if random.random() < 0.3 else random.uniform(1, 1.4)))
    frame = cv2.resize(background, (side_px, side_px), interpolation=cv2.INTER_AREA).astype(np.float32)
    if random.random() < 0.7:
        frame[:] = random.choice([15, 25, 120, 230])
    x_px, y_px = side_px / 2 + random.normal(0, 0.08 * width_px, 2)
    paste(frame, picture, Placement((x_px, y_px), width_px, *random.uniform(0, [360, 25, 180])))
    return photograph(frame, random_camera(0.2, random), random)
