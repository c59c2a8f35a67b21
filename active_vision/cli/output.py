"""What the commands share: results go to standard output, and progress and problems to standard error."""

from __future__ import annotations

import atexit
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from active_vision.errors import InputError

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")


class _TypedPath(click.Path):
    """A shell leaves the ~ in --output=~/x, and makes "" of an unset variable, which Path takes for this folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":
            self.fail("the path is empty", param, ctx)
        return Path(os.path.expanduser(value))  # noqa: PTH111 (Path's raises for a file named ~x)


PATH = _TypedPath()
library_argument = click.argument("library_path", metavar="LIBRARY", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Report in JSON.")


def echo(line: str) -> None:
    """Print a line that may hold a file name which is not UTF-8."""
    print(click.format_filename(line), flush=True)


def echo_json(report: Any) -> None:
    echo(json.dumps(report))


def warn(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def in_plain_words(error: Exception) -> str:
    if not isinstance(error, OSError) or error.filename is None:
        return str(error)
    return f"{error.filename}: {'it is not a folder' if isinstance(error, FileExistsError) else error.strerror}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a file that cannot be written or that the command reads."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write {path}: it must be a file in a folder that exists")
    if path.exists() and any(each.exists() and each.samefile(path) for each in inputs):
        raise InputError(f"cannot write {path}: that would overwrite an input")


def prepare_kernels() -> None:
    """Have this command start numba quickly, and say so if it must compile kernels, which its first run does."""
    from active_vision.retina.kernels import announced_compilation, load_numba_without_blas

    load_numba_without_blas()
    click.get_current_context().with_resource(announced_compilation())


class Problems:
    """Reports each bad input of a batch as it comes, so that the rest of the batch can go on."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            self.messages.append(in_plain_words(error))
            warn(f"Error: {self.messages[-1]}")

    def files(self, paths: Iterable[Path]) -> list[Path]:
        """The paths, with each folder replaced by the pictures and videos in it."""
        from active_vision.library.sources import expanded

        files = []
        for path in paths:
            with self.caught():
                files += expanded(path)
        return files

    def exit_if_any(self) -> None:
        if self.messages:
            sys.exit(1)


def with_progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items under a progress bar, which shows only on a terminal and leaves nothing behind."""
    if not sys.stderr.isatty() or (isinstance(items, Sized) and not items):
        yield from items
        return
    bars = _bars()
    task = bars.add_task(description, total=len(items) if isinstance(items, Sized) else total)
    bars.start()
    try:
        for item in items:
            yield item
            bars.advance(task)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> Progress:
    """One display for all bars, since they nest. Lines printed meanwhile go above it, unless bound for a pipe."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    console = Console(stderr=True, soft_wrap=True)
    bars = Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty())
    atexit.register(bars.stop)  # an error leaves the loop unfinished, and the cursor hidden
    return bars
