"""Tell the hand that holds an object from the object: it is smooth skin that reaches in from the picture's rim."""

from __future__ import annotations

import cv2
import numpy as np

# Logarithms of red over green and of green over blue, which depend little on shade or on how dark the skin is.
_REDNESS, _YELLOWNESS = (0.17, 0.7), (0.02, 0.5)
_HUE_WEIGHT, _MOST_STEP = 2.5, 0.3
_WRIST_SHARE_OF_RIM = (0.012, 0.2)
_MOST_SKIN_ON_RIM = 0.4  # more is a wooden table, or cardboard
_SHARE_OF_MASK = (0.03, 0.5)
_LEAST_SHARE_IN_MASK = 0.08
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def holding_hands(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Where a BGR image of about 100 px a side shows a hand that its object's mask took in. Both masks are 0 or 1."""
    blue, green, red = cv2.split(np.log(cv2.GaussianBlur(image, (0, 0), 0.6).astype(np.float32) + 8))
    redness, yellowness = red - green, green - blue
    skin = _between(redness, _REDNESS) & _between(yellowness, _YELLOWNESS) & (yellowness < redness + 0.03)
    rim = np.pad(np.zeros(np.subtract(mask.shape, 2), bool), 1, constant_values=True)
    if not 0 < skin[rim].mean() < _MOST_SKIN_ON_RIM:
        return np.zeros_like(mask)
    tones = cv2.merge([_HUE_WEIGHT * redness, _HUE_WEIGHT * yellowness, green])
    steps = np.maximum.reduce(cv2.split(cv2.morphologyEx(tones, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))))
    smooth = cv2.morphologyEx((skin & (steps < _MOST_STEP)).astype(np.uint8), cv2.MORPH_OPEN, _CROSS)
    count, parts = cv2.connectedComponents(smooth, connectivity=4)
    on_rim, in_mask, sizes = (np.bincount(each, minlength=count) for each in (parts[rim], parts[mask > 0], parts.flat))
    is_hand = _between(on_rim / rim.sum(), _WRIST_SHARE_OF_RIM) & _between(in_mask / max(mask.sum(), 1), _SHARE_OF_MASK)
    is_hand &= in_mask > _LEAST_SHARE_IN_MASK * sizes
    return cv2.dilate(is_hand[parts] * smooth, _CROSS, iterations=2)


def _between(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return (limits[0] < values) & (values < limits[1])
