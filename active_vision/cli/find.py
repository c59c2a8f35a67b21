"""The command that finds taught objects in pictures and videos."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from active_vision.cli.output import (
    PATH,
    Problems,
    echo,
    echo_json,
    json_option,
    library_argument,
    prepare_kernels,
    warn,
    with_progress,
)

if TYPE_CHECKING:
    from active_vision.pipeline.find import Detection

    Finder = Callable[[Any], list[Detection]]


@click.command()
@library_argument
@click.argument("paths", metavar="IMAGE...", nargs=-1, required=True, type=PATH)
@click.option(
    "--annotate", type=PATH, metavar="DIR", help="Write each picture or video here, with its objects outlined."
)
@click.option(
    "--least-probability", type=click.FloatRange(0.01, 1), help="Report what is at least this probable.  [default: 0.7]"
)
@json_option
def find(
    library_path: Path, paths: tuple[Path, ...], annotate: Path | None, least_probability: float | None, as_json: bool
) -> None:
    """Find taught objects in pictures and videos.

    Each IMAGE is a picture, a video, or a folder of them. There is a line for each picture or frame. Corners are in
    pixels of the upright picture, clockwise from the taught view's top left. A file that cannot be read is named, and
    the rest are still searched.
    """
    from active_vision.library.library import Library
    from active_vision.library.video import is_video
    from active_vision.pipeline.find import LEAST_PROBABILITY, detect

    library, problems = Library.load(library_path), Problems()
    files = problems.files(paths)
    if not library.names:
        warn(f"Warning: the library {library_path} is empty; teach it something first.")
    prepare_kernels()
    model = library.compile(lambda names: with_progress(names, "Compiling")).model
    finder = partial(detect, model, least_probability=least_probability or LEAST_PROBABILITY)
    taken = {path.resolve() for path in files}
    if annotate:
        annotate.mkdir(parents=True, exist_ok=True)
    for path in with_progress(files, "Finding"):
        output = annotate and _free_path(annotate, path.stem, ".mp4" if is_video(path) else ".jpg", taken)
        with problems.caught():
            (_search_video if is_video(path) else _search_picture)(finder, path, output, as_json)
    problems.exit_if_any()


def _free_path(folder: Path, stem: str, suffix: str, taken: set[Path]) -> Path:
    """A name that is neither an input's nor another output's."""
    names = (f"{stem}.found{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    path = next(path for name in names if (path := (folder / name).resolve()) not in taken)
    taken.add(path)
    return path


def _search_picture(finder: Finder, path: Path, output: Path | None, as_json: bool) -> None:
    from active_vision.drawing.detections import draw_detections
    from active_vision.library.images import read_image, write_image

    image = read_image(path)
    detections = finder(image)
    _echo({"image": str(path)}, detections, as_json)
    if output:
        write_image(output, draw_detections(image, detections))


def _search_video(finder: Finder, path: Path, output: Path | None, as_json: bool) -> None:
    from active_vision.drawing.detections import draw_detections
    from active_vision.library.video import VideoWriter, opened_video

    with opened_video(path) as video, VideoWriter(output, video.rate_hz) if output else nullcontext() as writer:
        for number, (seconds, frame) in enumerate(with_progress(video.timed_frames, path.name, video.frame_count)):
            detections = finder(frame)
            _echo({"image": str(path), "frame": number, "seconds": round(seconds, 3)}, detections, as_json)
            if writer:
                writer.write(draw_detections(frame, detections))


def _echo(where: dict[str, Any], detections: list[Detection], as_json: bool) -> None:
    if as_json:
        objects = [
            {
                "name": each.name,
                "probability": each.probability,
                "corners": each.corners.astype(float).round(2).tolist(),
            }
            for each in detections
        ]
        echo_json({**where, "objects": objects})
        return
    found = [
        "{} ({:.2f}) at {:.0f},{:.0f}".format(each.name, each.probability, *each.corners.mean(axis=0))
        for each in detections
    ]
    moment = f" at {where['seconds']:.2f} s" if "seconds" in where else ""
    echo(f"{where['image']}{moment}: {'; '.join(found) or 'nothing'}")
