"""Halve an image. It stands apart from the pyramid, so that reading a picture does not load numba."""

from __future__ import annotations

import cv2
import numpy as np


def halved(image: np.ndarray) -> np.ndarray:
    """OpenCV halves far faster than it resizes by any other factor."""
    height, width = max(1, image.shape[0] // 2), max(1, image.shape[1] // 2)
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
