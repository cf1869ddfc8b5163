"""The papers' features: a small grey crop, evened out by CLAHE."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from facespace.vision.frames import Pixels
from facespace.vision.locate import Crop, Eyes

MIN_CROP_SIDE, MAX_CROP_SIDE = 16, 256

_VERSION = 1  # raise it with any change to the output, which is cached under `key`
_TILES = (4, 4)
_EYE_HEIGHT = 0.45


@dataclass(frozen=True)
class PixelExtractor:
    """`margin` is the share of the width beside each eye; a `cropped` face is used whole."""

    width: int = 50
    height: int = 60
    margin: float = 0.34
    clahe_clip: float = 2.0

    @property
    def key(self) -> str:
        return f"pixels {_VERSION} {self.width}x{self.height} {self.margin} {self.clahe_clip}"

    def extract(self, crop: Crop) -> Pixels:
        """Return (height, width)."""
        grey = crop.image.convert("L")
        box = None if crop.eyes is None else self._frame(crop.eyes, grey.size)
        small = np.asarray(grey.resize((self.width, self.height), Image.Resampling.HAMMING, box))
        if self.clahe_clip == 0:
            return small
        # A CLAHE object holds state, so threads cannot share one.
        return np.asarray(cv2.createCLAHE(self.clahe_clip, _TILES).apply(small), np.uint8)

    def from_bytes(self, cached: Iterable[bytes]) -> Pixels:
        """Return (faces, height, width)."""
        return np.frombuffer(b"".join(cached), np.uint8).reshape(-1, self.height, self.width)

    def _frame(self, eyes: Eyes, size: tuple[int, int]) -> tuple[float, float, float, float]:
        """The box around level eyes, cut back where a tall frame would leave the stored crop."""
        (left, level), (right, _) = eyes
        width = (right - left) / (1 - 2 * self.margin)
        height = width * self.height / self.width
        x, y = left - self.margin * width, level - _EYE_HEIGHT * height
        return max(x, 0), max(y, 0), min(x + width, size[0]), min(y + height, size[1])
