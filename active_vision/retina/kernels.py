"""Compile numeric kernels with numba, and keep the machine code between runs."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_BLAS = "scipy.linalg.cython_blas"
# Kernels mark missing evidence with NaN, so the "no NaN" and "no infinity" licences are withheld.
FAST_MATH = ("contract", "reassoc", "nsz", "arcp", "afn")
_OPTIONS: dict[str, Any] = {"fastmath": set(FAST_MATH), "error_model": "numpy", "nogil": True}


def cache_folder() -> Path:
    """Where compiled kernels are kept: never in the install, which may be read-only."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache) / "active_vision"


@cache
def source_digest(module: str) -> str:
    """A digest of a module of this package and of all that it imports from the package."""
    source = _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py").read_text("utf-8")
    imported = re.findall(r"^from (active_vision\.\S+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(source_digest, imported)]).encode()).hexdigest()[:16]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls.

    numba notices edits only to a kernel's own file, and would serve stale code after an upgrade
    of a helper or constant in another. Each kernel's cache is therefore named after all its sources.
    """
    config: Any = numba.config
    users_folder = config.CACHE_DIR
    checked = "-checked" if config.BOUNDSCHECK else ""
    config.CACHE_DIR = str(cache_folder() / (source_digest(function.__module__) + checked))
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = users_folder


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate, and so counts no references."""
    return cast(Function, numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper for inner loops, copied into each of its callers."""
    return cast(Function, numba.njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


class _Announcer(event.Listener):
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup, self._announced = cleanup, False

    def on_start(self, _: object) -> None:
        if not self._announced:
            self._announced = True
            print(
                "Compiling the vision kernels. This takes up to a minute; each is compiled once.",
                file=sys.stderr,
                flush=True,
            )
            # One process at a time, so that the others find most of their kernels in the cache.
            with suppress(OSError):  # with no cache to share
                fcntl.flock(self._cleanup.enter_context((cache_folder() / "compiling").open("a")), fcntl.LOCK_EX)

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def announced_compilation() -> Iterator[None]:
    """Say so, once, if anything has to be compiled within this block."""
    with ExitStack() as cleanup, event.install_listener("numba:compile", _Announcer(cleanup)):
        yield


def load_numba_without_blas() -> None:
    """numba would import scipy.linalg, 12 MB and a tenth of the start, only to choose how `np.convolve` is compiled."""
    if _BLAS not in sys.modules:
        sys.modules[_BLAS] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[_BLAS]
