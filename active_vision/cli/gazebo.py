"""active-vision gazebo"""

from __future__ import annotations

import math
import signal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from active_vision.cli.output import PATH, counted
from active_vision.errors import InputError
from active_vision.ros.gazebo import installation

if TYPE_CHECKING:
    from active_vision.ros.gazebo.session import Session

_LONGEST_VISIT_S = 15.0


@click.command()
@click.option("--world", type=PATH, help="An SDF world that includes the head, instead of the shipped room.")
@click.option("--library", type=PATH, help="Your own taught objects, instead of the room's.")
@click.option(
    "--seconds", type=click.FloatRange(1, 3600), default=20.0, show_default=True, help="The longest search, simulated."
)
@click.option("--output", type=PATH, default="demo-output", show_default=True, help="Where the video and log go.")
@click.option("--install", is_flag=True, help="Only install Gazebo from conda-forge, unless a usable one is here.")
@click.option("--furnish", metavar="FOLDER", type=PATH, help="Only write the room's textures and library here.")
def gazebo(
    world: Path | None, library: Path | None, seconds: float, output: Path, install: bool, furnish: Path | None
) -> None:
    """Watch a head in Gazebo find and locate objects.

    Gazebo runs without a window and leaves a video. Nothing reaches another machine, or another simulation.
    """
    if install:
        _install()
    elif furnish:
        _furnish(furnish)
    else:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # or Gazebo would run on
        _run(world, library, seconds, output)


def _install() -> None:
    try:
        found = installation.find_relayed_gazebo()
    except InputError:
        click.echo(f"Installing Gazebo Ionic from conda-forge in {installation.OWN_PREFIX} (3 GB).")
        installation.install()
        found = installation.find_relayed_gazebo()
    click.echo(f"Gazebo is ready: {found.program} (gz-sim {found.release}).")


def _furnish(folder: Path) -> None:
    from active_vision.retina.kernels import announced_compilation
    from active_vision.ros import warm_up
    from active_vision.ros.gazebo.props import paint_textures, room_library

    paint_textures(folder)
    with announced_compilation():  # here, so that the room does not run on while the nodes compile
        warm_up.practice_looking()
        warm_up.practice_recognizing()
        warm_up.practice_accumulating()
        room_library().save(folder / "library")


def _run(world: Path | None, library: Path | None, seconds: float, output: Path) -> None:
    from active_vision.library.library import Library
    from active_vision.ros.gazebo.simulation import private_ros

    installation.find_relayed_gazebo()
    chosen_world = installation.checked_world(world)
    with private_ros(), TemporaryDirectory(prefix="active_vision_gazebo_") as scratch:
        from active_vision.ros.gazebo.session import running_session

        _furnish(Path(scratch))
        taught = library or Path(scratch, "library")
        names, parameters = Library.load(taught).names, {"library": taught, "explore": True}
        output.mkdir(parents=True, exist_ok=True)
        click.echo(f"Starting Gazebo, with a library of {counted(len(names), 'object')}.")
        with running_session(chosen_world, [Path(scratch)], parameters, output / "gazebo") as session:
            found = [name for name in _search(session, len(names), seconds) if _visit(session, name)]
    click.echo(f"Saved {output / 'gazebo.mp4'}.")
    if not (world or library) and (missed := sorted(set(names) - set(found))):
        raise click.ClickException(f"the head did not find {', '.join(missed)}")


def _search(session: Session, count: int, longest_s: float) -> list[str]:
    click.echo("The head searches the room. Times are simulated.")
    start_s, told = session.time_s, list[str]()

    def untold() -> list:
        return [each for each in session.objects.values() if each.name not in told]

    while len(told) < count and session.wait(start_s + longest_s - session.time_s, untold):
        seen = untold()[0]
        told.append(seen.name)
        click.echo(
            f"  {max(seen.confirmed_s - start_s, 0):4.1f} s  confirmed {seen.name} at pan "
            f"{math.degrees(seen.pan_rad):+.0f}, tilt {math.degrees(seen.tilt_rad):+.0f} degrees"
        )
    click.echo("Now each is named on the topic `target`:" if told else "It found nothing.")
    return told


def _visit(session: Session, name: str) -> bool:
    is_found = session.visit(name, _LONGEST_VISIT_S)
    distance = f", {math.hypot(*session.positions_m[name]):.2f} m from the lens" if name in session.positions_m else ""
    click.echo(f"  centred {name}{distance}" if is_found else f"  lost {name}")
    return is_found
