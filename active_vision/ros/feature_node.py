"""feature_node: cuts the retina at the requested foveae, and measures receptive-field vectors in it."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header

from active_vision.attention.vigil import Notice
from active_vision.gaze.camera import Viewpoint
from active_vision.gaze.directions import separation_rad
from active_vision.heads.profile import load_profile
from active_vision.pipeline.observation import SKIPPED, Looker, is_skipped
from active_vision.retina.features import Features
from active_vision.ros.features import features_message
from active_vision.ros.frames import Frame, FrameInput
from active_vision.ros.head_input import HeadInput
from active_vision.ros.images import image_message
from active_vision.ros.links import ParcelOutlet
from active_vision.ros.node import VisionNode
from active_vision.ros.parcels import Glimpse
from active_vision.ros.requests import RequestInput
from active_vision.ros.topics import NEWEST, Outlet
from active_vision.ros.warm_up import practice_looking

_STILL_RAD = math.radians(1)


class FeatureNode(VisionNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("feature", **options)
        profile = load_profile(self.settings["head"])
        self._looker, self._head, self._requests = Looker(), HeadInput(self, profile), RequestInput(self)
        self._features = Outlet(self, PointCloud2, "features", NEWEST)
        self._retina = self.downstream = ParcelOutlet(self, "retina", _without_features)
        self._saliency = Outlet(self, Image, "saliency", NEWEST)
        self._last_saliency: tuple[np.ndarray, Viewpoint] | None = None
        self._decoded = Outlet(self, Image, "frame", NEWEST)
        self._frames = FrameInput(
            self, self._on_frame, profile, compressed=self.settings["compressed"], wanted=self._is_wanted
        )

    def warm_up(self) -> None:
        practice_looking()

    def tick(self) -> None:
        super().tick()
        self._frames.tick()
        self._head.tick()

    def _is_wanted(self) -> bool:
        return any(outlet.wanted for outlet in (self._retina, self._features, self._saliency, self._decoded))

    def _on_frame(self, newest: Frame) -> None:
        frame = self._head.due(newest)
        if frame is None:
            return
        header, request = frame.header, self._requests.newest()
        viewpoint = self._head.viewpoint(frame, request)
        sight = (
            SKIPPED
            if is_skipped(viewpoint, request)
            else self._looker.look(frame.image, viewpoint, frame.time_s, request)
        )
        self._decoded.offer(lambda: image_message(frame.image, header))
        count = 0 if sight.look is None else len(sight.look.features.places)
        if sight.look is not None and count:
            self._features.offer(features_message, sight.look.features, header)
        self._retina.send(Glimpse(frame.time_s, viewpoint, sight, count, self._head.news), header)
        if sight.notice is not None:
            self._show_saliency(sight.notice, viewpoint, header)

    def _show_saliency(self, notice: Notice, viewpoint: Viewpoint, header: Header) -> None:
        """The last map holds for as long as the head keeps still."""
        if notice.saliency is not None:
            self._last_saliency = notice.saliency, viewpoint
        if self._last_saliency is None or not self._saliency.wanted:
            return
        saliency, then = self._last_saliency
        if then.camera == viewpoint.camera and separation_rad(then.axis, viewpoint.axis) < _STILL_RAD:
            saliency = saliency if notice.motion is None else np.maximum(saliency, notice.motion)
            self._saliency.offer(image_message, cv2.convertScaleAbs(saliency, alpha=255), header)


def _without_features(glimpse: Glimpse) -> Glimpse:
    look = glimpse.sight.look
    return glimpse if look is None else glimpse.with_features(Features(*(part[:0] for part in look.features)))
