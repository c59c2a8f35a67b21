"""The retina: a half-octave Gaussian pyramid in opponent colour, cropped around the fixations.

Coarse levels span the frame (the periphery); finer ones exist only in a window at each fovea.
Coordinates are continuous, with pixel centres at i + 0.5, so a frame position is a level
position times the level's scale.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from active_vision.retina.halving import halved
from active_vision.retina.kernels import helper, kernel
from active_vision.retina.lanes import load4, load16, pixel, store

FOVEA_PX = 128
"""The side of a fovea's window, in pixels of each level."""
PERIPHERY_PIXELS = 80_000
"""The most pixels that a level may have and still span the frame."""
WHITE = 8192.0
"""The luminance of white, and the alpha of an opaque pixel."""
LEVEL_SIGMA_PX = 0.9
SMALLEST_LEVEL_PX = 8

# Columns of Retina.windows.
LEVEL, LEFT, TOP, WIDTH, HEIGHT, START, FOVEA = range(7)
PERIPHERY = -1
"""The FOVEA column of a window that belongs to no fovea."""

_CAMERA_SIGMA_PX = 0.5
_TAPS = 6
_NEVER_NARROWED_PIXELS = 7_500  # such levels cost little, and show the light and the motion in the whole frame
_NARROWED_MARGIN_PX = 6.0  # of the coarsest narrowed level
_SPARE_PIXELS = 4  # rows are read four pixels at a time, so the last read may overhang

# Rows: what blue, green and red add to luminance, red-green and yellow-blue.
OPPONENTS = np.array([[0.15, 0.0, -0.6, 0.0], [0.55, -0.7, 0.3, 0.0], [0.3, 0.7, 0.3, 0.0]])
# The square root turns most of a change in lighting into a gain, and evens out sensor noise.
_RESPONSES = (WHITE * np.sqrt((np.arange(256) + 4) / 259)[None, :, None] * OPPONENTS[:, None, :]).astype(np.float32)


class Retina(NamedTuple):
    """Packed level windows."""

    pixels: np.ndarray
    """(n, 4) int16: luminance, red-green, yellow-blue and alpha. Colour is premultiplied by alpha."""
    windows: np.ndarray
    """(k, 7) int64, one row per window; the periphery's come first, from fine to coarse."""
    width_px: int
    height_px: int
    monochrome: bool

    def window_image(self, window: int) -> np.ndarray:
        """One window, as a (height, width, 4) view."""
        width, height, start = self.windows[window, [WIDTH, HEIGHT, START]]
        return self.pixels[start : start + width * height].reshape(height, width, 4)

    @property
    def periphery_level(self) -> int:
        """The finest level that belongs to no fovea."""
        return int(self.windows[0, LEVEL])


def level_scale(level: float) -> float:
    """Frame pixels per pixel of a level."""
    return float(2.0 ** (level / 2))


def periphery_level(width_px: int, height_px: int, periphery_pixels: float = PERIPHERY_PIXELS) -> int:
    """The finest level that spans a frame of this size."""
    return math.ceil(math.log2(max(width_px * height_px / periphery_pixels, 1)))


def is_monochrome(image: np.ndarray) -> bool:
    """Whether an image holds no colour, even if it is stored with three channels."""
    return image.ndim == 2 or image.shape[2] < 3 or _is_grey(_read_only(np.ascontiguousarray(image)))


@kernel
def _is_grey(image: np.ndarray) -> bool:
    step = max(1, max(image.shape) // 48)
    for row in range(0, image.shape[0], step):
        for column in range(0, image.shape[1], step):
            blue, green, red = np.int32(image[row, column, 0]), image[row, column, 1], np.int32(image[row, column, 2])
            if max(abs(blue - green), abs(red - green)) > 2:
                return False
    return True


def _read_only(image: np.ndarray) -> np.ndarray:
    view = image.view()
    view.flags.writeable = False  # so that writable and read-only frames share one compiled kernel
    return view


class Eye:
    """Cuts retinas from one frame (uint8 grey, BGR or BGRA). The periphery is computed once.

    A `region_px` (left, top, right, bottom) narrows the periphery's finest levels to its surroundings.
    """

    def __init__(
        self, frame: np.ndarray, periphery_pixels: float = PERIPHERY_PIXELS, region_px: Sequence[float] | None = None
    ) -> None:
        height_px, width_px = frame.shape[:2]
        level = periphery_level(width_px, height_px, periphery_pixels)
        self._octaves = [np.ascontiguousarray(frame)]
        narrowed = (
            0 if region_px is None else max(periphery_level(width_px, height_px, _NEVER_NARROWED_PIXELS) - level, 0)
        )
        windows = _periphery_windows(level, width_px, height_px, narrowed, np.array(region_px or (0, 0, 0, 0), float))
        pixels = _build_periphery(windows, self._octave(level), narrowed, self._octave(level + narrowed))
        self.periphery = Retina(pixels, windows, width_px, height_px, is_monochrome(self._octaves[level // 2]))

    def look(self, foveae_px: Sequence[Sequence[float]] | np.ndarray, finest_level: int = 0) -> Retina:
        """The periphery, and the finer levels around each (x, y)."""
        periphery = self.periphery
        rows, start = [], len(periphery.pixels)
        for fovea, (x_px, y_px) in enumerate(foveae_px):
            for level in range(finest_level, periphery.periphery_level):
                left, width = _span(x_px, periphery.width_px, level)
                top, height = _span(y_px, periphery.height_px, level)
                rows.append((level, left, top, width, height, start, fovea))
                start += width * height
        if not rows:
            return periphery
        pixels = np.empty((start + _SPARE_PIXELS, 4), np.int16)
        pixels[: len(periphery.pixels)], pixels[start:] = periphery.pixels, 0
        windows = np.array(rows, np.int64)
        for window in windows:
            _cut_window(self._octave(window[LEVEL]), pixels, window)
        return periphery._replace(pixels=pixels, windows=np.concatenate([periphery.windows, windows]))

    def _octave(self, level: int) -> np.ndarray:
        while len(self._octaves) <= level // 2:
            self._octaves.append(halved(self._octaves[-1]))
        return _read_only(np.atleast_3d(self._octaves[level // 2]))


def _span(centre_px: float, frame_px: int, level: int) -> tuple[int, int]:
    scale = level_scale(level)
    extent = max(2, int(frame_px / scale))
    size = min(FOVEA_PX, extent)
    return min(max(round(centre_px / scale - size / 2), 0), extent - size), size


@kernel
def _periphery_windows(first_level: int, width_px: int, height_px: int, narrowed: int, region_px: np.ndarray) -> Any:
    count = max(1, int(2 * np.log2(min(width_px, height_px) / SMALLEST_LEVEL_PX)) + 1 - first_level)
    windows, start = np.zeros((count, 7), np.int64), 0
    margin_px = _NARROWED_MARGIN_PX * 2.0 ** ((first_level + narrowed - 1) / 2)
    for index in range(count):
        window, scale = windows[index], 2.0 ** ((first_level + index) / 2)
        window[LEVEL], window[START], window[FOVEA] = first_level + index, start, PERIPHERY
        for axis in range(2):
            first, end = 0, max(2, int((height_px if axis else width_px) / scale))
            if index < narrowed:
                first = int(min(max((region_px[axis] - margin_px) / scale, 0), end - 2))
                end = int(min(max((region_px[2 + axis] + margin_px) / scale, first + 2), end))
            window[LEFT + axis], window[WIDTH + axis] = first, end - first
        start += window[WIDTH] * window[HEIGHT]
    return windows


@kernel
def _build_periphery(windows: np.ndarray, octave: np.ndarray, narrowed: int, coarse_octave: np.ndarray) -> np.ndarray:
    """Each level comes from the one before, unless that is narrowed and this one is not."""
    end = windows[-1, START] + windows[-1, WIDTH] * windows[-1, HEIGHT]
    pixels = np.empty((end + _SPARE_PIXELS, 4), np.int16)
    pixels[end:] = 0
    for index in range(len(windows)):
        if index in (0, narrowed):
            _cut_window(coarse_octave if index else octave, pixels, windows[index])
        else:
            _resample(pixels, windows[index - 1], pixels, windows[index], math.sqrt(2), LEVEL_SIGMA_PX)
    return pixels


@kernel
def _cut_window(octave: np.ndarray, pixels: np.ndarray, window: np.ndarray) -> None:
    """Fill a window straight from the frame, decimated to the octave at or just finer than its level."""
    ratio = math.sqrt(2) if window[LEVEL] % 2 else 1.0
    crop = np.zeros(7, np.int64)
    for origin, size, limit in ((LEFT, WIDTH, octave.shape[1]), (TOP, HEIGHT, octave.shape[0])):
        crop[origin] = min(max(int(window[origin] * ratio) - _TAPS // 2, 0), limit - 1)
        crop[size] = min(int((window[origin] + window[size]) * ratio) + _TAPS // 2, limit) - crop[origin]
    opponents = np.empty((crop[WIDTH] * crop[HEIGHT] + _SPARE_PIXELS, 4), np.int16)
    _convert_colour(octave, crop, opponents)
    _resample(opponents, crop, pixels, window, ratio, math.sqrt((LEVEL_SIGMA_PX * ratio) ** 2 - _CAMERA_SIGMA_PX**2))


@helper
def _convert_colour(image: np.ndarray, crop: np.ndarray, opponents: np.ndarray) -> None:
    channels = image.shape[2]
    green, red = min(1, channels - 1), min(2, channels - 1)
    left, width = crop[LEFT], crop[WIDTH]
    for row in range(crop[HEIGHT]):
        line = image[crop[TOP] + row]
        for column in range(width):
            x = np.uint64(left + column)
            value = (
                load4(_RESPONSES, 4 * line[x, 0])
                + load4(_RESPONSES, 4 * (256 + line[x, green]))
                + load4(_RESPONSES, 4 * (512 + line[x, red]))
                + pixel(0, 0, 0, WHITE)
            )
            if channels == 4:
                value *= line[x, 3] * (1 / 255)
            store(opponents, 4 * (row * width + column), value)


@kernel
def _gaussian_taps(origin: int, count: int, source_origin: int, ratio: float, sigma: float) -> tuple[Any, Any]:
    """For each output pixel along one axis: its first source index, and the weights from there on."""
    firsts, weights = np.empty(count, np.int64), np.empty((count, _TAPS), np.float32)
    decay = math.exp(-1 / sigma**2)
    for index in range(count):
        centre = (origin + index + 0.5) * ratio - 0.5 - source_origin
        firsts[index] = math.floor(centre) - (_TAPS // 2 - 1)
        weight, mass = 1.0, 0.0
        growth = math.exp((centre - firsts[index] - 0.5) / sigma**2)  # successive ratios of a Gaussian
        for tap in range(_TAPS):
            weights[index, tap] = weight
            mass += weight
            weight *= growth
            growth *= decay
        for tap in range(_TAPS):
            weights[index, tap] /= mass
    return firsts, weights


@kernel
def _resample(
    source: np.ndarray, within: np.ndarray, target: np.ndarray, window: np.ndarray, ratio: float, sigma: float
) -> None:
    """Blur by `sigma` source pixels and shrink by `ratio`, in one separable pass."""
    source_width, source_height, source_start = within[WIDTH], within[HEIGHT], within[START]
    width, start = window[WIDTH], window[START]
    first_columns, column_weights = _gaussian_taps(window[LEFT], width, within[LEFT], ratio, sigma)
    first_rows, row_weights = _gaussian_taps(window[TOP], window[HEIGHT], within[TOP], ratio, sigma)
    margin = 2 * _TAPS
    line = np.empty(4 * (source_width + 2 * margin), np.float32)
    starts = np.empty(_TAPS, np.int64)
    for row in range(window[HEIGHT]):
        for tap in range(_TAPS):
            starts[tap] = 4 * (source_start + source_width * min(max(first_rows[row] + tap, 0), source_height - 1))
        for at in range(0, 4 * source_width, 16):
            blurred = load16(source, starts[0] + at) * row_weights[row, 0]
            for tap in range(1, _TAPS):
                blurred += load16(source, starts[tap] + at) * row_weights[row, tap]
            store(line, 4 * margin + at, blurred)
        for extra in range(margin):
            store(line, 4 * extra, load4(line, 4 * margin))
            store(line, 4 * (margin + source_width + extra), load4(line, 4 * (margin + source_width - 1)))
        for column in range(width):
            at = 4 * (margin + first_columns[column])
            value = load4(line, at) * column_weights[column, 0]
            for tap in range(1, _TAPS):
                value += load4(line, at + 4 * tap) * column_weights[column, tap]
            store(target, 4 * (start + row * width + column), value)
