"""active-vision demo"""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from active_vision.cli.output import PATH, counted
from active_vision.ros.environment import confined_to_localhost
from active_vision.ros.process import require_ros, ros_running

if TYPE_CHECKING:
    from active_vision.sim.demo_room import DemoRoom


@click.command()
@click.option("--output", type=PATH, default="demo-output", show_default=True, help="Where the video and picture go.")
@click.option("--teach-only", metavar="LIBRARY", type=PATH, help="Only teach the room's objects to this library.")
def demo(output: Path, teach_only: Path | None) -> None:
    """Watch a virtual head find five objects in a room.

    The four nodes run as processes over DDS, on localhost and in a namespace of their own, so no real head can move.
    """
    if teach_only:
        _teach(teach_only)
        return
    require_ros()
    confined = confined_to_localhost(os.environ)
    os.environ.clear()
    os.environ.update(confined)
    with ros_running(), TemporaryDirectory(prefix="active_vision_demo_") as scratch:
        from active_vision.library.images import write_image
        from active_vision.ros.demo import Demo

        output.mkdir(parents=True, exist_ok=True)
        library, panorama = Path(scratch, "library"), Path(scratch, "room.bmp")
        room = _teach(library)
        write_image(panorama, room.panorama)
        video, picture = output / "search.mp4", output / "gaze_path.jpg"
        faults = Demo(room, click.echo).run({"library": library, "panorama": panorama}, video, picture)
    click.echo(f"Saved {video} and {picture}.")
    if faults:
        raise click.ClickException("; ".join(faults))


def _teach(folder: Path) -> DemoRoom:
    from active_vision.library.library import Library
    from active_vision.retina.kernels import announced_compilation
    from active_vision.ros.warm_up import (
        practice_accumulating,
        practice_looking,
        practice_recognizing,
    )
    from active_vision.sim.demo_room import demo_room

    room, library = demo_room(), Library()
    with announced_compilation():
        for practice in (practice_looking, practice_recognizing, practice_accumulating):
            practice()  # here, so that the nodes find every kernel compiled
        for name, pictures in room.pictures.items():
            for picture in pictures:
                library.teach(name, picture)
        library.save(folder)
    click.echo(f"Taught {counted(len(room.pictures), 'object')}, from one picture each: {', '.join(room.pictures)}.")
    return room
