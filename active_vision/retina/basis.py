"""Learn the projection that turns a point's receptive fields into a short vector.

It is a Karhunen-Loeve transform in the space where a change of viewpoint and light is white noise,
so it keeps what tells points apart and drops what differs between two sightings of one point.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import cv2
import numpy as np

from active_vision.retina.features import DIRECTION_RAD, FIELDS, SCALE_PX, TINT_AXES, Features, measure_features
from active_vision.retina.pyramid import Eye

LUMA_AXES = 20
CHROMA_AXES = 5
"""For each of the two opponent colours."""
VECTOR_SIZE = LUMA_AXES + 2 * CHROMA_AXES + TINT_AXES
"""Luminance pattern, the two colour patterns, then the two mean colours."""

_SIGHTINGS_PER_PHOTO = 3
_COLOUR_PATTERN_GAIN = 1.05
_MEAN_COLOUR_GAIN = 1.1


def colourless(features: Features) -> Features:
    """The same features with only their luminance pattern."""
    return features._replace(vectors=features.vectors * (np.arange(VECTOR_SIZE) < LUMA_AXES))


def learn_basis(photos: Iterable[np.ndarray], seed: int = 0) -> np.ndarray:
    """A (3 * fields, VECTOR_SIZE) matrix, from colour photos and warped, relit copies of them."""
    random = np.random.default_rng(seed)
    pairs = []
    for photo in photos:
        first = _raw_fields(photo)
        pairs += [_second_sightings(photo, first, random) for _ in range(_SIGHTINGS_PER_PHOTO)]
    sightings = np.concatenate(pairs, axis=1).astype(np.float64)  # (2, points, fields, channels)
    sightings -= sightings.mean(axis=2, keepdims=True)
    sightings /= np.linalg.norm(sightings, axis=(2, 3), keepdims=True) + 1e-9
    basis = np.zeros((len(FIELDS), 3, VECTOR_SIZE))
    basis[:, 0, :LUMA_AXES] = _stable_axes(sightings[..., 0], LUMA_AXES)
    chroma = _stable_axes(np.concatenate([sightings[..., 1], sightings[..., 2]], axis=1), CHROMA_AXES)
    centre = np.exp(-np.square(FIELDS).sum(axis=1) / 12.0)
    for channel in (1, 2):
        first_axis = LUMA_AXES + (channel - 1) * CHROMA_AXES
        basis[:, channel, first_axis : first_axis + CHROMA_AXES] = chroma * _COLOUR_PATTERN_GAIN
        basis[:, channel, channel - 3] = centre / centre.sum() * _MEAN_COLOUR_GAIN
    return basis.reshape(-1, VECTOR_SIZE).astype(np.float32)


def _raw_fields(image: np.ndarray) -> Features:
    size = 3 * len(FIELDS)
    identity = np.eye(size, 32 * math.ceil((size + TINT_AXES) / 32), dtype=np.float32)
    places, vectors = measure_features(Eye(image, 40_000).periphery, identity, pixels_per_point=80)
    return Features(places, vectors[:, :size].reshape(len(places), len(FIELDS), 3))


def _second_sightings(photo: np.ndarray, first: Features, random: np.random.Generator) -> np.ndarray:
    """The fields of those points that are found again in a changed copy of the photo, in both."""
    height, width = photo.shape[:2]
    turn, back = (cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2] for angle in random.uniform(0, 360, 2))
    squeeze = math.sqrt(random.uniform(0.7, 1))
    zoom = 2 ** random.uniform(-0.25, 0.25)
    linear = zoom * turn @ np.diag([squeeze, 1 / squeeze]) @ back
    shift = np.array([width, height]) / 2 - linear @ np.array([width, height]) / 2
    changed = cv2.warpAffine(photo, np.c_[linear, shift], (width, height), borderMode=cv2.BORDER_REFLECT)
    changed = cv2.GaussianBlur(changed, (0, 0), random.uniform(0.1, 1.5))
    relit = 255 * (changed / 255) ** random.uniform(0.7, 1.4) * random.uniform(0.7, 1.1, 3)
    second = _raw_fields(np.clip(relit + random.normal(0, 3, relit.shape), 0, 255).astype(np.uint8))

    expected_px = ((first.places[:, :2] - 0.5) @ linear.T + shift + 0.5) @ [1, 1j]
    direction = first.places[:, DIRECTION_RAD]
    expected_rad = np.angle(np.c_[np.cos(direction), np.sin(direction)] @ linear.T @ [1, 1j])
    scale_px = first.places[:, SCALE_PX, None]
    same = (
        (np.abs(expected_px[:, None] - second.places[:, :2] @ [1, 1j]) < 1.5 * scale_px)
        & (np.abs(np.log2(zoom * scale_px / second.places[:, SCALE_PX])) < 0.3)
        & (np.cos(expected_rad[:, None] - second.places[:, DIRECTION_RAD]) > 0.9)
    )
    in_first, in_second = np.nonzero(same)
    return np.stack([first.vectors[in_first], second.vectors[in_second]])


def _stable_axes(sightings: np.ndarray, count: int) -> np.ndarray:
    """The `count` axes with the most variance between points for the variance within a pair."""
    change = np.cov((sightings[0] - sightings[1]).T)
    variances, axes = np.linalg.eigh(change / np.trace(change))
    # Whitening in full would trust the synthetic changes too far.
    whitening = axes * (variances + 0.002) ** -0.35
    _, principal = np.linalg.eigh(whitening.T @ np.cov(sightings[0].T) @ whitening)
    stable = whitening @ principal[:, : -count - 1 : -1]
    stable -= stable.mean(axis=0)
    return stable / np.linalg.norm(stable[:, 0])
