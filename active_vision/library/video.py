"""Read and write video files."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from active_vision.errors import InputError

VIDEO_SUFFIXES = frozenset(
    [".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".webm", ".wmv"]
).union([".h264", ".mjpeg", ".mjpg"])  # bare streams, as a Raspberry Pi's camera saves them
_USUAL_RATE_HZ = 30.0
_MOST_DAMAGED_FRAMES = 1000


class Video(NamedTuple):
    timed_frames: Iterator[tuple[float, np.ndarray]]
    """Seconds from the start, and upright uint8 BGR. Phones and screen recorders vary their rate."""
    rate_hz: float
    frame_count: int | None
    """As the file states it, which may be a little off."""

    @property
    def frames(self) -> Iterator[np.ndarray]:
        return (frame for _, frame in self.timed_frames)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


@contextmanager
def opened_video(path: Path, wanted_hz: float = math.inf) -> Iterator[Video]:
    """With `wanted_hz`, a faster video is thinned to about that rate. Damaged frames are passed over."""
    if not path.is_file():
        raise InputError(f"cannot read {path}: there is no such file")
    capture = cv2.VideoCapture(_ffmpeg_name(path), cv2.CAP_FFMPEG)

    def grab() -> bool:
        """It fails on damage just as at the end, so only more tries tell them apart."""
        return any(capture.grab() for _ in range(_MOST_DAMAGED_FRAMES))

    def timed_frames(step: int, period_s: float) -> Iterator[tuple[float, np.ndarray]]:
        seconds = -period_s
        while True:
            stated_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            seconds = stated_s if stated_s > max(seconds, 0) else seconds + period_s  # a bare stream states none
            yield seconds, capture.retrieve()[1]
            if not all(grab() for _ in range(step)):
                return

    try:
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        if not grab():
            raise InputError(f"cannot read {path}: it is damaged, or not a video that OpenCV can decode")
        rate_hz, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        rate_hz = rate_hz if 0 < rate_hz < 1000 else _USUAL_RATE_HZ
        step = max(1, round(rate_hz / wanted_hz))
        yield Video(timed_frames(step, step / rate_hz), rate_hz / step, math.ceil(count / step) if count > 0 else None)
    finally:
        capture.release()


def check_video_name(path: Path) -> None:
    """Given a picture's name, FFmpeg would write a stream over that picture."""
    if not is_video(path):
        raise InputError(f"cannot write the video {path}: end its name with .mp4")


class VideoWriter:
    """Writes BGR frames of one size to an MPEG-4 file. Use it in a `with` block."""

    def __init__(self, path: Path, rate_hz: float) -> None:
        check_video_name(path)
        self._path, self._rate_hz = path, rate_hz
        self._writer: Any = None

    def __enter__(self) -> VideoWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, frame: np.ndarray) -> None:
        if self._writer is None:
            codec, size = cv2.VideoWriter_fourcc(*"mp4v"), (frame.shape[1], frame.shape[0])
            self._writer = cv2.VideoWriter(_ffmpeg_name(self._path), cv2.CAP_FFMPEG, codec, self._rate_hz, size)
        if not self._writer.isOpened():
            raise InputError(f"cannot write the video {self._path}: its folder must exist, and its name end in .mp4")
        self._writer.write(frame)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.release()


def _ffmpeg_name(path: Path) -> str:
    """An absolute name, which FFmpeg cannot take for a URL. Its own complaints would only bury ours."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        return str(path.absolute()).encode().decode()
    except UnicodeError as error:  # OpenCV would crash
        raise InputError(f"cannot open {str(path)!r}: its name is not UTF-8") from error
