"""The command that searches a panorama with the virtual head, in simulated time."""

from __future__ import annotations

import math
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from active_vision.cli.output import (
    PATH,
    check_output,
    counted,
    echo_json,
    json_option,
    library_argument,
    prepare_kernels,
    with_progress,
)
from active_vision.errors import InputError

_LONGEST_S = 3600
_SETTLED_S = 1.0


@click.command()
@library_argument
@click.argument("panorama_path", metavar="PANORAMA", type=PATH)
@click.option("--target", default="", metavar="NAME", help="Look for this object alone, and stop once it is held.")
@click.option("--seconds", default=20.0, show_default=True, help="Simulated time to search for.")
@click.option(
    "--start",
    "start_deg",
    type=(float, float),
    default=(0.0, 0.0),
    metavar="PAN TILT",
    help="First direction, in degrees.",
)
@click.option("--video", "video_path", type=PATH, help="Save what the head saw, annotated, as an .mp4 file.")
@click.option("--path", "picture_path", type=PATH, help="Save a picture of the gaze path.")
@json_option
def search(
    library_path: Path,
    panorama_path: Path,
    target: str,
    seconds: float,
    start_deg: tuple[float, float],
    video_path: Path | None,
    picture_path: Path | None,
    as_json: bool,
) -> None:
    """Search a panorama with a simulated pan-tilt head.

    PANORAMA is equirectangular. The camera takes 640x480 frames, 60 degrees wide, at 30 Hz. The head turns at 120 deg/s
    within 110 degrees of pan and 40 of tilt. Pan is positive to the left, and tilt upwards.
    """
    import numpy as np

    from active_vision.drawing.gaze_path import draw_gaze_path
    from active_vision.drawing.overlay import draw_overlay
    from active_vision.gaze.camera import Camera
    from active_vision.gaze.messages import NOT_FOUND, TRACKING
    from active_vision.library.images import check_image_name, read_image, write_image
    from active_vision.library.library import Library
    from active_vision.library.video import VideoWriter, check_video_name
    from active_vision.sim.loop import FRAME_HZ, PlainLoop
    from active_vision.sim.panorama import useful_width_px
    from active_vision.sim.virtual_head import VirtualHead

    if not 1 / FRAME_HZ <= seconds <= _LONGEST_S:
        raise InputError(f"--seconds must lie between one frame and {_LONGEST_S}, not {seconds:g}")
    if not all(map(math.isfinite, start_deg)):
        raise InputError("--start needs two finite angles")
    for path, check_name in ((video_path, check_video_name), (picture_path, check_image_name)):
        if path:
            check_name(path)
            check_output(path, [panorama_path])
    library, camera = Library.load(library_path), Camera.from_field_of_view()
    target = target and library.known_name(target)
    panorama = read_image(panorama_path, useful_width_px(camera) // 2)
    head = VirtualHead(panorama, camera, start_rad=np.radians(start_deg).tolist())
    prepare_kernels()
    model = library.compile(lambda names: with_progress(names, "Compiling")).model
    loop, path_rad = PlainLoop(model, head.head), []
    loop.set_target(target)
    with ExitStack() as stack:
        video = stack.enter_context(VideoWriter(video_path, FRAME_HZ)) if video_path else None
        for moment in with_progress(loop.run(head, seconds, film=bool(video)), "Searching", round(seconds * FRAME_HZ)):
            path_rad.append(moment.observation.viewpoint.angles_rad)
            if video:
                video.write(draw_overlay(*moment))
            state, _, since_s = moment.decision.status
            if state == NOT_FOUND or (state == TRACKING and moment.observation.stamp_s - since_s >= _SETTLED_S):
                break

    found = sorted(moment.decision.objects, key=lambda each: each.confirmed_s)
    found = [each for each in found if target in ("", each.name)]
    elapsed_s = round(len(path_rad) / FRAME_HZ, 3)
    rows: list[dict[str, Any]] = [
        {
            "name": each.name,
            "pan_deg": round(math.degrees(each.pan_rad), 2),
            "tilt_deg": round(math.degrees(each.tilt_rad), 2),
            "seconds": round(each.confirmed_s, 3),
        }
        for each in found
    ]
    if as_json:
        echo_json({"seconds": elapsed_s, "objects": rows})
    else:
        for row in rows:
            click.echo("{seconds:5.1f} s  pan {pan_deg:+6.1f}  tilt {tilt_deg:+5.1f}  {name}".format(**row))
        summary = "Searched everywhere: not found" if state == NOT_FOUND else f"Found {counted(len(rows), 'object')}"
        click.echo(f"{summary} in {elapsed_s:.1f} simulated seconds.")
    if picture_path:
        write_image(picture_path, draw_gaze_path(panorama, np.array(path_rad), found))
