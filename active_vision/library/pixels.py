"""Turn a picture as its file stores it into upright 8-bit BGR, without holding it more than twice."""

from __future__ import annotations

import io
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageCms

from active_vision.errors import InputError

_STRIP_PIXELS = 1 << 18
_ORIENTATION_TAG = 0x0112
# For each EXIF orientation: whether to transpose, and then the axis to flip about, as cv2.flip numbers them.
_ORIENTATIONS = {2: (0, 1), 3: (0, -1), 4: (0, 0), 5: (1, None), 6: (1, 1), 7: (1, -1), 8: (1, 0)}
_DEEP_FORMATS = ("PNG", "TIFF", "PPM")
_BRIGHTEST_OF_14_BITS = 64


def colours_and_mask(stored: Image.Image, path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """The upright picture, and its opaque part if any of it is transparent. It closes `stored`, to free its pixels."""
    if stored.mode == "F":
        raise InputError("its pixels are floating-point; save it with 8 or 16 bits")
    stored.load()
    if stored.mode.startswith("I"):
        image, alpha = cv2.cvtColor(_in_8_bits(np.asarray(stored)), cv2.COLOR_GRAY2BGR), None
    else:
        image, alpha = _converted(stored)
    if stored.format in _DEEP_FORMATS and stored.mode in ("RGB", "RGBA") and image.max() <= _BRIGHTEST_OF_14_BITS:
        # Of 16-bit colour Pillow keeps the high byte, which a machine-vision camera leaves nearly empty.
        levels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
        image = _in_8_bits(levels[..., :3]) if getattr(levels, "dtype", None) == np.uint16 else image
    orientation = _orientation(stored)
    stored.close()
    if alpha is None or alpha.min() > alpha.max() // 2:
        return _upright(image, orientation), None
    return _upright(image, orientation), _upright(alpha, orientation) > alpha.max() // 2


def _in_8_bits(levels: np.ndarray) -> np.ndarray:
    """Machine-vision cameras fill only the low 10, 12 or 14 of the 16 bits."""
    bits = min(max(int(levels.max()).bit_length(), 8), 16)
    return (levels >> (bits + bits % 2 - 8)).clip(0, 255).astype(np.uint8)


def _converted(stored: Image.Image) -> tuple[np.ndarray, np.ndarray | None]:
    """BGR in sRGB, and alpha. Strip by strip, since each of Pillow's steps makes a copy."""
    (width, height), has_alpha = stored.size, stored.mode in ("RGBA", "LA", "PA") or "transparency" in stored.info
    image = np.empty((height, width, 3), np.uint8)
    alpha = np.empty((height, width), np.uint8) if has_alpha else None
    mode = "CMYK" if stored.mode == "CMYK" else "RGB"
    to_srgb, rows = _transform_to_srgb(stored.info.get("icc_profile"), mode), max(_STRIP_PIXELS // width, 1)
    for top in range(0, height, rows):
        strip = stored.crop((0, top, width, min(top + rows, height)))
        if alpha is not None:
            strip = strip.convert("RGBA")
            alpha[top : top + rows] = np.asarray(strip.getchannel("A"))
        strip = strip if to_srgb is None else to_srgb.apply(strip.convert(mode))
        pixels = (strip if strip.mode == "RGB" else strip.convert("RGB")).tobytes("raw", "BGR")
        image[top : top + rows] = np.frombuffer(pixels, np.uint8).reshape(-1, width, 3)
    return image, alpha


def _transform_to_srgb(embedded: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Phones save in wider gamuts, whose numbers would be duller colours to a robot's camera."""
    if embedded:
        with suppress(OSError, ImageCms.PyCMSError):  # viewers too ignore a profile that is damaged or does not fit
            profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
            if "sRGB" not in ImageCms.getProfileDescription(profile):
                return ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    return None


def _orientation(stored: Image.Image) -> int:
    if stored.format != "TIFF":  # which Pillow turns as it loads
        with suppress(SyntaxError, ValueError):  # viewers too show a picture whose EXIF is damaged
            return stored.getexif().get(_ORIENTATION_TAG, 1)
    return 1


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    is_transposed, flip = _ORIENTATIONS.get(orientation, (0, None))
    pixels = cv2.transpose(pixels) if is_transposed else pixels
    return pixels if flip is None else cv2.flip(pixels, flip, pixels)
