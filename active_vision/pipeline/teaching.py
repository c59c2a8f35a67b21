"""Add lessons to a saved library, and say what may keep their objects from being recognized."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from active_vision.library.compiler import Compilation, Progress
from active_vision.library.images import shrunk
from active_vision.library.lessons import WHOLE, Shot
from active_vision.library.library import Library
from active_vision.pipeline.find import scrutinize
from active_vision.recognition.model import Model
from active_vision.retina.pyramid import Eye

_SMALL_PX = 48
_JUDGED_PX = 128
_MARK_LEVELS = 6
_LEAST_MARKED_SHARE = 0.03
_RIVALS = 2
_VIEWS_TRIED = 3
_CONFUSED_SCORE = 8.0


class Advice(NamedTuple):
    kind: str
    """"whole", "small", "plain" or "confusable"."""
    message: str


class Outcome(NamedTuple):
    """What came of one object's lesson."""

    name: str
    shots: Sequence[Shot]
    new_view_count: int
    advice: list[Advice]


def teach_lessons(
    library: Library, folder: Path, lessons: Mapping[str, Sequence[Shot]], progress: Progress = iter
) -> list[Outcome]:
    """Teach each object its shots, save the library, and judge the objects as they then are."""
    added = {name: library.add_views(name, [shot.view for shot in shots]) for name, shots in lessons.items()}
    library.compile(progress)
    library.save(folder)
    kept = set(library.names)  # another writer may have forgotten one meanwhile
    return [
        Outcome(name, lessons[name], added[name], [*_kept_whole(lessons[name]), *advise(library, name)])
        for name in progress([name for name in lessons if name in kept])
    ]


def _kept_whole(shots: Sequence[Shot]) -> Iterator[Advice]:
    if sources := [shot.source for shot in shots if shot.origin == WHOLE]:
        which = sources[0] + (f" and {len(sources) - 1} more" if sources[1:] else "")
        yield Advice(
            "whole",
            f"the object seems to fill {which}, so all of it was taught. "
            "If it shows a table too, forget that view and use --box; if not, --whole spares you this warning.",
        )


def advise(library: Library, name: str) -> Iterator[Advice]:
    """What is wrong with a taught object, and what to do about it."""
    views = library.views(name)
    pictures = [view.decoded() for view in views[:: -math.ceil(len(views) / 8)]]
    size_px = max(math.sqrt(np.count_nonzero(picture[..., 3])) for picture in pictures)
    if size_px < _SMALL_PX:
        yield Advice("small", f"it is too small, about {size_px:.0f} px across. Teach it from closer: 150 px is ample.")
    pictures = [shrunk(picture, 2 * _JUDGED_PX) for picture in pictures]
    if max(map(marked_share, pictures)) < _LEAST_MARKED_SHARE:
        yield Advice(
            "plain",
            "it is too plain, so it may be missed, or seen in things of its colour and shape. "
            "Teach a side with print or a pattern, in good light and focus, or put a sticker on it.",
        )
    rival, score = likeliest_rival(library.compile(), name, pictures[:: math.ceil(len(pictures) / _VIEWS_TRIED)])
    if score > _CONFUSED_SCORE:
        yield Advice(
            "confusable",
            f"it is confusable with {rival!r}. Teach the sides on which they differ or, if they are the same thing, "
            "teach them under one name.",
        )


def marked_share(picture: np.ndarray) -> float:
    """The share of a BGRA view, away from its outline, that has marks on it rather than smooth shading."""
    picture = shrunk(picture, _JUDGED_PX)
    inner = cv2.erode(picture[..., 3], np.ones((9, 9), np.uint8), borderValue=0) > 127
    colours = picture[..., :3].astype(np.float32)
    marks = cv2.absdiff(cv2.GaussianBlur(colours, (0, 0), 0.8), cv2.GaussianBlur(colours, (0, 0), 1.6)).max(axis=2)
    return float(np.mean(marks[inner] > _MARK_LEVELS)) if inner.any() else 1.0


def likeliest_rival(compilation: Compilation, name: str, pictures: Sequence[np.ndarray]) -> tuple[str, float]:
    """The object that these BGRA views would be taken for if their own were not taught, and its log-odds."""
    own, model = compilation.objects[name], compilation.model
    rows = np.argsort(-model.likelihoods(False).log_ratios(own.cells, own.shares))[: _RIVALS + 1]
    rivals = [model.names[row] for row in rows if model.names[row] != name][:_RIVALS]
    if not rivals:
        return "", -math.inf
    without = Model({each: compilation.objects[each] for each in rivals}, compilation.statistics)
    found = [(each.name, each.score) for picture in pictures for each in scrutinize(without, Eye(_staged(picture)))]
    return max(found, key=lambda entry: entry[1], default=("", -math.inf))


def _staged(picture: np.ndarray) -> np.ndarray:
    """A BGRA view on a grey ground."""
    ground = np.where(picture[..., 3:] > 127, picture[..., :3], np.uint8(128))
    return cv2.copyMakeBorder(ground, *[16] * 4, cv2.BORDER_CONSTANT, value=(128, 128, 128))
