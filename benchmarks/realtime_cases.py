"""One arrangement of the running system: its processes, and what they do over a stretch of frames."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, Popen
from typing import Any, NamedTuple

import numpy as np

from active_vision.gaze.messages import TRACKING
from active_vision.library.files import digest
from active_vision.pipeline.evaluation import Suite
from active_vision.ros.children import child, node_process, ros_arguments
from benchmarks.realtime_nodes import SCENES
from benchmarks.realtime_probe import NAMESPACE, Probe, cpu_s, memory_mb, probing
from benchmarks.recognition import Product, taught
from benchmarks.runner import output_path
from benchmarks.scaling import varied_views

_ROLES = ("feature", "recognizer", "fixation")
_SETTLING_S, _DRAINING_S = 1.0, 0.5
_MEASURED_S = SCENES


class Case(NamedTuple):
    """The defaults are the headline case."""

    size_px: tuple[int, int] = (640, 480)
    objects: int = 80
    tracking: bool = False
    one_process: bool = False
    """The three vision nodes share a process. The camera always has its own."""
    head: bool = False
    """camera_node's virtual head in a room, in place of a fixed camera on the clutter scenes."""
    peer: bool = False
    swaying: bool = False
    """The picture never rests, as it also does not while tracking."""


class Figures(NamedTuple):
    posterior_ms: np.ndarray
    fixation_ms: np.ndarray
    processed_percent: float
    cpu_ms: float
    """For each frame that was answered."""
    resident_mb: float
    tracking_percent: float


class System:
    """A case's camera, which is running, and its vision processes once they are started."""

    def __init__(self, suites: Path, case: Case, probe: Probe, cleanup: ExitStack) -> None:
        self._suites, self._case, self.probe, self._cleanup = suites, case, probe, cleanup
        self._helper = [sys.executable, "-m", "benchmarks.realtime_nodes", str(suites / "clutter")]
        self._parameters: dict[str, Any] = {"library": kept_library(suites, case.objects), "explore": True}
        self.vision: list[Popen[Any]] = []
        if case.head:
            room, objects = next(iter(Suite(suites / "rooms").truth.items()))
            self._parameters |= {"source": "virtual", "head": "virtual", "panorama": suites / "rooms" / room}
            self._parameters |= {"width_px": case.size_px[0], "height_px": case.size_px[1]}
            self._start_nodes("camera")
        else:
            scene = next(iter(Suite(suites / "clutter").truth.values()))
            objects = sorted(scene, key=lambda each: each["box"][0] - each["box"][2])
            self._start(child([*self._helper, "camera", *map(str, case.size_px), str(case.tracking or case.swaying)]))
            probe.until(lambda: probe.delays_ms["camera_info"])
        self._parameters["target"] = objects[0]["name"] if case.tracking else ""

    def start_vision(self) -> None:
        """Returns at the first posterior."""
        if self._case.peer:
            self.vision = [self._start(child([*self._helper, "peer"]))]
        else:
            groups = [_ROLES] if self._case.one_process else [(role,) for role in _ROLES]
            self.vision = [self._start_nodes(*roles) for roles in groups]
        self.probe.until(lambda: self.probe.delays_ms["posterior"])

    def measure(self) -> Figures:
        """Over one round of the scenes. A frame counts as sent if its `camera_info` was heard."""
        probe, heard = self.probe, self.probe.delays_ms
        answers = heard["posterior" if self._case.peer else "fixation"]
        probe.until(lambda: answers and (probe.state == TRACKING or self._case.peer or not self._case.tracking))
        probe.wait(_SETTLING_S)
        first, before_s, states = len(heard["camera_info"]), sum(map(cpu_s, self.vision)), []
        for _ in range(round(10 * _MEASURED_S)):
            probe.wait(0.1)
            states.append(probe.state)
        sent, spent_s = list(heard["camera_info"])[first:], sum(map(cpu_s, self.vision)) - before_s
        probe.wait(_DRAINING_S)
        answered = sum(stamp in answers for stamp in sent)
        posterior_ms, fixation_ms = (
            np.array([heard[topic][stamp] for stamp in sent if stamp in heard[topic]])
            for topic in ("posterior", "fixation")
        )
        return Figures(
            posterior_ms,
            fixation_ms,
            100 * answered / len(sent),
            1000 * spent_s / answered,
            sum(map(memory_mb, self.vision)),
            100 * states.count(TRACKING) / len(states),
        )

    def _start_nodes(self, *roles: str) -> Popen[Any]:
        arguments = [*ros_arguments(NAMESPACE, self._parameters), "--log-level", "error"]
        return self._start(node_process(*roles, *arguments, stdout=DEVNULL))

    def _start(self, process: Any) -> Popen[Any]:
        self.probe.processes.append(self._cleanup.enter_context(process))
        return self.probe.processes[-1]


@contextmanager
def running(suites: Path, case: Case) -> Iterator[System]:
    with probing() as probe, ExitStack() as cleanup:
        yield System(suites, case, probe, cleanup)


@cache
def figures_of(suites: Path, case: Case) -> Figures:
    with running(suites, case) as system:
        system.start_vision()
        return system.measure()


def kept_library(suites: Path, objects: int) -> Path:
    """A library of the clutter suite's objects, and variants if it has too few. It is kept for later runs."""
    folder = output_path(f"library-{objects}-{digest(bytes(suites.resolve()))}").resolve()
    if not folder.exists():
        taught(Product, varied_views(Suite(suites / "clutter"), objects)).library.save(folder)
    return folder
