"""The command that teaches a library what is ordinary at a site."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import click

from active_vision.cli.output import (
    PATH,
    counted,
    echo,
    echo_json,
    json_option,
    library_argument,
    prepare_kernels,
    with_progress,
)
from active_vision.errors import InputError

_SHIPPED_PHOTOS = 10
_ENOUGH_PX = 600  # a histogram is taken from the periphery, which is smaller still


@click.command()
@library_argument
@click.argument("photos", metavar="[PHOTO]...", nargs=-1, type=PATH)
@click.option("--reset", is_flag=True, help="Go back to the average of everyday photos that comes with the package.")
@json_option
def average(library_path: Path, photos: tuple[Path, ...], reset: bool, as_json: bool) -> None:
    """Learn what is ordinary at your site.

    The average histogram stands for "unknown", and decides which points of an object are salient. Each PHOTO is a
    picture of the site without the objects, or a folder of them. The shipped average still counts as ten photos, so
    that a few pictures cannot make everything else look rare.
    """
    from active_vision.library.images import IMAGE_SUFFIXES, read_image
    from active_vision.library.library import Library
    from active_vision.library.sources import expanded
    from active_vision.recognition.histograms import average_histogram
    from active_vision.recognition.statistics import shipped_statistics

    if bool(photos) == reset:
        raise InputError("give either photos or --reset")
    library, files = Library.load(library_path), [file for path in photos for file in expanded(path, IMAGE_SUFFIXES)]
    prepare_kernels()
    if reset:
        library.set_average(None)
    else:
        site = average_histogram(read_image(file, _ENOUGH_PX) for file in with_progress(files, "Measuring"))
        share = len(files) / (len(files) + _SHIPPED_PHOTOS)
        library.set_average(share * site + (1 - share) * shipped_statistics().average)
    library.compile(partial(with_progress, description="Compiling"))
    library.save(library_path)
    if as_json:
        echo_json({"photos": len(files)})
    else:
        echo("Using the shipped average." if reset else f"Using the average of {counted(len(files), 'photo')}.")
