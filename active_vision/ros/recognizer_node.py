"""recognizer_node: holds the library, and reports what each frame says."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from active_vision.errors import InputError
from active_vision.library.watcher import LibraryWatcher
from active_vision.pipeline.observation import observe
from active_vision.retina.features import Features
from active_vision.retina.pyramid import FOVEA, HEIGHT, START, WIDTH, Retina
from active_vision.ros.features import read_features
from active_vision.ros.links import ParcelInput, ParcelOutlet
from active_vision.ros.node import VisionNode
from active_vision.ros.parcels import Findings, Glimpse, Names, pack
from active_vision.ros.reports import posterior_message
from active_vision.ros.teach_service import TeachService
from active_vision.ros.topics import LATCHED, Inbox, Outlet
from active_vision.ros.vision_reports import classification_message, vision_outlet
from active_vision.ros.warm_up import ensure_teaching_is_compiled, practice_report

_NAMES_FOR_THE_OVERLAY = 8


class RecognizerNode(VisionNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("recognizer", **options)
        if not self.settings["library"]:
            raise InputError("the parameter library is not set: give it the folder of taught objects")
        self._monochrome = False
        self._watcher = LibraryWatcher(self.settings["library"], lambda model: practice_report(model, self._monochrome))
        self.last_acts.callback(self._watcher.close)
        self._teaching = TeachService(self, self.settings["library"])
        self.last_acts.callback(self._teaching.close)
        self._names: tuple[str, ...] | None = None
        self._names_publisher = self.create_publisher(PointCloud2, "names", LATCHED)
        self._evidence = self.downstream = ParcelOutlet(self, "evidence", _with_brief_posterior)
        self._posterior = Outlet(self, DiagnosticArray, "posterior")
        self._classification = vision_outlet(self, "Classification", "classification")
        self._features: Inbox | None = Inbox(self, PointCloud2, "features", 4, raw=True)
        self._waiting_features: dict[tuple[int, int], Features] = {}
        self.upstream = ParcelInput(self, "retina", Glimpse, self._on_glimpse, self._completed)
        self._announce_names()

    def warm_up(self) -> None:
        ensure_teaching_is_compiled()
        practice_report(self._watcher.library.model)

    def tick(self) -> None:
        self._announce_names()
        self._read_features()
        self._teaching.tick()
        if self._watcher.problem:
            self.health.warn("library", f"still using the library as it was: {self._watcher.problem}")
        super().tick()

    def _announce_names(self) -> None:
        names = self._watcher.library.model.names
        if names != self._names:
            self._names, self.health.facts["objects"] = names, len(names)
            self._names_publisher.publish(pack(Names(names), Header()))
            self.get_logger().info(f"objects in {self.settings['library']}: {len(names)}")

    def follow(self, earlier: VisionNode) -> None:
        super().follow(earlier)
        if self._features and earlier.downstream and earlier.downstream.neighbour is self.upstream:
            self.destroy_subscription(self._features.subscription)
            self._features = None

    def _on_glimpse(self, glimpse: Glimpse, header: Header) -> None:
        if not any(outlet and outlet.wanted for outlet in (self._evidence, self._posterior, self._classification)):
            return
        observation = observe(self._watcher.library.model, glimpse.sight, glimpse.viewpoint, glimpse.time_s)
        self._evidence.send(Findings(observation, glimpse.head), header)
        if observation.report is not None and glimpse.sight.look is not None:
            self._monochrome = glimpse.sight.look.retina.monochrome
            self._posterior.offer(posterior_message, observation.report.posterior, header)
            if self._classification:
                self._classification.offer(classification_message, observation.report.posterior, header)

    def _completed(self, glimpse: Glimpse, header: Header) -> Glimpse:
        """Its features were published just before it, and are far smaller, so they are here."""
        if glimpse.sight.look is not None:
            _check_windows(glimpse.sight.look.retina)
        if not glimpse.feature_count:
            return glimpse
        self._read_features()
        if _key(header) not in self._waiting_features:
            raise InputError("its features did not come with it")
        return glimpse.with_features(self._waiting_features.pop(_key(header)))

    def _read_features(self) -> None:
        for message in self._features or ():
            with self.health.surviving("features"):
                features, header = read_features(message)
                self._waiting_features = dict([*list(self._waiting_features.items())[-3:], (_key(header), features)])


def _with_brief_posterior(findings: Findings) -> Findings:
    """Only the overlay reads it there."""
    report = findings.observation.report
    if report is None:
        return findings
    brief = replace(report.posterior, probabilities=dict(report.posterior.best(_NAMES_FOR_THE_OVERLAY)))
    return findings._replace(observation=findings.observation._replace(report=report._replace(posterior=brief)))


def _key(header: Header) -> tuple[int, int]:
    return header.stamp.sec, header.stamp.nanosec


def _check_windows(retina: Retina) -> None:
    """Kernels check no bounds."""
    windows, pixels = retina.windows, retina.pixels
    is_typed = (pixels.dtype, pixels.shape[1:], windows.dtype, windows.shape[1:]) == (np.int16, (4,), np.int64, (7,))
    if not (is_typed and len(windows) and all(_fits(window, len(pixels)) for window in windows.tolist())):
        raise InputError("its windows do not lie within its pixels")


def _fits(window: list[int], pixel_count: int) -> bool:
    is_placed = min(window[:FOVEA]) >= 0 and max(window) < 2**30 and min(window[WIDTH], window[HEIGHT]) >= 2
    return is_placed and window[START] + window[WIDTH] * window[HEIGHT] < pixel_count
