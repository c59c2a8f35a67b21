"""Measure the running system from outside, over real topics: python -m benchmarks.realtime SUITES [PART]..."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import Any

import cv2
import numpy as np

import active_vision as av
from active_vision.gaze.messages import TRACKING
from active_vision.pipeline.evaluation import Suite
from active_vision.pipeline.feature_step import take_look
from active_vision.pipeline.recognizer_step import examine
from benchmarks.realtime_cases import Case, Figures, figures_of, kept_library, running
from benchmarks.realtime_news import news_table
from benchmarks.realtime_nodes import scene_strips
from benchmarks.runner import Table, benchmark_command, timed

_COLUMNS = ["`posterior`, ms", "`fixation`, ms", "processed, %", "CPU per frame, ms", "resident MB"]
_SIZES_PX = ((320, 240), (640, 480), (1280, 720), (1920, 1080))
_THROTTLE_PERIOD_S = 0.01
_REPEATS = 3


def _cells(figures: Figures) -> list[Any]:
    """Delays are the median, then the 99th percentile."""
    delays = [
        "{:.1f} / {:.1f}".format(*np.percentile(delays_ms, (50, 99))) if len(delays_ms) else ""
        for delays_ms in (figures.posterior_ms, figures.fixation_ms)
    ]
    return [*delays, figures.processed_percent, figures.cpu_ms, round(figures.resident_mb)]


def _table(suites: Path, title: str, cases: Mapping[str, Case]) -> Table:
    return [[title, *_COLUMNS], *([name, *_cells(figures_of(suites, case))] for name, case in cases.items())]


def headline(suites: Path) -> Iterator[Table]:
    """The product beside the peer, on the same frames."""
    cases: dict[str, Case] = {}
    ratios: Table = [["the peer's, over the product's", "median delay", "CPU per frame"]]
    for name, case in (("exploring", Case()), ("tracking", Case(tracking=True))):
        cases |= {name: case, f"find_object, {name}'s frames": case._replace(peer=True)}
        ours, peers = figures_of(suites, case), figures_of(suites, case._replace(peer=True))
        ratios.append([name, np.median(peers.posterior_ms) / np.median(ours.fixation_ms), peers.cpu_ms / ours.cpu_ms])
    yield _table(suites, "four processes", cases)
    yield ratios


def arrangements(suites: Path) -> Iterator[Table]:
    cases = {
        "one process, exploring": Case(one_process=True),
        "one process, tracking": Case(one_process=True, tracking=True),
        "exploring a picture that never rests": Case(swaying=True),
        "virtual head, exploring": Case(head=True),
        "virtual head, tracking": Case(head=True, tracking=True),
    }
    yield _table(suites, "arrangement", cases)


def sizes(suites: Path) -> Iterator[Table]:
    yield _table(suites, "frame", {"{}x{}".format(*size_px): Case(size_px) for size_px in _SIZES_PX})


def objects(suites: Path) -> Iterator[Table]:
    yield _table(suites, "objects", {f"{count:,}": Case(objects=count) for count in (5, 100, 1000)})


def look(suites: Path) -> Iterator[Table]:
    """CPU time, without ROS, of the feature and recognizer steps with one fovea in the middle."""
    model = av.Library.load(kept_library(suites, Case().objects)).model

    def one_look(frame: np.ndarray) -> None:
        examine(model, take_look(frame, [(frame.shape[1] / 2, frame.shape[0] / 2)]))

    def halve(frame: np.ndarray) -> None:
        cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

    costs_ms = {}
    for width_px, height_px in _SIZES_PX:
        frames = [strip[:, :width_px].copy() for strip in scene_strips(Suite(suites / "clutter"), height_px)]
        costs_ms[width_px, height_px] = [
            1000 * np.mean([min(timed(partial(job, frame))[1] for _ in range(_REPEATS)) for frame in frames])
            for job in (one_look, halve)
        ]
    rest_ms = {size: look_ms - halving_ms for size, (look_ms, halving_ms) in costs_ms.items()}
    usual_ms = rest_ms[Case().size_px]
    table: Table = [["frame", "one look, ms", "one decimation, ms", "the rest, against 640x480's"]]
    yield table + [["{}x{}".format(*size), *each, rest_ms[size] / usual_ms] for size, each in costs_ms.items()]


def news(suites: Path) -> Iterator[Table]:
    yield news_table(suites, av.Library.load(kept_library(suites, Case().objects)).model)


@contextmanager
def _held_to(share: float, process: subprocess.Popen[Any]) -> Iterator[None]:
    """Let a process run for only this share of every 10 ms, which needs no privileges."""
    released = Event()

    def throttle() -> None:
        while not released.wait(share * _THROTTLE_PERIOD_S):
            process.send_signal(signal.SIGSTOP)
            time.sleep((1 - share) * _THROTTLE_PERIOD_S)
            process.send_signal(signal.SIGCONT)

    thread = Thread(target=throttle)
    thread.start()
    try:
        yield
    finally:
        released.set()
        thread.join()


def throttled(suites: Path) -> Iterator[Table]:
    """One process turns the virtual head to find a named object, and then tracks it."""
    table: Table = [
        ["share of a core", "seconds to find", "processed meanwhile, %", "then tracking, %", *_COLUMNS[1:3]]
    ]
    for share in (0.5, 0.1):
        with running(suites, Case(tracking=True, one_process=True, head=True)) as system:
            system.start_vision()
            heard, start_s = system.probe.delays_ms, time.monotonic()
            with _held_to(share, *system.vision):
                first = len(heard["camera_info"])
                system.probe.until(lambda: system.probe.state == TRACKING)
                found_s, sent = time.monotonic() - start_s, list(heard["camera_info"])[first:]
                figures = system.measure()
        processed = 100 * np.mean([stamp in heard["fixation"] for stamp in sent])
        table.append([str(share), found_s, processed, figures.tracking_percent, *_cells(figures)[1:3]])
    yield table


def start(suites: Path) -> Iterator[Table]:
    """From starting the vision nodes, with frames already flowing, to the first posterior."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode, as the three imports do

    def import_s() -> float:
        start_s = time.monotonic()
        subprocess.run([sys.executable, "-c", "import rclpy, cv2, numba"], check=True)
        return time.monotonic() - start_s

    def start_s(case: Case) -> float:
        with running(suites, case) as system:
            began_s = time.monotonic()
            system.start_vision()
            return time.monotonic() - began_s

    jobs: dict[str, Callable[[], float]] = {
        "import rclpy, OpenCV and numba": import_s,
        "one process": partial(start_s, Case(one_process=True)),
        "a process for each node": partial(start_s, Case()),
    }
    seconds = np.median([[job() for job in jobs.values()] for _ in range(_REPEATS)], axis=0)
    rows = [[name, f"{each:.2f}", each / seconds[0]] for name, each in zip(jobs, seconds, strict=True)]
    yield [["start", "seconds", "against the imports"], *rows]


PARTS = {part.__name__: part for part in (headline, arrangements, sizes, objects, look, news, throttled, start)}

if __name__ == "__main__":
    benchmark_command(PARTS, decimals=1)()
