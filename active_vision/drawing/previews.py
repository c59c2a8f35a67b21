"""Draw what was taught: each view's mask and its network of salient points."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from active_vision.drawing.overlay import CONFIRMED, label
from active_vision.library.files import replacing
from active_vision.library.folder import preview_path
from active_vision.library.lessons import Scene, Shot
from active_vision.library.library import Library
from active_vision.recognition.network import COVER, SALIENCE, U, V

_TILE_PX = 224
_COLUMNS = 4
_POINTS_DRAWN = 40
_GROUND = 40
_JPEG_QUALITY = 75
_HEAT = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], cv2.COLORMAP_AUTUMN)[::-1, 0].tolist()


def write_preview(library: Library, folder: Path, name: str, shots: Sequence[Shot] = ()) -> Path | None:
    """Put an object's preview in its library's folder. Returns its path, or None if the folder cannot take it."""
    path, sheet = preview_path(folder, name), draw_preview(library, name, shots)
    encoded = cv2.imencode(".jpg", sheet, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1]
    with suppress(OSError):
        with replacing(path, durable=False) as file:
            file.write(encoded.tobytes())
        return path
    return None


def draw_preview(library: Library, name: str, shots: Sequence[Shot] = ()) -> np.ndarray:
    """A numbered tile for each view. Those that came from `shots` are shown in their dimmed surroundings."""
    compiled, views = library.compile().objects[name], library.views(name)
    scenes = {shot.view: shot.scene for shot in shots}
    columns = min(len(views), _COLUMNS if len(views) <= 16 else 2 * _COLUMNS)
    sheet = np.full((-(-len(views) // columns) * _TILE_PX, columns * _TILE_PX, 3), _GROUND, np.uint8)
    for row, view in enumerate(views):
        top, left = row // columns * _TILE_PX, row % columns * _TILE_PX
        tile = _tile(view.decoded(), scenes.get(view), compiled.network_points[row], compiled.bounds[row])
        label(tile, str(row + 1), (0, 0), 13)
        sheet[top + 2 : top + 2 + tile.shape[0], left + 2 : left + 2 + tile.shape[1]] = tile
    return sheet


def _tile(picture: np.ndarray, scene: Scene | None, points: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    if scene is None:
        ground, place = np.full((*picture.shape[:2], 3), _GROUND, np.uint8), np.array([0.03, 0.03, 0.97, 0.97])
    else:
        ground, place = scene.thumbnail.decoded()[..., :3] // 2, np.array(scene.place)
    size = np.maximum(np.rint(np.multiply(ground.shape[1::-1], (_TILE_PX - 4) / max(ground.shape))), 8).astype(int)
    tile = cv2.resize(ground, tuple(size.tolist()), interpolation=cv2.INTER_AREA)
    low, high = np.floor(place[:2] * size).astype(int), np.ceil(place[2:] * size).astype(int)
    cutout = cv2.resize(picture, tuple((high - low).tolist()), interpolation=cv2.INTER_AREA)
    mask = (cutout[..., 3] > 127).astype(np.uint8)
    np.copyto(tile[low[1] : high[1], low[0] : high[0]], cutout[..., :3], where=mask[..., None] > 0)
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=tuple(low.tolist()))[0]
    cv2.drawContours(tile, outlines, -1, CONFIRMED, 1, cv2.LINE_AA)

    points = points[points[:, COVER] > 0]
    points = points[np.argsort(points[:, SALIENCE])[-min(_POINTS_DRAWN, 1 + int(mask.sum()) // 200) :]]
    places_px = low + (points[:, [U, V]] - bounds[:2]) / (bounds[2:] - bounds[:2]) * (high - low)
    heats = np.clip(510 * (points[:, SALIENCE] - 0.5), 0, 255).astype(int)
    for (x_px, y_px), heat in zip(places_px.astype(int).tolist(), heats.tolist(), strict=True):
        cv2.circle(tile, (x_px, y_px), 3, (255, 255, 255), -1, cv2.LINE_AA)
        cv2.circle(tile, (x_px, y_px), 2, _HEAT[heat], -1, cv2.LINE_AA)
    return tile
