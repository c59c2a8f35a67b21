"""The `teach` service: another node names what is in the fovea, and it is added to the library."""

from __future__ import annotations

import math
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from diagnostic_msgs.srv import AddDiagnostics
from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2

from active_vision.drawing.previews import write_preview
from active_vision.errors import InputError
from active_vision.library.lessons import SEPARATED, masked_shot
from active_vision.library.library import Library
from active_vision.library.names import checked_name
from active_vision.library.separation import Box, separate_filmed
from active_vision.pipeline.teaching import teach_lessons
from active_vision.retina.pyramid import FOVEA_PX
from active_vision.ros.images import read_image_message
from active_vision.ros.parcels import Glimpse, unpack
from active_vision.ros.topics import NEWEST, Inbox, Polled

_WATCH_S, _PATIENCE_S, _POLL_S = 0.4, 3.0, 0.05
_STILL_RAD = math.radians(2)


class TeachService:
    """Frames keep flowing meanwhile: `tick` takes the requests, and a thread watches, teaches and answers.

    A callback would have to wait as a coroutine, and some releases of rclpy's executor spin a core on those.

    Its type is AddDiagnostics, the standard service that takes a string and answers with a verdict and a message.
    """

    def __init__(self, node: Node, library_path: str) -> None:
        self._node, self._folder, self._is_busy = node, Path(library_path).expanduser(), False
        self._worker = ThreadPoolExecutor(1, "teach service")
        self._service = node.create_service(AddDiagnostics, "teach", lambda *_: None, callback_group=Polled())

    def tick(self) -> None:
        request, caller = self._service.handle.service_take_request(AddDiagnostics.Request)
        if caller is None:
            return
        if self._is_busy:
            self._service.send_response(AddDiagnostics.Response(message="another object is being taught"), caller)
        else:
            self._is_busy = True
            self._worker.submit(self._serve, request.load_namespace, caller)

    def close(self) -> None:
        """Finish a lesson that is under way."""
        self._worker.shutdown()

    def _serve(self, name: str, caller: Any) -> None:
        response = AddDiagnostics.Response()
        try:
            response.message = _teach(self._folder, checked_name(name), *self._frame_and_fovea())
            response.success = True
        except Exception as error:  # the caller gets an answer, and the recognizer lives, whatever went wrong
            response.message = str(error) if isinstance(error, InputError) else f"teaching failed: {error!r}"
        self._is_busy = False
        self._service.send_response(response, caller)

    def _frame_and_fovea(self) -> tuple[np.ndarray, np.ndarray]:
        """A frame from a head at rest, and where the fovea rests in it: the middle, if the fovea is roaming."""
        with ExitStack() as cleanup:
            kinds = {"frame": Image, "retina": PointCloud2, "fixation": PointStamped}
            inboxes = [Inbox(self._node, kind, topic, NEWEST, raw=kind is PointCloud2) for topic, kind in kinds.items()]
            for inbox in inboxes:
                cleanup.callback(self._node.destroy_subscription, inbox.subscription)
            frames, retinas, fixations = messages = [[], [], []]  # type: ignore[var-annotated]
            start_s = time.monotonic()
            while time.monotonic() - start_s < (_WATCH_S if frames and retinas[1:] else _PATIENCE_S):
                time.sleep(_POLL_S)
                for received, inbox in zip(messages, inboxes, strict=True):
                    received += inbox
                del frames[:-1]
        if not (frames and retinas):
            raise InputError(f"no frames are coming on {inboxes[0].topic}")
        viewpoints = [unpack(message, Glimpse)[0].viewpoint for message in retinas]
        if np.ptp([each.angles_rad for each in viewpoints], axis=0).max() > _STILL_RAD:
            raise InputError("the head is moving: pause it, or send it to the object with look_at, and ask again")
        camera = viewpoints[-1].camera
        rays = np.array([(each.point.x, each.point.y, each.point.z) for each in fixations]).reshape(-1, 3)
        foveae_px = camera.places_px(rays)
        rests = len(rays) > 1 and np.ptp(foveae_px, axis=0).max() < FOVEA_PX / 4 and camera.contains(foveae_px).all()
        return read_image_message(frames[0]), foveae_px[-1] if rests else np.array(camera.centre_px)


def _teach(folder: Path, name: str, frame: np.ndarray, fovea_px: np.ndarray) -> str:
    frame = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.ndim == 2 else frame
    fovea = Box(*np.rint([fovea_px - FOVEA_PX / 2, fovea_px + FOVEA_PX / 2]).astype(int).ravel().tolist())
    mask = separate_filmed(frame, fovea)
    if mask is None:
        raise InputError("nothing in the fovea stands out from its surroundings; draw a box in the console instead")
    library, shots = Library.load(folder), [masked_shot("the fovea", SEPARATED, frame, mask)]
    [outcome] = teach_lessons(library, folder, {name: shots})
    preview = write_preview(library, folder, name, shots)
    taught = f"taught view {len(library.views(name))} of {name} from the box {','.join(map(str, Box.around(mask)))}"
    return "; ".join([taught, *[f"preview: {preview}"] * bool(preview), *(each.message for each in outcome.advice)])
