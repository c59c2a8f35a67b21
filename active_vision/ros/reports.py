"""What the system tells the rest of the robot, in messages that `ros2 topic echo` shows plainly."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point
from rclpy.time import Time
from std_msgs.msg import Header

from active_vision.gaze.camera import Viewpoint
from active_vision.gaze.messages import SeenObject, Status
from active_vision.recognition.posterior import Posterior
from active_vision.ros import cdr
from active_vision.ros.health import entries_of, key_values

UNKNOWN = "unknown"


def ranked(posterior: Posterior) -> list[tuple[str, float]]:
    """Every name, and "unknown", the most probable first."""
    return sorted([*posterior.probabilities.items(), (UNKNOWN, posterior.unknown)], key=itemgetter(1), reverse=True)


def posterior_message(posterior: Posterior, header: Header) -> bytes:
    entries = [(name, f"{probability:.6g}") for name, probability in ranked(posterior)]
    return cdr.diagnostics_bytes(header, [("posterior", entries[0][0], entries)])


def objects_message(objects: Sequence[SeenObject], header: Header) -> bytes:
    return cdr.diagnostics_bytes(header, [_object_status(each) for each in objects])


def _object_status(seen: SeenObject) -> cdr.Status:
    entries = {
        "name": seen.name,
        "id": str(seen.id),
        "probability": f"{seen.probability:.4f}",
        "pan_deg": f"{math.degrees(seen.pan_rad):.2f}",
        "tilt_deg": f"{math.degrees(seen.tilt_rad):.2f}",
        "size_deg": f"{math.degrees(seen.size_rad):.2f}",
        "confirmed_s": f"{seen.confirmed_s:.3f}",
        "seen_s": f"{seen.seen_s:.3f}",
    }
    message = "remembered" if seen.corners_px is None else "in view"
    return seen.name, message, list(entries.items())


def read_objects(message: DiagnosticArray) -> list[SeenObject]:
    """The inverse of `objects_message`, without the outlines."""
    return [
        SeenObject(
            each["name"],
            int(each["id"]),
            float(each["probability"]),
            math.radians(float(each["pan_deg"])),
            math.radians(float(each["tilt_deg"])),
            math.radians(float(each["size_deg"])),
            float(each["confirmed_s"]),
            float(each["seen_s"]),
            None,
        )
        for each in map(entries_of, message.status)
    ]


def state_message(status: Status, pause_reason: str, refusal: str) -> DiagnosticArray:
    """Stamped with the time at which the state began."""
    values = key_values({"state": status.state, "target": status.target, "reason": pause_reason, "refused": refusal})
    header = Header(stamp=Time(nanoseconds=max(round(status.since_s * 1e9), 0)).to_msg())
    return DiagnosticArray(header=header, status=[DiagnosticStatus(name="state", message=status.state, values=values)])


def points_of(directions: np.ndarray, viewpoint: Viewpoint) -> list[Point]:
    """(n, 3) directions as points a metre away, in the camera's optical frame."""
    return [Point(x=x, y=y, z=z) for x, y, z in (directions @ viewpoint.rotation).tolist()]


def fixation_message(direction: np.ndarray, viewpoint: Viewpoint, header: Header) -> bytes:
    return cdr.point_bytes(header, *(direction @ viewpoint.rotation).tolist())
