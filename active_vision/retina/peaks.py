"""Where colour contrast peaks in a window: the places at which vectors are worth measuring."""

from __future__ import annotations

import math

import numpy as np

from active_vision.retina.kernels import inline, kernel
from active_vision.retina.lanes import load16, pixel, store
from active_vision.retina.pyramid import HEIGHT, START, WHITE, WIDTH

CHROMA_POWER = 1.44
"""How much more a colour difference counts than an equal difference of luminance, when squared."""
_BORDER_PX = 3
_FAINTEST_CONTRAST = 0.0015
_EDGE_PENALTY = 0.5
_TILE_PX = 32
_TYPICAL_CONTRAST = 0.003
_ADAPTATION = 0.75


@kernel
def strongest_peaks(pixels: np.ndarray, window: np.ndarray, most: int) -> np.ndarray:
    """At most `most` rows of x, y (pixel indices) and contrast (a share of white)."""
    width, height = window[WIDTH], window[HEIGHT]
    if min(width, height) <= 2 * _BORDER_PX:
        return np.empty((0, 3), np.float32)
    energy = _blob_energy(pixels, window)
    places = _local_maxima(energy)
    flat = energy.ravel()
    strengths = np.empty(len(places), np.float32)
    for index in range(len(places)):
        strengths[index] = math.sqrt(flat[places[index]]) / (4 * WHITE)
    merits = _against_neighbours(places, strengths, width, height)
    weakest = _threshold(merits, most)
    peaks, count = np.empty((most, 3), np.float32), 0
    for index in range(len(places)):
        if merits[index] > weakest and count < most:
            at = places[index]
            peaks[count, 0] = at % width + vertex(flat[at - 1], flat[at], flat[at + 1])
            peaks[count, 1] = at // width + vertex(flat[at - width], flat[at], flat[at + width])
            peaks[count, 2] = strengths[index]
            count += 1
    return peaks[:count]


@kernel
def _against_neighbours(places: np.ndarray, strengths: np.ndarray, width: int, height: int) -> np.ndarray:
    """Discount peaks among strong ones, so that foliage does not take every place from a faint or plain object."""
    columns = width // _TILE_PX + 1
    tiles, means = np.empty(len(places), np.int32), np.zeros((height // _TILE_PX + 1) * columns, np.float32)
    counts = np.zeros_like(means)
    for index in range(len(places)):
        row = int((places[index] + np.float32(0.5)) * np.float32(1 / width))
        tiles[index] = row // _TILE_PX * columns + (places[index] - row * width) // _TILE_PX
        means[tiles[index]] += strengths[index]
        counts[tiles[index]] += 1
    for tile in range(len(means)):
        means[tile] = (1 + means[tile] / max(counts[tile], 1) / _TYPICAL_CONTRAST) ** -_ADAPTATION
    merits = np.empty_like(strengths)
    for index in range(len(places)):
        merits[index] = strengths[index] * means[tiles[index]]
    return merits


@kernel
def _blob_energy(pixels: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The squared Laplacian over the channels, less a share of its anisotropy: a point slides along an edge."""
    width, height, start = window[WIDTH], window[HEIGHT], window[START]
    energy, line = np.zeros((height, width), np.float32), np.zeros(4 * width + 16, np.float32)
    gains, down = pixel(1, CHROMA_POWER, CHROMA_POWER, 0), 4 * width
    for row in range(2, height - 2):
        for offset in range(8, down - 8, 16):
            at = 4 * start + row * down + offset
            centre = load16(pixels, at) * 2
            xx = load16(pixels, at - 8) + load16(pixels, at + 8) - centre
            yy = load16(pixels, at - 2 * down) + load16(pixels, at + 2 * down) - centre
            falling = load16(pixels, at - down - 4) + load16(pixels, at + down + 4)
            xy = (falling - load16(pixels, at - down + 4) - load16(pixels, at + down - 4)) * 1.5
            store(line, offset, ((xx + yy) * (xx + yy) - ((xx - yy) * (xx - yy) + xy * xy) * _EDGE_PENALTY) * gains)
        sums = energy[row]
        for column in range(width):
            sums[column] = line[4 * column] + line[4 * column + 1] + line[4 * column + 2]
    return energy


@kernel
def _local_maxima(energy: np.ndarray) -> np.ndarray:
    """Flat indices of the pixels that top their eight neighbours."""
    height, width = energy.shape
    places, is_peak, count = np.empty(width * height // 4 + 1, np.int32), np.zeros(width, np.uint8), 0
    floor = np.float32((4 * WHITE * _FAINTEST_CONTRAST) ** 2)
    for row in range(_BORDER_PX, height - _BORDER_PX):
        above, here, under = energy[row - 1], energy[row], energy[row + 1]
        for left in range(width - 2):
            earlier = max(max(above[left], above[left + 1]), max(above[left + 2], max(here[left], floor)))
            later = max(max(under[left], under[left + 1]), max(under[left + 2], here[left + 2]))
            is_peak[left + 1] = (here[left + 1] > earlier) & (here[left + 1] >= later)
        for column in range(np.uint64(_BORDER_PX), np.uint64(width - _BORDER_PX)):
            places[np.uint64(count)] = row * width + np.int64(column)
            count += is_peak[column]
    return places[:count]


@inline
def _threshold(strengths: np.ndarray, most: int) -> np.float32:
    """A strength that at most `most` peaks exceed, by bisection, which vectorizes as sorting does not."""
    low, high = np.float32(0), np.float32(2)
    if len(strengths) <= most:
        return low
    for _ in range(14):
        middle, stronger = np.float32(0.5) * (low + high), np.int32(0)
        for index in range(len(strengths)):
            stronger += strengths[index] > middle
        low, high = (middle, high) if stronger > most else (low, middle)
    return low


@inline
def vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three samples peaks, relative to the middle one."""
    return 0.5 * (after - before) / ((peak - before) + (peak - after))
