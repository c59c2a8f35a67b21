"""Compile a library's contents for recognition, doing again only what changed."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from active_vision.errors import InputError
from active_vision.library.cache import Part, holds_parts, part_name, read_parts, write_parts
from active_vision.library.contents import Contents
from active_vision.library.files import StoredFile, digest
from active_vision.library.views import View
from active_vision.recognition.growth import settled_count
from active_vision.recognition.model import Model
from active_vision.recognition.statistics import Statistics, shipped_statistics
from active_vision.recognition.views import COMPILER_DIGEST, Allowance, CompiledObject, compile_object

Progress = Callable[[Sequence[str]], Iterable[str]]
"""Wraps the names of the objects about to be compiled, as a progress bar does."""


class Compilation:
    """Contents as recognition needs them. It reuses what it can of an earlier compilation, then of a folder's cache."""

    def __init__(
        self, contents: Contents, earlier: Compilation | None, folder: Path | None, progress: Progress
    ) -> None:
        self.contents, self.statistics = contents, _statistics(contents.average)
        self._allowance = Allowance.among(len(contents.objects))
        keys = {name: self._key(views) for name, views in contents.objects.items()}
        # The settled objects and their index are one part of the cache, so adding an object rewrites only the other.
        ordered, settled = list(keys.values()), settled_count(len(keys))
        self._settled_name: str = part_name(ordered[:settled])
        groups = {part_name(ordered): ordered[settled:], self._settled_name: ordered[:settled]}
        self._part_keys = {name: group for name, group in groups.items() if group}
        known = {} if earlier is None else dict(earlier._by_key)
        parts = read_parts(folder) if folder and any(key not in known for key in keys.values()) else {}
        known = {key: each for part in parts.values() for key, each in part.objects.items()} | known
        for name in progress([name for name, key in keys.items() if key not in known]):
            known[keys[name]] = self._compiled(name)
        self._by_key: dict[str, CompiledObject] = {key: known[key] for key in keys.values()}
        self.objects = {name: known[key] for name, key in keys.items()}
        index = parts.get(self._settled_name, Part({}, None)).settled_index
        if index is None and earlier is not None and earlier._settled_name == self._settled_name:
            index = earlier.model.settled_index
        self.model: Model = Model(self.objects, self.statistics, index)

    def is_stored_in(self, folder: Path) -> bool:
        return holds_parts(folder, self._part_keys)

    def store(self, folder: Path) -> None:
        indexes = {self._settled_name: self.model.settled_index}
        objects = {name: {key: self._by_key[key] for key in keys} for name, keys in self._part_keys.items()}
        write_parts(folder, {name: Part(each, indexes.get(name)) for name, each in objects.items()})

    def _key(self, views: Sequence[View]) -> str:
        names = [file.name for view in views for file in view.files]
        return digest(" ".join([COMPILER_DIGEST, self.statistics.digest, str(self._allowance), *names]).encode())

    def _compiled(self, name: str) -> CompiledObject:
        try:
            pictures = [view.decoded() for view in self.contents.objects[name]]
        except InputError as error:
            raise InputError(f"{error}; restore the file, or forget {name!r} and teach it again") from error
        return compile_object(pictures, self.statistics, self._allowance)


def encoded_average(average: np.ndarray) -> StoredFile:
    shipped_statistics().with_average(average)  # refuses an array that does not fit
    encoded = io.BytesIO()
    np.save(encoded, average, allow_pickle=False)
    return StoredFile.of(encoded.getvalue(), "averages", ".npy")


def _statistics(average: StoredFile | None) -> Statistics:
    shipped = shipped_statistics()
    return shipped if average is None else shipped.with_average(np.load(io.BytesIO(average.read())))
