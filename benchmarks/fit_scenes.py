"""Generated scenes on which the score's weights are fitted. No scene that is reported is among them.

Objects come from the suites' teaching pictures, from turntable views cut out by brightness, and from
renders of those scans that the tabletop suite does not hold. Backgrounds are the gaze suite's photos.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from active_vision.library.images import image_files, read_image
from active_vision.pipeline.evaluation import Suite
from active_vision.recognition.model import Model
from active_vision.recognition.statistics import Statistics, shipped_statistics
from active_vision.recognition.views import Allowance, compile_object
from benchmarks.scenes import (
    FRAME_PX,
    Camera,
    Placement,
    add_glare,
    box_of,
    fade,
    paste,
    photograph,
    smooth_noise,
    with_alpha,
)
from benchmarks.solids import Lamp, Solid, made_up, scanned

Pictures = dict[str, list[np.ndarray]]


@dataclass(frozen=True)
class Task:
    """A library's BGRA pictures, and scenes with their lists of name and box."""

    label: str
    taught: Pictures
    scenes: list[tuple[np.ndarray, list[dict[str, Any]]]]


@dataclass(frozen=True)
class _Staging:
    """How one kind of object is put in scenes."""

    objects_per_scene: tuple[int, int]
    width_px: tuple[float, float]
    most_tilt_deg: float
    wear: float
    """How often a picture is bent, glared or faded."""
    poor_cameras: float
    """How often the camera's tones and colours are far from true."""
    on_tables: float = 0.0
    """How often the background is plainer, and takes shadows."""


_SCENES_PER_LIBRARY = 50
_TAUGHT_SHARE = 0.55
_SMALL_THINGS = _Staging((3, 6), (55, 230), 20, 0.1, 0.3)
_SOLIDS = _Staging((2, 4), (90, 320), 15, 0.1, 1.0, 0.6)
_PRINTS = _Staging((1, 3), (90, 900), 50, 0.6, 0.8)


def fitting_tasks(suites: Path, libraries_per_kind: int, seed: int = 0) -> Iterator[Task]:
    """Tasks with large and small libraries of solid and flat objects, each drawn anew."""
    random = np.random.default_rng(seed)
    backgrounds = [read_image(path) for path in image_files(suites / "gaze" / "images")]
    eight, four, cartons, covers = (
        taught_pictures(suites / name) for name in ("clutter", "turntable", "cartons", "covers")
    )
    turned = turntable_cutouts(suites)
    prints = covers | {path.stem: [with_alpha(read_image(path), None)] for path in image_files(suites / "photos")[::6]}
    reported = {folder.name for folder in (suites / "tabletop" / "teach").iterdir()}
    scans = {
        path.name: scanned(path, random) for path in sorted((suites / "scans").iterdir()) if path.name not in reported
    }
    dome, ring, lit = renders(scans, random)
    labels = [pictures[0] for pictures in covers.values()]
    things_dome, things_ring, things = renders({f"thing {n}": made_up(labels, random) for n in range(30)}, random)
    for number in range(libraries_per_kind):
        for kind, teachable, shown, staging, taught_count in (
            ("eight views", eight, turned, _SMALL_THINGS, 65),
            ("four views", four, turned, _SMALL_THINGS, 30),
            ("few objects", eight, turned | things, _SMALL_THINGS, 6),
            ("cartons", cartons, cartons | dict(list(covers.items())[::6]), _PRINTS, 16),
            ("prints", prints, prints, _PRINTS, 90),
            ("few prints", prints, prints, _PRINTS, 6),
            ("solids, many views", dome, things | lit, _SOLIDS, 4),
            ("solids, eight views", ring, things | lit, _SOLIDS, 5),
            ("things, many views", things_dome, things | lit, _SOLIDS, 4),
            ("things, eight views", things_ring, things | lit, _SOLIDS, 12),
        ):
            taught = {name: teachable[name] for name in random.permutation(list(teachable))[:taught_count].tolist()}
            scenes = [_scene(list(taught), shown, staging, backgrounds, random) for _ in range(_SCENES_PER_LIBRARY)]
            yield Task(f"{kind} {number}", taught, scenes)


def taught_pictures(suite: Path) -> Pictures:
    """A suite's taught views as BGRA pictures."""
    pictures: Pictures = {}
    for name, image, mask in Suite(suite).teach_views():
        pictures.setdefault(name, []).append(with_alpha(image, mask))
    return pictures


def model_of(pictures: Pictures, statistics: Statistics | None = None) -> Model:
    """The model of some objects, by default with the shipped statistics."""
    statistics = statistics or shipped_statistics()
    allowance = Allowance.among(len(pictures))
    return Model({name: compile_object(views, statistics, allowance) for name, views in pictures.items()}, statistics)


def turntable_pictures(suites: Path) -> dict[str, list[Path]]:
    """Each turntable object's pictures from new viewpoints."""
    pictures: dict[str, list[Path]] = {}
    for path, name in Suite(suites / "turntable").truth.items():
        if path.startswith("whole"):
            pictures.setdefault(name, []).append(suites / "turntable" / path)
    return pictures


def cut_out(path: Path) -> np.ndarray:
    """A turntable picture as BGRA, without its dark backdrop."""
    image = read_image(path)
    bright = cv2.morphologyEx((image.max(axis=2) > 50).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    outline = max(cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    return with_alpha(image, cv2.fillPoly(np.zeros_like(bright), [outline], 1))


def turntable_cutouts(suites: Path) -> Pictures:
    return {name: list(map(cut_out, paths)) for name, paths in turntable_pictures(suites).items()}


def renders(solids: dict[str, Solid], random: np.random.Generator) -> tuple[Pictures, Pictures, Pictures]:
    """Evenly lit pictures to teach from, on a dome and on a ring, and pictures from anywhere under a lamp."""
    dome, ring, lit = {}, {}, {}
    for name, solid in solids.items():
        near = random.uniform(2.5, 6)
        dome[name] = [solid.render(turn, up, None, near) for turn in range(0, 360, 36) for up in (0, 30, 60)]
        ring[name] = [solid.render(turn, 20, None, near) for turn in range(0, 360, 45)]
        lit[name] = [
            solid.render(random.uniform(0, 360), random.uniform(-20, 70), Lamp.random(random), random.uniform(2.5, 8))
            for _ in range(30)
        ]
    return dome, ring, lit


def _scene(
    taught: list[str], shown: Pictures, staging: _Staging, backgrounds: list[np.ndarray], random: np.random.Generator
) -> tuple[np.ndarray, list[dict[str, Any]]]:
    frame = cv2.resize(backgrounds[random.integers(len(backgrounds))], FRAME_PX, interpolation=cv2.INTER_AREA)
    frame = np.ascontiguousarray(frame[:, :: random.choice([1, -1])], np.float32)
    on_table = random.random() < staging.on_tables
    if on_table:
        _lay_table(frame, backgrounds[random.integers(len(backgrounds))], random)
    untaught = [name for name in shown if name not in taught]
    truth, covered = [], np.zeros(frame.shape[:2], np.float32)
    for _ in range(random.integers(*staging.objects_per_scene, endpoint=True)):
        name = str(random.choice(taught if random.random() < _TAUGHT_SHARE else untaught))
        picture = worn(shown[name][random.integers(len(shown[name]))], staging.wear, random)
        cover = _place(frame, covered, picture, staging, random)
        if cover is not None:
            if on_table:
                _cast_shadow(frame, cover, covered, random)
            truth.append({"name": name, "box": box_of(cover)})
            _occlude(frame, box_of(cover), backgrounds, random)
    image = photograph(frame, random_camera(staging.poor_cameras, random), random)
    return image, [entry for entry in truth if entry["name"] in taught]


def _lay_table(frame: np.ndarray, photo: np.ndarray, random: np.random.Generator) -> None:
    """Cover most of a frame with a small piece of a photo, light or dark."""
    top, left = random.integers(np.array(photo.shape[:2]) - 40)
    piece = photo[top : top + 40, left : left + 40].astype(np.float32)
    surface = (0.3 * piece + 0.7 * piece.mean(axis=(0, 1))) * random.uniform(0.3, 1.2)
    placement = Placement(tuple(random.uniform(0.3, 0.7, 2) * FRAME_PX), 650, random.uniform(0, 90), 30)
    paste(frame, with_alpha(surface.clip(0, 255).astype(np.uint8), None), placement)


def _cast_shadow(frame: np.ndarray, cover: np.ndarray, covered: np.ndarray, random: np.random.Generator) -> None:
    shadow = cv2.blur(cv2.warpAffine(cover, np.c_[np.eye(2), random.normal(0, 14, 2)], FRAME_PX), (13, 13))
    frame *= (1 - random.uniform(0, 0.6) * shadow * (1 - covered))[..., None]


def worn(picture: np.ndarray, wear: float, random: np.random.Generator) -> np.ndarray:
    height, width = picture.shape[:2]
    if random.random() < wear:
        rows, columns = np.mgrid[:height, :width].astype(np.float32)
        across, down = (smooth_noise(picture.shape, 3, random) * 0.012 * side for side in (width, height))
        picture = cv2.remap(picture, columns + across, rows + down, cv2.INTER_LINEAR)
    if random.random() < wear * 0.5 and picture[..., 3].mean() > 220:  # another face of a box, or another edition
        picture = np.rot90(picture, turns := int(random.integers(4))).copy()
        strip = round(random.uniform(0.1, 0.4) * len(picture))
        picture[:strip, :, :3] = picture[-strip:, ::-1, :3]
        picture = np.ascontiguousarray(np.rot90(picture, -turns))
    if random.random() < wear * 0.6:
        picture = add_glare(picture, random.uniform(0.2, 1.1), random)
    if random.random() < wear * 0.6:
        picture = fade(picture, 2 ** random.uniform(-2.7, -0.1))
    shading = random.uniform(0.7, 1.15) * (1 + smooth_noise(picture.shape, 2, random)[..., None] * 0.08)
    tinted = picture[..., :3] * shading * random.normal(1, 0.015 + 0.06 * wear, 3)
    grey = tinted.mean(axis=2, keepdims=True)
    inks = np.eye(3) + random.normal(0, 0.02 + 0.12 * wear, (3, 3)) * (4 if random.random() < 0.12 * wear else 1)
    tinted = grey + (tinted - grey) @ inks * random.normal(1 - 0.2 * wear, 0.05 + 0.25 * wear)
    return np.dstack([tinted.clip(0, 255), picture[..., 3]]).astype(np.uint8)


def _place(
    frame: np.ndarray, covered: np.ndarray, picture: np.ndarray, staging: _Staging, random: np.random.Generator
) -> np.ndarray | None:
    """Paste a picture where it hides little of the others, if there is such a place."""
    for _ in range(4):
        width_px = float(np.exp(random.uniform(*np.log(staging.width_px))))
        inset_px = np.minimum(0.15 * width_px, np.array(FRAME_PX) * 0.4)
        x_px, y_px = random.uniform(inset_px, FRAME_PX - inset_px)
        angles_deg = random.uniform(0, [360, staging.most_tilt_deg, 180])
        trial = frame.copy()
        cover = paste(trial, picture, Placement((x_px, y_px), width_px, *angles_deg))
        if (cover * covered).sum() < 0.15 * min(cover.sum(), covered.sum() + 1):
            frame[:] = trial
            np.maximum(covered, cover, out=covered)
            return cover
    return None


def _occlude(frame: np.ndarray, box: list[float], backgrounds: list[np.ndarray], random: np.random.Generator) -> None:
    if random.random() < 0.4:
        patch = backgrounds[random.integers(len(backgrounds))][:200, :200]
        edge_px = np.array(box[:2]) + random.permutation([random.random(), round(random.random())]) * np.subtract(
            box[2:], box[:2]
        )
        width_px = random.uniform(0.4, 1.1 + random.exponential(0.2)) * min(box[2] - box[0], box[3] - box[1])
        paste(frame, with_alpha(patch, None), Placement(tuple(edge_px), max(width_px, 8), random.uniform(0, 90)))


def random_camera(poor_share: float, random: np.random.Generator) -> Camera:
    poorness = float(random.random() < poor_share)
    warmth, green = random.normal(0, [0.55, 0.25]) * (1 if random.random() < 0.35 else 0.15)
    # A camera that exposes for a dark room burns out what is bright in it.
    exposure = random.uniform(-1.0, 0.35) + poorness * random.normal(0.1, 0.55)
    blue, green, red = np.exp(np.array([-warmth, green, 0.6 * warmth]) + exposure)
    return Camera(
        (blue, green, red),
        gamma=float(np.exp(random.normal(0, 0.1 + 0.2 * poorness))),
        saturation=float(np.exp(random.normal(-0.15 * poorness, 0.05 + 0.35 * poorness))),
        contrast=float(np.exp(random.normal(0.1 * poorness, 0.03 + 0.22 * poorness))),
        sharpening=float(random.exponential(0.5) * poorness),
        blur_px=float(0.4 + random.exponential(0.45)),
        noise=float(1 + random.exponential(2.5)),
        jpeg_quality=int(random.integers(60, 95)),
    )
