"""Check the images that callers of the Python interface hand in."""

from __future__ import annotations

import numpy as np

from active_vision.errors import InputError

MOST_PIXELS = 250_000_000  # phones take up to 200 megapixels


def checked_image(image: np.ndarray) -> np.ndarray:
    """A caller's image as uint8 grey or BGR, or an error that says what is wrong with it."""
    if not isinstance(image, np.ndarray):
        raise InputError(f"an image must be a NumPy array, not {type(image).__name__}")
    if image.dtype != np.uint8 or image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,)) or not image.size:
        raise InputError(f"an image must be uint8 grey (h, w) or BGR (h, w, 3), not {image.dtype} {image.shape}")
    if image.shape[0] * image.shape[1] > MOST_PIXELS:
        raise InputError(f"an image may have at most {MOST_PIXELS:,} pixels, not {image.shape[1]}x{image.shape[0]}")
    return image[..., 0] if image.shape[2:] == (1,) else image
