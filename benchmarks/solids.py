"""Render scanned and made-up solids from any side, to generate scenes with real parallax and shading."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

_SURFACE_POINTS = 250_000
_RADIUS_PX = 130


@dataclass(frozen=True)
class Lamp:
    """One light, and how a surface mirrors it."""

    direction: np.ndarray
    share: float
    """Of all the light; the rest comes from everywhere."""
    gloss: float
    polish: float
    """The exponent of the highlight: 4 is a broad sheen, 40 a spot."""

    @classmethod
    def random(cls, random: np.random.Generator) -> Lamp:
        direction = random.normal([0, -0.9, -0.8], 0.5)
        direction /= np.linalg.norm(direction)
        return cls(direction, random.uniform(0.3, 0.9), random.uniform(0, 1.2), 4 * 10 ** random.random())


class Solid:
    """A dense cloud of coloured surface points, with z up."""

    def __init__(self, points: np.ndarray, normals: np.ndarray, colours: np.ndarray) -> None:
        points = points - (points.max(axis=0) + points.min(axis=0)) / 2
        self._points = (points / np.linalg.norm(points, axis=1).max()).astype(np.float32)
        self._normals = (normals / np.linalg.norm(normals, axis=1, keepdims=True)).astype(np.float32)
        self._colours = colours.astype(np.float32)

    def render(
        self, azimuth_deg: float, elevation_deg: float, lamp: Lamp | None = None, distance_radii: float = 6
    ) -> np.ndarray:
        """A BGRA picture, evenly lit if there is no lamp."""
        rotation = (
            cv2.Rodrigues(np.array([math.radians(90 + elevation_deg), 0, 0]))[0]
            @ cv2.Rodrigues(np.array([0, 0, math.radians(azimuth_deg)]))[0]
        ).astype(np.float32)
        facing = np.flatnonzero(self._normals @ rotation[2] < 1.2 / distance_radii)
        points = self._points[facing] @ rotation.T
        columns, rows = (_RADIUS_PX * (1.1 + points[:, :2] / (1 + points[:, 2:] / distance_radii))).astype(int).T
        far_first = np.argsort(-points[:, 2])
        nearest = np.full((round(2.2 * _RADIUS_PX),) * 2, -1)
        nearest[rows[far_first], columns[far_first]] = facing[far_first]
        depths = np.where(nearest >= 0, (self._points @ rotation[2])[nearest], np.float32(9))
        nearest[depths > cv2.medianBlur(depths, 3) + 0.03] = -1  # seen through a gap between nearer points
        seen = nearest[nearest >= 0]
        colours = self._colours[seen]
        if lamp is not None:
            lit = np.maximum(self._normals[seen] @ rotation.T @ lamp.direction, 0)[:, None]
            colours = colours * (1.1 - lamp.share + lamp.share * lit) + 255 * lamp.gloss * lamp.share * lit**lamp.polish
        picture = np.zeros((*nearest.shape, 4), np.uint8)
        picture[nearest >= 0] = np.c_[colours.clip(0, 255), np.full(len(seen), 255)]
        for _ in range(2):
            picture = np.where(picture[..., 3:] > 0, picture, cv2.medianBlur(picture, 3))
        left, top, width, height = cv2.boundingRect(picture[..., 3])
        return picture[top : top + height, left : left + width]


def scanned(folder: Path, random: np.random.Generator) -> Solid:
    """From an OBJ triangle mesh with one texture."""
    lines = [line.split() for line in next(folder.glob("*.obj")).read_text().splitlines() if line]
    vertices, texels = (np.array([line[1:] for line in lines if line[0] == key], float) for key in ("v", "vt"))
    faces = np.array([[part.split("/")[:2] for part in line[1:]] for line in lines if line[0] == "f"], int) - 1
    triangles = vertices[faces[..., 0]]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    chosen = random.choice(len(faces), _SURFACE_POINTS, p=areas / areas.sum())
    mix = random.dirichlet([1, 1, 1], _SURFACE_POINTS)[..., None]
    texture = cv2.imread(str(next(path for path in folder.iterdir() if path.suffix in (".png", ".jpg"))))
    colours = _sample(texture, (texels[faces[chosen, :, 1]] * mix).sum(axis=1))
    return Solid((triangles[chosen] * mix).sum(axis=1), normals[chosen], colours)


def made_up(labels: Sequence[np.ndarray], random: np.random.Generator) -> Solid:
    """Something like a tool, a toy or a bottle: a few rounded blocks in a few paints, with bands and small labels."""
    bright = random.integers([0, 130, 150], [180, 250, 250], (1, 2, 3)).astype(np.uint8)
    paints = [*cv2.cvtColor(bright, cv2.COLOR_HSV2BGR)[0], np.full(3, random.choice([35, 50, 140, 225]))]
    count, centre, parts = int(random.integers(2, 6)), np.zeros(3), []
    for _ in range(count):
        radii = random.uniform([0.18, 0.18, 0.35], [0.5, 0.5, 1.0])
        points, normals = _block(radii, _SURFACE_POINTS // count, random)
        colours = _paint(points / radii, paints, labels[int(random.integers(len(labels)))], random)
        turn = cv2.Rodrigues(random.normal(0, 0.15, 3))[0] @ np.roll(np.eye(3), random.choice([0, 0, 1, 2]), axis=0)
        parts.append((points @ turn.T + centre, normals @ turn.T, colours))
        centre = centre + turn[:, 2] * radii[2] * random.choice([-1, 1]) + random.normal(0, 0.12, 3)
    return Solid(*(np.concatenate(part) for part in zip(*parts, strict=True)))


def _block(radii: np.ndarray, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points and normals of a superquadric: a box, a cylinder, an egg, or something between."""
    points = random.uniform(-1, 1, (count, 3))
    points[np.arange(count), random.choice(3, count, p=1 / radii / (1 / radii).sum())] = random.choice([-1, 1], count)
    around, along = int(random.choice([2, 2, 4, 10])), int(random.choice([3, 6, 12]))
    girth = np.linalg.norm(points[:, :2], around, axis=1, keepdims=True) + 1e-9
    reach = (girth**along + np.abs(points[:, 2:]) ** along) ** (1 / along)
    points, girth = points / reach, girth / reach
    slopes = np.c_[
        np.abs(points[:, :2] / girth) ** (around - 1) * girth ** (along - 1), np.abs(points[:, 2]) ** (along - 1)
    ]
    return points * radii, np.sign(points) * slopes / radii


def _paint(places: np.ndarray, paints: list[np.ndarray], label: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The colours of a block's points, which lie from -1 to 1 on each axis."""
    colours = np.tile(paints[random.choice(3, p=[0.55, 0.1, 0.35])], (len(places), 1)).astype(float)
    for _ in range(random.integers(3)):
        band = np.abs(places[:, random.choice([0, 2, 2])] - random.uniform(-1, 1)) < random.uniform(0.05, 0.4)
        colours[band] = paints[random.integers(3)]
    if random.random() < 0.6:
        on_label = (places[:, [int(random.integers(2)), 2]] - [0, random.uniform(-0.4, 0.4)]) / random.uniform(
            0.3, 0.8, 2
        )
        inside = np.abs(on_label).max(axis=1) < 1
        small = cv2.resize(label[..., :3], (48, 64), interpolation=cv2.INTER_AREA)
        colours[inside] = _sample(small, (on_label[inside] + 1) / 2)
    return colours


def _sample(texture: np.ndarray, places: np.ndarray) -> np.ndarray:
    u, v = places.clip(0, 0.9999).T
    return texture[((0.9999 - v) * texture.shape[0]).astype(int), (u * texture.shape[1]).astype(int)]
