"""Read and write image files."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from active_vision.checks import MOST_PIXELS
from active_vision.errors import InputError
from active_vision.library.pixels import colours_and_mask
from active_vision.retina.halving import halved

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM")
# Pictures that cannot be read are listed too, so that they are reported and not passed over as strays.
IMAGE_SUFFIXES = frozenset(
    [".bmp", ".gif", ".jfif", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"]
).union([".avif", ".heic", ".heif", ".hif", ".jp2", ".jxl"])
_UNREADABLE_SIGNATURES = {
    b"ftyphei": "HEIC",
    b"ftypmif1": "HEIC",
    b"ftypavi": "AVIF",
    b"JXL ": "JPEG XL",
    b"jP  ": "JPEG 2000",
    b"%PDF": "PDF",
    b"<svg": "SVG",
}
_RAW_SUFFIXES = frozenset([".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2"])


def image_files(folder: Path, suffixes: frozenset[str] = IMAGE_SUFFIXES) -> list[Path]:
    """The images directly in a folder, by name, without hidden files and other strays."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and not path.is_dir()
    )


def read_image(path: Path, enough_px: int | None = None) -> np.ndarray:
    """An image file as upright uint8 BGR."""
    return read_view(path, enough_px)[0]


def read_view(path: Path, enough_px: int | None = None) -> tuple[np.ndarray, np.ndarray | None]:
    """A picture as upright uint8 BGR, and the mask that its transparency gives, if any of it is transparent.

    A large picture with no mask is halved, which is faster, for as long as both its sides keep `enough_px`.
    """
    if path.suffix.lower() in _RAW_SUFFIXES:  # Pillow would take most of these for TIFFs, and read their thumbnail
        raise InputError(f"cannot read {path}: it is a camera's raw file; export it as JPEG")
    try:
        # Given a name, Pillow would map the file, and then scramble a TIFF that is stored on its side.
        with _pillow_within_our_limit(), path.open("rb") as file, Image.open(file, formats=_FORMATS) as stored:
            if enough_px:
                stored.draft(stored.mode, (enough_px, enough_px))
            image, mask = colours_and_mask(stored, path)
    except Image.DecompressionBombError as error:
        raise InputError(f"cannot read {path}: it has more than {MOST_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise InputError(f"cannot read {path}: {_why_unreadable(path)}") from error
    except (OSError, SyntaxError, ValueError, EOFError, TypeError) as error:
        cause = getattr(error, "strerror", None) or (error if isinstance(error, InputError) else "it is damaged")
        raise InputError(f"cannot read {path}: {cause}") from error
    while enough_px and mask is None and min(image.shape[:2]) >= 2 * enough_px:
        image = halved(image)
    return image, mask


@contextmanager
def _pillow_within_our_limit() -> Iterator[None]:
    """It refuses, before decoding, what has twice its MAX_IMAGE_PIXELS. It warns of less, and of odd metadata."""
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_PIXELS // 2
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = usual


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(16)
    for signature, name in _UNREADABLE_SIGNATURES.items():
        if signature in start:
            return f"it is in {name} format; export it as JPEG or PNG"
    return "it is damaged, or not a JPEG, PNG, WebP, TIFF, BMP or GIF image" if start else "it is empty"


def read_mask(path: Path) -> np.ndarray:
    """A mask file as booleans: its opaque part or, if it has no transparency, all that is not black."""
    image, opaque = read_view(path)
    if opaque is not None:
        return opaque
    levels = np.maximum.reduce(cv2.split(image))
    return levels > levels.max() // 8  # JPEG leaves specks around a mask's edges


def check_image_name(path: Path) -> None:
    if not (path.suffix.lower() in IMAGE_SUFFIXES and cv2.haveImageWriter(f"image{path.suffix}")):
        raise InputError(f"cannot write {path}: end its name with .png or .jpg")


def write_image(path: Path, image: np.ndarray) -> None:
    """Write an image in the format that its suffix names."""
    check_image_name(path)
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def shrunk(image: np.ndarray, longest_side_px: int) -> np.ndarray:
    """The image, reduced if need be to fit a square."""
    while max(image.shape[:2]) >= 2 * longest_side_px and min(image.shape[:2]) > 1:
        image = halved(image)
    zoom = longest_side_px / max(image.shape[:2])
    if zoom >= 1:
        return image
    size = max(1, round(image.shape[1] * zoom)), max(1, round(image.shape[0] * zoom))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
