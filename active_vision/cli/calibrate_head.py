"""active-vision calibrate-head"""

from __future__ import annotations

from operator import attrgetter
from pathlib import Path

import click

from active_vision.cli.output import PATH, warn
from active_vision.errors import InputError
from active_vision.ros.process import ros_running


@click.command()
@click.argument("head")
@click.argument("output", type=PATH)
@click.option("--image", "image_topic", required=True, metavar="TOPIC", help="The image topic of the head's camera.")
@click.option("--namespace", default="/active_vision", show_default=True, help="Where relative topics live.")
@click.option("--use-sim-time", is_flag=True, help="Follow /clock.")
def calibrate_head(head: str, output: Path, image_topic: str, namespace: str, use_sim_time: bool) -> None:
    """Measure a head's signs, roll, field of view and delay.

    HEAD is a shipped profile's name, or a file, with the right interface, topics, joints and limits. Each joint turns
    by 12 degrees and back; then the corrected profile is written to OUTPUT, a new file.
    """
    if output.exists() or not output.parent.is_dir():
        raise InputError(f"{output} must be a new file in a folder that exists")
    from active_vision.ros.children import ros_arguments

    with ros_running([*ros_arguments(namespace, {"use_sim_time": use_sim_time}), "--log-level", "fatal"]):
        from active_vision.heads.calibration import calibrate
        from active_vision.heads.profile import load_profile
        from active_vision.ros.calibration import CalibrationRig

        profile = load_profile(head)
        if profile.head is None:
            raise InputError(f"the profile '{head}' has no head to calibrate")
        rig = CalibrationRig(profile, image_topic)
        warn("The head will now make six small moves. Keep the scene still.")
        try:
            measured = calibrate(rig, profile)
        finally:
            rig.destroy_node()
    output.write_text(measured.as_yaml(), "utf-8")
    for key in ("pan.sign", "tilt.sign", "roll_deg", "field_of_view_deg", "delay_s"):
        click.echo(f"{key:18} {attrgetter(key)(measured):<7g} (was {attrgetter(key)(profile):g})")
    if (measured.signs != profile.signs).all():
        warn("Both signs changed. If the camera is in fact upside down, change them back and add 180 to roll_deg.")
    click.echo(f"Saved {output}. Launch with head:={output.absolute()}")
