"""The commands that list and rearrange a library."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from active_vision.cli.output import (
    PATH,
    check_output,
    counted,
    echo,
    echo_json,
    json_option,
    library_argument,
    prepare_kernels,
    warn,
    with_progress,
)
from active_vision.errors import InputError

if TYPE_CHECKING:
    from active_vision.library.library import Library


def _opened(path: Path) -> Library:
    from active_vision.library.library import Library

    return Library.load(path)


def _compile(library: Library) -> None:
    prepare_kernels()
    library.compile(partial(with_progress, description="Compiling"))


def _listing(library: Library) -> dict[str, Any]:
    return {"objects": [{"name": name, "views": len(library.views(name))} for name in library.names]}


def _save(library: Library, path: Path, as_json: bool, done: str) -> None:
    _compile(library)
    library.save(path)
    if as_json:
        echo_json(_listing(library))
    else:
        echo(f"{done} The library holds {counted(len(library.names), 'object')}.")


@click.command("list")
@library_argument
@json_option
def list_objects(library_path: Path, as_json: bool) -> None:
    """List the objects in a library."""
    listing = _listing(_opened(library_path))
    if as_json:
        echo_json(listing)
        return
    for each in listing["objects"]:
        echo(f"{each['name']}  ({counted(each['views'], 'view')})")


@click.command()
@library_argument
@click.argument("name", required=False)
@click.option("--picture", type=PATH, metavar="FILE", help="Draw NAME's views and their networks in this .png or .jpg.")
@json_option
def show(library_path: Path, name: str | None, picture: Path | None, as_json: bool) -> None:
    """Show an object's views and networks, or rank all objects.

    Discriminance runs from 0.5, for an object that looks like anything, to 1, for one like nothing else.
    """
    if picture and name is None:
        raise click.UsageError("--picture needs a NAME.")

    from active_vision.drawing.previews import draw_preview
    from active_vision.library.images import check_image_name, write_image
    from active_vision.pipeline.description import described, ranking

    library = _opened(library_path)
    name = name and library.known_name(name)
    if picture:
        check_image_name(picture)
        check_output(picture, library_path.glob("views/*"))
    _compile(library)
    report = described(library, library_path, name) if name else {"objects": ranking(library)}
    if picture and name:
        write_image(picture, draw_preview(library, name))
    if as_json:
        echo_json(report)
    elif name:
        echo(f"{name}: discriminance {report['discriminance']:.3f}, rank {report['rank']} of {len(library.names)}")
        echo("view     size  points  regions  best p*  picture")
        for view in report["views"]:
            network, size = view["network"], f"{view['width']}x{view['height']}"
            best = max((point["p"] for point in network), default=0)
            echo(f"{view['number']:4} {size:>8} {len(network):7} {view['regions']:8} {best:8.3f}  {view['picture']}")
        for warning in report["warnings"]:
            warn(f"Warning: {name}: {warning['message']}")
    else:
        echo("discriminance  views  name")
        for each in report["objects"]:
            echo(f"{each['discriminance']:13.3f} {each['views']:6}  {each['name']}")


@click.command()
@library_argument
@click.argument("name")
@click.argument("new_name")
@json_option
def rename(library_path: Path, name: str, new_name: str, as_json: bool) -> None:
    """Give an object another name."""
    library = _opened(library_path)
    library.rename(name, new_name)
    _save(library, library_path, as_json, f"Renamed {name!r} to {new_name!r}.")


@click.command()
@library_argument
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--view", "views", type=int, multiple=True, metavar="N", help="Only this view, as numbered in the preview."
)
@json_option
def forget(library_path: Path, names: tuple[str, ...], views: tuple[int, ...], as_json: bool) -> None:
    """Delete objects, or some views of one."""
    if views and len(names) > 1:
        raise click.UsageError("--view takes one NAME.")
    library = _opened(library_path)
    for name in dict.fromkeys(names):
        library.forget(name, views or None)
    part = f"{counted(len(set(views)), 'view')} of " if views else ""
    _save(library, library_path, as_json, f"Forgot {part}{', '.join(map(repr, names))}.")


@click.command()
@library_argument
@click.argument("other_paths", metavar="OTHER...", nargs=-1, required=True, type=PATH)
@click.option("--join", is_flag=True, help="Objects of the same name are the same thing: pool their views.")
@json_option
def merge(library_path: Path, other_paths: tuple[Path, ...], join: bool, as_json: bool) -> None:
    """Copy other libraries' objects into LIBRARY.

    The OTHER libraries are not changed. Objects with the same name and a view in common are one object.
    """
    from active_vision.library.library import Library

    library, added = Library.load(library_path, missing_ok=True), 0
    for path in other_paths:
        other = _opened(path)
        shared = sorted(set(library.names) & set(other.names))
        clashes = [name for name in shared if set(library.views(name)).isdisjoint(other.views(name))]
        if clashes and not join:
            raise InputError(
                f"{path} has different pictures under names already taken ({', '.join(map(repr, clashes))}): "
                "rename them, or give --join if they are the same things"
            )
        added += sum(library.add_views(name, other.views(name)) for name in other.names)
    _save(library, library_path, as_json, f"Copied {counted(added, 'view')}.")
