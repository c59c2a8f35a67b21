"""Where camera_node's frames come from. Each source yields BGR frames as they fall due, with their ages."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from active_vision.errors import InputError
from active_vision.library.images import image_files, read_image
from active_vision.library.video import is_video, opened_video

Frames = Generator[tuple[np.ndarray | None, float], None, None]
"""Each frame and its age in seconds; now and then None, so that the reader can stop."""

_V4L2_MANUAL_EXPOSURE, _V4L2_AUTO_EXPOSURE = 1, 3
_V4L2_EXPOSURE_UNITS_PER_MS = 10
_OLDEST_FRAME_PERIODS = 2.5
_STREAM_TIMEOUT_MS = 3000
_LONGEST_NAP_S = 0.2


class Source(Protocol):
    is_live: bool
    """Whether it may come back after failing, as a camera that was unplugged does."""

    def frames(self) -> Frames:
        """Open it, and read until it ends. Raises InputError if it cannot be opened or stops."""


def source_of(settings: Mapping[str, Any]) -> Source:
    """The source that the node's settings name. It follows later changes to the exposure."""
    name = settings["source"]
    if name.isdecimal() or name.startswith("/dev/"):
        return _Device(f"/dev/video{name}" if name.isdecimal() else name, settings)
    if "://" in name:
        return _Stream(name, settings["rate_hz"])
    path = Path(name).expanduser()
    if not name or not path.exists():
        raise InputError(f"cannot open the source '{name}': there is no such file or folder")
    return _Recording(path, settings["rate_hz"], settings["loop"])


class _Thinning:
    """Passes at most `rate_hz` of the frames, evenly."""

    def __init__(self, rate_hz: float) -> None:
        self._period_s, self._due_s = 1 / rate_hz, -math.inf

    def passes(self, time_s: float) -> bool:
        if time_s < self._due_s - self._period_s / 2:
            return False
        self._due_s = max(self._due_s, time_s - self._period_s / 4) + self._period_s
        return True


class _Recording:
    is_live = False

    def __init__(self, path: Path, rate_hz: float, loop: bool) -> None:
        self._path, self._rate_hz, self._loop = path, rate_hz, loop

    def frames(self) -> Frames:
        while True:
            start_s = math.nan
            for frame, offset_s in self._once():
                start_s = time.monotonic() - offset_s if math.isnan(start_s) else start_s
                while (early_s := start_s + offset_s - time.monotonic()) > 0:
                    time.sleep(min(early_s, _LONGEST_NAP_S))
                    yield None, 0.0
                start_s -= early_s if early_s < -1 / self._rate_hz else 0  # a late frame brings no burst
                yield frame, 0.0
            if not self._loop:
                return

    def _once(self) -> Frames:
        """Each frame and when it is due, and last the time at which the recording ends."""
        if is_video(self._path):
            with opened_video(self._path) as video:
                thinning, offset_s = _Thinning(self._rate_hz), 0.0
                for offset_s, frame in video.timed_frames:
                    if thinning.passes(offset_s):
                        yield frame, offset_s
                yield None, offset_s + 1 / min(video.rate_hz, self._rate_hz)
            return
        paths = image_files(self._path) if self._path.is_dir() else [self._path]
        if not paths:
            raise InputError(f"{self._path} holds no images")
        for number, path in enumerate(sorted(paths, key=_natural_order)):
            yield read_image(path), number / self._rate_hz
        yield None, len(paths) / self._rate_hz


def _natural_order(path: Path) -> str:
    """frame2 before frame10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name)


def _drained(capture: Any, name: str, rate_hz: float) -> Frames:
    """Take every frame as it comes, so that none grows old in a buffer, and decode only those that are due."""
    thinning = _Thinning(rate_hz)
    try:
        while capture.grab():
            yield capture.retrieve()[1] if thinning.passes(time.monotonic()) else None, 0.0
    finally:
        capture.release()
    raise InputError(f"{name} has stopped giving frames")


class _Stream:
    is_live = True

    def __init__(self, url: str, rate_hz: float) -> None:
        self._url, self._rate_hz = url, rate_hz

    def frames(self) -> Frames:
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        # Frames read while probing the format would otherwise be served late.
        os.environ.setdefault("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_transport;tcp|analyzeduration;200000")
        name = re.sub(r"(?<=://)[^/]*@|\?.*", "", self._url)  # without any password
        timeouts = [
            cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
            _STREAM_TIMEOUT_MS,
            cv2.CAP_PROP_READ_TIMEOUT_MSEC,
            _STREAM_TIMEOUT_MS,
        ]
        capture = cv2.VideoCapture(self._url, cv2.CAP_FFMPEG, timeouts)
        if not capture.isOpened():
            raise InputError(f"cannot open the stream {name}")
        yield from _drained(capture, f"the stream {name}", self._rate_hz)


class _Device:
    is_live = True

    def __init__(self, path: str, settings: Mapping[str, Any]) -> None:
        self._path, self._settings = path, settings

    def frames(self) -> Frames:
        capture, exposure_ms = self._opened(), None
        period_s = 1 / (max(capture.get(cv2.CAP_PROP_FPS), 0) or self._settings["rate_hz"])
        for frame, _ in _drained(capture, f"the camera {self._path}", self._settings["rate_hz"]):
            # V4L2 stamps a buffer on the monotonic clock, if at all.
            age_s = time.monotonic() - capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            age_s = age_s if 0 <= age_s < 60 else 0.0
            stale = age_s > max(_OLDEST_FRAME_PERIODS * period_s, 0.15) + self._settings["exposure_ms"] / 1000
            yield None if stale else frame, age_s
            if exposure_ms != self._settings["exposure_ms"]:
                exposure_ms = self._settings["exposure_ms"]
                capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_MANUAL_EXPOSURE if exposure_ms else _V4L2_AUTO_EXPOSURE)
                if exposure_ms:
                    capture.set(cv2.CAP_PROP_EXPOSURE, exposure_ms * _V4L2_EXPOSURE_UNITS_PER_MS)

    def _opened(self) -> Any:
        try:
            os.close(os.open(self._path, os.O_RDWR | os.O_NONBLOCK))
        except OSError as error:
            advice = "; join the group `video`" if isinstance(error, PermissionError) else ""
            raise InputError(f"cannot open the camera {self._path}: {error.strerror}{advice}") from error
        capture = cv2.VideoCapture(self._path, cv2.CAP_V4L2)
        if not capture.isOpened():
            raise InputError(f"cannot open the camera {self._path}: it is in use, or not a video capture device")
        if self._settings["mjpg"]:  # before the size, which depends on it
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter_fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._settings["width_px"])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._settings["height_px"])
        capture.set(cv2.CAP_PROP_FPS, self._settings["rate_hz"])
        capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)  # with one, every other frame is lost
        return capture
