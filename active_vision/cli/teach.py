"""The command that teaches objects."""

from __future__ import annotations

import os
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from active_vision.cli.output import (
    PATH,
    Problems,
    counted,
    echo,
    echo_json,
    json_option,
    library_argument,
    prepare_kernels,
    warn,
    with_progress,
)

if TYPE_CHECKING:
    from active_vision.library.lessons import Shot
    from active_vision.library.separation import Box
    from active_vision.library.sources import Source
    from active_vision.pipeline.teaching import Outcome

_ORIGINS = {"given": "as given", "separated": "cut out", "box": "the whole box", "whole": "kept whole"}


def _boxes(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[Box]:
    from active_vision.library.separation import Box

    try:
        return [Box(*(round(float(number)) for number in text.split(","))) for text in texts]
    except (TypeError, ValueError, OverflowError):
        raise click.BadParameter("give four numbers of pixels, left,top,right,bottom, as in 120,80,400,360") from None


@click.command()
@library_argument
@click.argument("name", required=False)
@click.argument("paths", metavar="[IMAGE]...", nargs=-1, type=PATH)
@click.option("--folder", type=PATH, metavar="DIR", help="Teach many objects: each DIR/NAME/* is a view of NAME.")
@click.option("--topic", metavar="TOPIC", help="Gather views from a ROS image topic while you turn the object.")
@click.option(
    "--seconds", type=click.FloatRange(0.1, 600), default=8, show_default=True, help="How long --topic watches."
)
@click.option(
    "--box",
    "boxes",
    multiple=True,
    callback=_boxes,
    metavar="X0,Y0,X1,Y1",
    help="Where the object is, in pixels of the upright picture. Give one for all IMAGEs, or one for each.",
)
@click.option(
    "--mask",
    "masks",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="A picture that is white on the object and black elsewhere. Give one for all IMAGEs, or one for each.",
)
@click.option("--whole", is_flag=True, help="The object fills each picture: cut nothing away.")
@json_option
def teach(
    library_path: Path,
    name: str | None,
    paths: tuple[Path, ...],
    folder: Path | None,
    topic: str | None,
    seconds: float,
    boxes: list[Box],
    masks: tuple[Path, ...],
    whole: bool,
    as_json: bool,
) -> None:
    """Teach an object from pictures, a video or a live camera.

    Each IMAGE is a picture, a video of the object being turned, or a folder of them. A picture's transparency is its
    mask. With no mask, the object is cut out of its surroundings; check the preview to see how well. Teaching a known
    NAME adds views to it. A file that cannot be used is named, and the rest are still taught.

    \b
      active-vision teach things mug front.jpg side.jpg
      active-vision teach things mug desk.jpg --box 820,400,1650,1400
      active-vision teach things mug --topic /camera/image_raw
      active-vision teach things --folder photos
    """
    if [bool(paths), folder is not None, topic is not None].count(True) != 1 or (name is None) == (folder is None):
        raise click.UsageError("Give NAME IMAGE..., or NAME --topic TOPIC, or --folder DIR.")
    if whole and (boxes or masks):
        raise click.UsageError("--whole cannot be combined with --box or --mask.")
    if not paths and (masks or len(boxes) > 1):
        raise click.UsageError("--mask, and more than one --box, need IMAGE arguments to belong to.")

    from active_vision.drawing.previews import write_preview
    from active_vision.library.images import IMAGE_SUFFIXES
    from active_vision.library.library import Library
    from active_vision.library.names import checked_name
    from active_vision.library.video import VIDEO_SUFFIXES
    from active_vision.pipeline.teaching import teach_lessons

    prepare_kernels()
    if name and Path(name).suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES and os.path.isfile(name):  # noqa: PTH113
        raise click.UsageError(f"{name} is a file, but the object's NAME comes first.")
    library, problems = Library.load(library_path, missing_ok=True), Problems()
    if name is None:
        assert folder is not None
        lessons = _read(_sources_in(folder, library_path, boxes, whole, problems), problems)
    elif topic is None:
        lessons = _read({checked_name(name): _sources(problems.files(paths), masks, boxes, whole)}, problems)
    else:
        lessons = {checked_name(name): _watch(topic, seconds, boxes[0] if boxes else None, whole)}
    progress = partial(with_progress, description="Learning")
    outcomes = teach_lessons(library, library_path, lessons, progress) if lessons else []
    reports = [
        _report(each, len(library.views(each.name)), write_preview(library, library_path, each.name, each.shots))
        for each in with_progress(outcomes, "Drawing previews")
    ]
    if as_json:
        echo_json({"objects": reports, "errors": problems.messages})
    else:
        for report in reports:
            _echo(report)
    problems.exit_if_any()


def _sources(files: list[Path], masks: tuple[Path, ...], boxes: list[Box], whole: bool) -> list[Source]:
    from active_vision.library.sources import Source

    def for_each_file(values: Any, option: str) -> list[Any]:
        if len(values) not in (0, 1, len(files)):
            raise click.UsageError(f"Give one {option}, or one for each of the {len(files)} files, not {len(values)}.")
        return list(values) if len(values) == len(files) else [values[0] if values else None] * len(files)

    marks = zip(files, for_each_file(masks, "--mask"), for_each_file(boxes, "--box"), strict=True)
    return [Source(path, mask, box, whole) for path, mask, box in marks]


def _sources_in(
    folder: Path, library_path: Path, boxes: list[Box], whole: bool, problems: Problems
) -> dict[str, list[Source]]:
    from active_vision.library.names import checked_name
    from active_vision.library.sources import expanded, object_folders

    sources: dict[str, list[Source]] = {}
    for subfolder in object_folders(folder, library_path):
        with problems.caught():
            name, files = checked_name(subfolder.name), expanded(subfolder)
            sources.setdefault(name, []).extend(_sources(files, (), boxes, whole))
    return sources


def _read(sources: dict[str, list[Source]], problems: Problems) -> dict[str, list[Shot]]:
    from active_vision.library.contents import check_limits
    from active_vision.library.lessons import settled

    for name, own in sources.items():
        check_limits(name, len(own), len(sources))
    shots: dict[str, list[Shot]] = {name: [] for name in sources}
    for name, source in with_progress([(name, each) for name, own in sources.items() for each in own], "Reading"):
        with problems.caught():
            shots[name] += source.shots(partial(with_progress, description=source.path.name))
    return {name: settled(own) for name, own in shots.items() if own}


def _watch(topic: str, seconds: float, box: Box | None, whole: bool) -> list[Shot]:
    from active_vision.ros.process import ros_running

    with ros_running():
        from active_vision.library.footage import Footage
        from active_vision.ros.teaching import film, live_camera

        with live_camera(topic) as camera:
            warn(f"Watching {camera.topic} for {seconds:g} s. Turn the object slowly in the middle of the picture.")
            footage = Footage(camera.topic, box, whole)
            film(camera, footage, seconds, partial(with_progress, description="Watching"))
    return footage.shots()


def _report(outcome: Outcome, view_count: int, preview: Path | None) -> dict[str, Any]:
    return {
        "name": outcome.name,
        "views": view_count,
        "added": outcome.new_view_count,
        "taught": [{"source": shot.source, "mask": shot.origin} for shot in outcome.shots],
        "warnings": [advice._asdict() for advice in outcome.advice],
        "preview": preview and str(preview),
    }


def _echo(report: dict[str, Any]) -> None:
    origins = Counter(_ORIGINS[each["mask"]] for each in report["taught"])
    how = ", ".join(f"{count} {origin}" for origin, count in origins.items())
    preview = f" Preview: {report['preview']}" if report["preview"] else ""
    echo(f"{report['name']}: {counted(report['added'], 'new view')} ({how}), {report['views']} in all.{preview}")
    for warning in report["warnings"]:
        warn(f"Warning: {report['name']}: {warning['message']}")
