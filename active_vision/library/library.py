"""The taught objects."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from active_vision.errors import InputError
from active_vision.library.contents import EMPTY, Contents, check_limits, combined
from active_vision.library.files import StoredFile
from active_vision.library.folder import holds_library, locked, read_contents, write_contents
from active_vision.library.names import checked_name
from active_vision.library.views import View

# Listing a library needs no kernels, so the compiler is imported where it is first needed.
if TYPE_CHECKING:
    from active_vision.library.compiler import Compilation, Progress
    from active_vision.recognition.model import Model


class Library:
    """Named objects, each known from one or more views. Changes stay in memory until `save`."""

    def __init__(self) -> None:
        self._objects: dict[str, tuple[View, ...]] = {}
        self._average: StoredFile | None = None
        self._folder: Path | None = None
        self._last_seen: dict[Path, Contents] = {}
        self._compilation: Compilation | None = None
        self._compilation_is_current = False

    @classmethod
    def load(cls, path: str | os.PathLike[str], missing_ok: bool = False) -> Library:
        """Open a saved library. With `missing_ok`, a path that holds none gives an empty one."""
        library, folder = cls(), _folder_at(path)
        if not missing_ok or holds_library(folder):
            library._adopt(folder, read_contents(folder))
        return library

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this library's changes to a folder, wholly or not at all.

        Whatever others have saved there is kept, and becomes part of this library too.
        """
        folder = _folder_at(path)
        self.compile()  # before taking the lock, for which other writers wait
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with locked(folder):
                self._save_locked(folder)
        except OSError as error:
            cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"cannot save the library {folder}: {cause}") from error

    @property
    def names(self) -> list[str]:
        return sorted(self._objects)

    def views(self, name: str) -> tuple[View, ...]:
        return self._objects[self.known_name(name)]

    def teach(self, name: str, image: np.ndarray, mask: np.ndarray | None = None) -> None:
        """Add a view of a new or known object: a uint8 BGR or grey image, and a mask that is nonzero on the object.

        Without a mask, the whole image is the object. A view that the object already has is not added again.
        """
        self.add_views(name, [View.of(image, mask)])

    def add_views(self, name: str, views: Iterable[View]) -> int:
        """Returns how many of the views are new to the object."""
        name = checked_name(name)
        known = self._objects.get(name, ())
        # Of equal views the newer is kept, so that teaching a picture again repairs its damaged file.
        distinct = {view: view for view in [*known, *views]}
        check_limits(name, len(distinct), len(self._objects) + (name not in self._objects))
        if distinct:
            self._objects[name] = tuple(distinct.values())
            self._compilation_is_current = False
        return len(distinct) - len(known)

    def forget(self, name: str, view_numbers: Iterable[int] | None = None) -> None:
        """Remove an object, or only those of its views with these numbers, which count from 1."""
        name = self.known_name(name)
        views = dict(enumerate(self._objects[name], start=1))
        for number in set(views if view_numbers is None else view_numbers):
            if views.pop(number, None) is None:
                raise InputError(f"{name!r} has views 1 to {len(self._objects[name])}, and no view {number}")
        self._objects[name] = tuple(views.values())
        if not views:
            del self._objects[name]
        self._compilation_is_current = False

    def rename(self, name: str, new_name: str) -> None:
        name, new_name = self.known_name(name), checked_name(new_name)
        if new_name in self._objects:
            raise InputError(f"the library already has an object named {new_name!r}")
        # It keeps its place, and so the library keeps its index.
        self._objects = {new_name if each == name else each: views for each, views in self._objects.items()}
        self._compilation_is_current = False

    def set_average(self, average: np.ndarray | None) -> None:
        """Use a site's own average histogram as the "unknown" hypothesis, or with None the shipped one."""
        from active_vision.library.compiler import encoded_average

        self._average = None if average is None else encoded_average(average)
        self._compilation_is_current = False

    @property
    def model(self) -> Model:
        """The objects, compiled for recognition."""
        return self.compile().model

    def compile(self, progress: Progress = iter) -> Compilation:
        """Compile what has changed since the last call, or since the folder's cache was written."""
        if self._compilation is None or not self._compilation_is_current:
            from active_vision.library.compiler import Compilation

            contents, folder = self._contents, self._folder
            self._compilation = Compilation(contents, self._compilation, folder, progress)
            self._compilation_is_current = True
            if folder and not self._compilation.is_stored_in(folder) and contents == self._last_seen[folder]:
                # A library that is read-only, full or being written just goes without the rebuilt cache.
                with suppress(OSError, InputError), locked(folder, wait=False):
                    if read_contents(folder) == contents:
                        self._compilation.store(folder)
        return self._compilation

    @property
    def _contents(self) -> Contents:
        return Contents(dict(self._objects), self._average)

    def _save_locked(self, folder: Path) -> None:
        from active_vision.library.compiler import Compilation

        exists, ours = holds_library(folder), self._contents
        theirs = read_contents(folder) if exists else EMPTY
        contents = combined(self._last_seen.get(folder, EMPTY) if exists else EMPTY, ours, theirs)
        is_ours = contents == ours and list(contents.objects) == list(ours.objects)
        compilation = self.compile() if is_ours else Compilation(contents, self._compilation, folder, iter)
        # Views taught here stay in memory, so that this library outlives the folder and can mend its files.
        taught = {view: view for views in ours.objects.values() for view in views if view.picture.is_in_memory}
        saved_before = theirs.files & contents.files
        repairs = {file for view in taught for file in view.files if file in saved_before and not file.is_in(folder)}
        write_contents(folder, theirs, contents, repairs)
        with suppress(OSError):
            compilation.store(folder)
        self._adopt(folder, read_contents(folder))
        self._objects = {name: tuple(taught.get(view, view) for view in views) for name, views in self._objects.items()}
        self._compilation = compilation

    def _adopt(self, folder: Path, contents: Contents) -> None:
        self._objects, self._average = dict(contents.objects), contents.average
        self._folder, self._last_seen[folder] = folder, contents

    def known_name(self, name: str) -> str:
        """The stored form of an object's name, or an error if there is no such object."""
        name = checked_name(name)
        if name not in self._objects:
            hint = "".join(f"; did you mean {near!r}?" for near in difflib.get_close_matches(name, self._objects, 1))
            raise InputError(f"the library has no object named {name!r}{hint}")
        return name


def _folder_at(path: str | os.PathLike[str]) -> Path:
    if not os.fspath(path):
        raise InputError("the library's path is empty")
    return Path(os.path.expanduser(path)).resolve()  # noqa: PTH111 (Path's raises for a folder named ~x)
