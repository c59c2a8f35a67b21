"""Find the pictures and videos that a user points at, and read an object's lesson from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from active_vision.errors import InputError
from active_vision.library.footage import FRAMES_PER_S, LONGEST_VIDEO_S, Footage
from active_vision.library.images import IMAGE_SUFFIXES, image_files
from active_vision.library.lessons import Shot, file_shot
from active_vision.library.separation import Box
from active_vision.library.video import VIDEO_SUFFIXES, is_video, opened_video

_SYSTEM_FOLDERS = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")


class Source(NamedTuple):
    """A picture or video of an object, and what the user said about where the object is."""

    path: Path
    mask_path: Path | None = None
    box: Box | None = None
    whole: bool = False

    def shots(self, progress: Callable[..., Iterable[Any]] = lambda frames, total: frames) -> list[Shot]:
        if not is_video(self.path):
            return [file_shot(*self)]
        if self.mask_path:
            raise InputError(f"cannot teach from {self.path}: a video takes a --box, not a --mask")
        footage = Footage(str(self.path), self.box, self.whole)
        with opened_video(self.path, FRAMES_PER_S) as video:
            for seconds, frame in progress(video.timed_frames, total=video.frame_count):
                if max(seconds, (video.frame_count or 0) / video.rate_hz) > LONGEST_VIDEO_S:
                    raise InputError(f"cannot teach from {self.path}: it lasts over {LONGEST_VIDEO_S // 60} minutes")
                footage.add(frame, seconds)
        return footage.shots()


def expanded(path: Path, suffixes: frozenset[str] = IMAGE_SUFFIXES | VIDEO_SUFFIXES) -> list[Path]:
    """A file, or the pictures and videos in a folder."""
    files = image_files(path, suffixes) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no pictures{' or videos' if suffixes >= VIDEO_SUFFIXES else ''}")
    return files


def object_folders(folder: Path, library_folder: Path) -> list[Path]:
    """The subfolders that are named after objects."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if folder.resolve() == library_folder.resolve():
        raise InputError(f"{folder} cannot be both the pictures' folder and the library: give the library its own")
    subfolders = [
        path
        for path in sorted(folder.iterdir())
        if path.is_dir() and not path.name.startswith(_SYSTEM_FOLDERS) and path.resolve() != library_folder.resolve()
    ]
    if not subfolders:
        raise InputError(f"{folder} has no subfolders: put each object's pictures in one named after it")
    return subfolders
