"""A library's folder on disk, as docs/library-format.md describes it.

Replacing the manifest is the one step that changes a library. The files that it names are written before it, and
those that it no longer names are deleted after, so a writer may stop anywhere.
"""

from __future__ import annotations

import fcntl
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from active_vision.errors import InputError
from active_vision.library.contents import Contents, check_limits
from active_vision.library.files import (
    STORED_NAME,
    UNFINISHED,
    StoredFile,
    digest,
    opened_folder,
    replacing,
    sync_folder,
)
from active_vision.library.names import checked_name
from active_vision.library.views import View

MANIFEST = "library.json"
FORMAT = "active_vision library"
VERSION = 1


def holds_library(folder: Path) -> bool:
    return (folder / MANIFEST).exists()


def change_stamp(folder: Path) -> tuple[int, int, int] | None:
    """Differs after each change to a library. None if there is none."""
    with suppress(OSError):
        status = (folder / MANIFEST).stat()
        return status.st_ino, status.st_ctime_ns, status.st_size
    return None


def preview_path(folder: Path, name: str) -> Path:
    """Only the name's letters and digits reach the path. The digest keeps "a/b" apart from "a b"."""
    readable = re.sub(r"\W+", "_", name).strip("_")[:40]
    return folder / "previews" / f"{readable or 'object'}-{digest(name.encode())[:8]}.jpg"


def read_contents(folder: Path) -> Contents:
    """What the manifest lists. The files themselves are read when needed."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        if manifest["format"] != FORMAT:
            raise ValueError(f"its format is {manifest['format']!r}")
        if (version := float(manifest["version"])) == VERSION:
            return _parsed(manifest, folder)
    except (FileNotFoundError, NotADirectoryError) as error:
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"no library at {folder}: {cause}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is damaged, or is not a library's manifest: {cause}") from error
    raise InputError(f"{folder} has library format version {version:g}; this active_vision reads version {VERSION}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A merge in git can list a name twice, and JSON's own reader would drop the first one's views."""
    entries = dict(pairs)
    if len(entries) < len(pairs):
        raise ValueError(f"{Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is listed twice")
    return entries


def _parsed(manifest: dict[str, Any], folder: Path) -> Contents:
    def file(name: str) -> StoredFile:
        if not STORED_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not the name of a library's file")
        return StoredFile(name, folder)

    objects: dict[str, tuple[View, ...]] = {}
    for name, views in manifest["objects"].items():
        if not views or checked_name(name) in objects:
            raise ValueError(f"{name!r} has no views, or is listed twice")
        check_limits(name, len(views), len(objects) + 1)
        objects[checked_name(name)] = tuple(
            View(file(view["picture"]), file(view["mask"]) if view["mask"] else None) for view in views
        )
    return Contents(objects, file(manifest["average"]) if manifest["average"] else None)


def _manifest(contents: Contents) -> bytes:
    objects = {
        name: [{"picture": view.picture.name, "mask": view.mask and view.mask.name} for view in views]
        for name, views in contents.objects.items()
    }
    average = contents.average and contents.average.name
    manifest = {"format": FORMAT, "version": VERSION, "average": average, "objects": objects}
    return (json.dumps(manifest, indent=1, ensure_ascii=False) + "\n").encode()


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Be the folder's only writer. The kernel frees the lock when its holder dies."""
    with opened_folder(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def write_contents(folder: Path, before: Contents, after: Contents, repairs: set[StoredFile]) -> None:
    """Change a locked folder from holding `before` to holding `after`. `repairs` are written even if it has them."""
    for unfinished in [*folder.glob(UNFINISHED + "*"), *folder.glob(f"*/{UNFINISHED}*")]:
        unfinished.unlink()
    files_before, files_after = before.files, after.files
    new = files_after - files_before
    try:
        for file in new | repairs:
            with replacing(folder / file.name) as stream:
                stream.write(file.read())
        for subfolder in {(folder / file.name).parent for file in new}:
            sync_folder(subfolder)
        with replacing(folder / MANIFEST) as stream:
            stream.write(_manifest(after))
    except OSError:
        _delete(folder / file.name for file in new)
        raise
    sync_folder(folder)
    _delete(folder / file.name for file in files_before - files_after)
    _delete(preview_path(folder, name) for name, views in before.objects.items() if after.objects.get(name) != views)


def _delete(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # a file left behind harms nothing
            path.unlink()
