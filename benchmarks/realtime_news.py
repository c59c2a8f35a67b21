"""How soon a fixed camera, which has long since searched its view, confirms what is new in it. Without ROS."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from active_vision.gaze.camera import Camera, Viewpoint
from active_vision.pipeline.evaluation import Suite
from active_vision.recognition.model import Model
from active_vision.sim.loop import FRAME_HZ, PlainLoop
from active_vision.sim.sprites import paste
from benchmarks.fit_scenes import cut_out, turntable_pictures
from benchmarks.realtime_nodes import noisy
from benchmarks.runner import Table

_TRIALS = 30
_SETTLED_S, _PATIENCE_S, _FADE_S = 2.0, 3.0, 2.0
_VIEWPOINT = Viewpoint(Camera.from_field_of_view())

Trial = tuple[Callable[[float], np.ndarray], list[str]]
"""The picture at each time since the change, and the names that it brings."""


def news_table(suites: Path, model: Model) -> Table:
    scenes = [
        (image, [each["name"] for each in answer])
        for _, image, answer in islice(Suite(suites / "clutter").queries(), _TRIALS + 1)
    ]
    pictures = turntable_pictures(suites)

    def placed(length_px: int, fade_s: float = 1e-9) -> Iterator[Trial]:
        for seed, (scene, present) in enumerate(scenes[:_TRIALS]):
            random, after = np.random.default_rng(seed), scene.copy()
            name = str(random.choice(sorted(set(model.names) - set(present))))
            picture = cut_out(pictures[name][random.integers(len(pictures[name]))])
            size_px = np.array(picture.shape[1::-1]) * length_px / max(picture.shape[:2])
            corner_px = random.uniform(0, scene.shape[1::-1] - size_px)
            paste(after, picture, corner_px + size_px * np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), np.zeros(2))
            yield _change(scene, after, fade_s), [name]

    def cuts() -> Iterator[Trial]:
        for (before, gone), (after, present) in pairwise(scenes):
            yield _change(before, after, 1e-9), sorted(set(present) - set(gone))

    kinds = {
        "an object of 120 px is put down": placed(120),
        "one of 60 px": placed(60),
        "one of 36 px": placed(36),
        f"one of 60 px fades in over {_FADE_S:.0f} s": placed(60, _FADE_S),
        "the whole scene changes": cuts(),
    }
    table: Table = [["what happens", f"confirmed within {_PATIENCE_S:.0f} s", "median s", "90th percentile s"]]
    for kind, trials in kinds.items():
        times_s = [time_s for seed, trial in enumerate(trials) for time_s in _times_s(model, trial, seed)]
        found_s = [time_s for time_s in times_s if time_s < math.inf]
        table.append(
            [kind, f"{len(found_s)} of {len(times_s)}", *(f"{each:.2f}" for each in np.percentile(found_s, (50, 90)))]
        )
    return table


def _change(before: np.ndarray, after: np.ndarray, fade_s: float) -> Callable[[float], np.ndarray]:
    def picture(time_s: float) -> np.ndarray:
        share = min(max(time_s / fade_s, 0.0), 1.0)
        return cv2.addWeighted(before, 1 - share, after, share, 0)

    return picture


def _times_s(model: Model, trial: Trial, seed: int) -> list[float]:
    """From the last frame before the change, which comes at another phase of the system's rounds for each seed."""
    (picture, names), loop = trial, PlainLoop(model, None)
    times_s, settled = dict.fromkeys(names, math.inf), round(_SETTLED_S * FRAME_HZ) + seed
    for number in range(settled + round(_PATIENCE_S * FRAME_HZ)):
        since_s = (number - settled) / FRAME_HZ
        decision = loop.step(noisy(picture(since_s), number), _VIEWPOINT, number / FRAME_HZ).decision
        for name in times_s.keys() & {each.name for each in decision.objects}:
            times_s[name] = min(times_s[name], since_s)
        if max(times_s.values(), default=0) < math.inf:
            break
    return list(times_s.values())
