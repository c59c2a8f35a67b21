"""Every parameter of the nodes, declared once. `python -m active_vision.ros.parameters` prints the reference page."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from active_vision.errors import InputError

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


class Setting(NamedTuple):
    """A parameter. Its type is that of its default."""

    name: str
    roles: tuple[str, ...]
    default: bool | int | float | str
    description: str
    bounds: tuple[float, float] | None = None
    live: bool = False
    """Whether it may change while the node runs."""
    is_shared_path: bool = False
    """Whether it is made absolute, for other programs to read."""

    def checked(self, value: Any) -> Any:
        """The value as this parameter's type. A command line cannot tell 30 from 30.0, nor 7 from "7"."""
        kind: Any = type(self.default)
        if type(value) is int and kind in (float, str):
            value = kind(value)
        if type(value) is not kind:
            raise InputError(f"the parameter {self.name} must be {_KINDS[kind]}, not {value!r}")
        if self.bounds and not self.bounds[0] <= value <= self.bounds[1]:
            raise InputError(f"the parameter {self.name} must lie {self.range_in_words}, not {value!r}")
        return value

    @property
    def range_in_words(self) -> str:
        return f"from {self.bounds[0]:g} to {self.bounds[1]:g}" if self.bounds else ""


_CAMERA, _FEATURE, _RECOGNIZER, _FIXATION = ("camera",), ("feature",), ("recognizer",), ("fixation",)
SETTINGS = (
    Setting(
        "source",
        _CAMERA,
        "/dev/video0",
        "A V4L2 device or its number, a stream's URL, a video file, an image, a folder of images, or `virtual`.",
    ),
    Setting("panorama", _CAMERA, "", "The equirectangular picture around the virtual head. Empty is the demo room."),
    Setting("width_px", _CAMERA, 640, "The frame width of a device or of the virtual head.", (16, 8192)),
    Setting("height_px", _CAMERA, 480, "The frame height of a device or of the virtual head.", (16, 8192)),
    Setting("rate_hz", _CAMERA, 30.0, "The most frames a second. A slower video plays at its own rate.", (0.1, 240)),
    Setting("mjpg", _CAMERA, False, "Ask a device for MJPG, which most USB cameras need for large frames."),
    Setting(
        "exposure_ms", _CAMERA, 0.0, "A device's exposure; 0 is automatic. Shorter blurs less.", (0, 1000), live=True
    ),
    Setting("calibration", _CAMERA, "", "A YAML file from `camera_calibration`, published as `camera_info`."),
    Setting("frame_id", _CAMERA, "camera_optical_frame", "The camera's optical frame."),
    Setting("loop", _CAMERA, True, "Start a video or a folder again at its end."),
    Setting(
        "head",
        _FEATURE + _FIXATION,
        "none",
        "A shipped head profile's name, or the path of your own. Give both nodes the same.",
    ),
    Setting("compressed", _FEATURE, False, "Read `CompressedImage` from the image topic's `/compressed`."),
    Setting(
        "library",
        _RECOGNIZER,
        "",
        "The folder of taught objects. It is reloaded whenever it changes.",
        is_shared_path=True,
    ),
    Setting("target", _FIXATION, "", "The object to look for. The `target` topic sets it too.", live=True),
    Setting("explore", _FIXATION, False, "With no target, search the room instead of keeping still.", live=True),
    Setting(
        "frame_timeout_s",
        _FIXATION,
        0.5,
        "The head is paused while the newest frame's stamp is further than this from the clock.",
        (0.1, 2),
        live=True,
    ),
    Setting("fixed_frame", _FIXATION, "odom", "The TF frame that memory and positions live in. Empty ignores TF."),
    Setting("base_frame", _FIXATION, "base_link", "A TF frame of the robot that the head is rigidly mounted on."),
)


def settings_of(role: str) -> dict[str, Setting]:
    return {setting.name: setting for setting in SETTINGS if role in setting.roles}


def reference_page() -> str:
    """The text of docs/parameters.md."""
    lines = [
        "# Parameters",
        "",
        "<!-- Written by: python -m active_vision.ros.parameters > docs/parameters.md -->",
        "",
        "Set them in a copy of [config/parameters.yaml](../config/parameters.yaml), or after `--ros-args` as",
        "`-p name:=value`. A bad value is refused with the reason. Those marked *live* also change while running:",
        "",
        "    ros2 param set /active_vision/fixation_node explore true",
    ]
    for role in dict.fromkeys(role for setting in SETTINGS for role in setting.roles):
        lines += ["", f"## {role}_node", "", "| name | default | range | live | meaning |", "|---|---|---|---|---|"]
        for name, each in settings_of(role).items():
            cells = f"`{name}`", f"`{json.dumps(each.default)}`", each.range_in_words, "yes" * each.live
            lines.append(f"| {' | '.join(cells)} | {each.description} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference_page())
