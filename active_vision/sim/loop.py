"""The nodes' three steps in one plain loop, without ROS and in simulated time."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from active_vision.gaze.camera import Viewpoint
from active_vision.gaze.head import Head
from active_vision.gaze.messages import COARSE, Decision, Request
from active_vision.pipeline.fixation_step import FixationStep
from active_vision.pipeline.observation import SKIPPED, Looker, Observation, is_skipped, observe
from active_vision.recognition.model import Model
from active_vision.sim.virtual_head import VirtualHead

FRAME_HZ = 30.0


class Moment(NamedTuple):
    """One frame, and what came of it."""

    frame: np.ndarray
    observation: Observation
    decision: Decision


class PlainLoop:
    """Feature, recognizer and fixation steps. A request takes effect `late_frames` after the next frame."""

    def __init__(self, model: Model, head: Head | None, late_frames: int = 0) -> None:
        self.model, self.fixation, self._looker = model, FixationStep(model.names, head), Looker()
        self._requests = deque([Request()] * (late_frames + 1), maxlen=late_frames + 1)

    def set_target(self, name: str) -> None:
        """Name the target, with effect from the very next frame."""
        self.fixation.set_target(name)
        self._requests.extend(
            [Request(target=name, effort=COARSE, attend=False) if name else Request()] * len(self._requests)
        )

    def step(self, frame: np.ndarray, viewpoint: Viewpoint, stamp_s: float, latency_s: float = 0.0) -> Moment:
        """Process one frame, as if the answer came `latency_s` after its stamp."""
        request = self._requests[0]
        sight = SKIPPED if is_skipped(viewpoint, request) else self._looker.look(frame, viewpoint, stamp_s, request)
        observation = observe(self.model, sight, viewpoint, stamp_s)
        decision = self.fixation.step(observation, stamp_s + latency_s)
        self._requests.append(decision.request)
        return Moment(frame, observation, decision)

    def run(
        self,
        head: VirtualHead,
        until_s: float,
        from_s: float = 0.0,
        frame_hz: float = FRAME_HZ,
        latency_s: float = 0.0,
        film: bool = False,
    ) -> Iterator[Moment]:
        """Drive a virtual head, frame by frame. Frames that the steps skip are left empty, unless `film` is set."""
        for number in range(round(from_s * frame_hz), round(until_s * frame_hz)):
            stamp_s = number / frame_hz
            viewpoint = head.viewpoint(stamp_s)
            is_needed = film or not is_skipped(viewpoint, self._requests[0])
            frame = head.render(viewpoint, stamp_s) if is_needed else np.empty((0, 0, 3), np.uint8)
            moment = self.step(frame, viewpoint, stamp_s, latency_s)
            if moment.decision.command is not None:
                head.command(moment.decision.command, stamp_s + latency_s)
            yield moment
