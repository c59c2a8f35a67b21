"""Images to and from ROS messages. Decoded frames are uint8 BGR or grey."""

from __future__ import annotations

import sys
from io import BytesIO

import cv2
import numpy as np
import PIL.Image
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from active_vision.checks import checked_image
from active_vision.errors import InputError
from active_vision.ros.cdr import RawImage

# ROS names a Bayer pattern by its first two rows, and OpenCV by the second row's second and third pixels.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{f"bayer_{pattern}": (1, conversion) for pattern, conversion in _BAYER.items()},
}
# Encoding -> bytes per channel, channels, and OpenCV's conversion to BGR.
_ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *layout) for name, layout in _LAYOUTS.items() for size in (1, 2)},
    **dict.fromkeys(["uyvy", "yuv422"], (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(["yuyv", "yuv422_yuy2"], (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    "8UC1": (1, 1, None),
    "8UC3": (1, 3, None),
}
_FEWEST_WIDE_BITS = 10


def image_message(image: np.ndarray, header: Header) -> Image:
    encoding = "mono8" if image.ndim == 2 else "bgr8"
    message = Image(header=header, height=image.shape[0], width=image.shape[1], encoding=encoding, step=image[0].nbytes)
    message.data.frombytes(np.ascontiguousarray(image).reshape(-1).data)
    return message


def stated_size_px(message: RawImage | CompressedImage) -> tuple[int, int]:
    """A picture's width and height, without decoding it."""
    if not isinstance(message, CompressedImage):
        return message.width, message.height
    try:
        return PIL.Image.open(BytesIO(message.data)).size
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise _damaged(message) from error


def read_image_message(message: Image | RawImage | CompressedImage) -> np.ndarray:
    """The picture in a message, with which it may share memory."""
    if isinstance(message, CompressedImage):
        return checked_image(_decompressed(message))
    return checked_image(_converted(message) if message.encoding in _ENCODINGS else _bridged(message))


def _converted(message: Image | RawImage) -> np.ndarray:
    size, channels, conversion = _ENCODINGS[message.encoding]
    width, height, step = message.width, message.height, message.step
    described = f"a {width}x{height} {message.encoding} frame"
    if not width * height or step < width * channels * size or len(message.data) < step * height:
        raise InputError(f"{described} cannot be {len(message.data):,} bytes in rows of {step:,}")
    kind = f"{'>' if message.is_bigendian else '<'}u{size}"
    image: np.ndarray = np.ndarray((height, width, channels), kind, message.data, 0, (step, channels * size, size))
    if size == 2:
        image = _narrowed(image.byteswap().view("=u2") if message.is_bigendian != (sys.byteorder == "big") else image)
    try:
        return image if conversion is None else cv2.cvtColor(image, conversion)
    except cv2.error as error:
        raise InputError(f"{described} cannot be converted: {error.err}") from error


def _narrowed(image: np.ndarray) -> np.ndarray:
    """16-bit samples as 8. Many drivers put a sensor's 10 or 12 bits at the low end, where they would be black."""
    used_bits = max(int(image.max()).bit_length(), _FEWEST_WIDE_BITS)
    return (image >> (used_bits + used_bits % 2 - 8)).astype(np.uint8)


def _decompressed(message: CompressedImage) -> np.ndarray:
    try:
        image = cv2.imdecode(np.frombuffer(message.data, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        image = None
    if image is None:
        raise _damaged(message)
    # image_transport writes "<original encoding>; jpeg compressed <stored encoding>", and leaves a mosaic as it is.
    original, _, stored = message.format.partition(";")
    if image.ndim == 2 and original.startswith("bayer_") and original in _ENCODINGS:
        return cv2.cvtColor(image, _ENCODINGS[original][2])
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 and "compressed rgb" in stored else image


def _damaged(message: CompressedImage) -> InputError:
    return InputError(f"a compressed frame in the format '{message.format}' is damaged, or neither JPEG nor PNG")


def _bridged(message: Image | RawImage) -> np.ndarray:
    try:
        from cv_bridge import CvBridge

        return np.asarray(CvBridge().imgmsg_to_cv2(message, "bgr8"))
    except Exception as error:  # under the wrong NumPy it fails in many ways
        raise InputError(f"the encoding '{message.encoding}' needs cv_bridge, which failed: {error}") from error
