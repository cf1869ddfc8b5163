"""Whether an aligned face holds enough fine detail to be told from others.

Blurred faces all look alike to SFace. A face's size does not reveal blur, since photos get
enlarged, so this compares the power of fine detail with that of the face's coarse shapes.
"""

import cv2
import numpy as np

from facespace.vision.frames import TEMPLATE_SIDE, Pixels

_MIN_DETAIL = 0.016
_MIN_DETAIL_ANY_WAY = 0.0012  # in each of four directions: motion smears just one

_WINDOW = np.outer(np.hanning(TEMPLATE_SIDE), np.hanning(TEMPLATE_SIDE))
_CYCLES = (
    np.fft.rfftfreq(TEMPLATE_SIDE, 1 / TEMPLATE_SIDE)
    + 1j * np.fft.fftfreq(TEMPLATE_SIDE, 1 / TEMPLATE_SIDE)[:, None]
)
_COARSE = (abs(_CYCLES) >= 4) & (abs(_CYCLES) < 8)
_FINE = (abs(_CYCLES) >= 12) & (abs(_CYCLES) < 24)
_DIRECTIONS = np.round(np.angle(_CYCLES[_FINE]) / (np.pi / 4)).astype(int) % 4


def is_sharp(rgb: Pixels) -> bool:
    grey = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.float64)
    power = abs(np.fft.rfft2((grey - grey.mean()) * _WINDOW)) ** 2
    coarse, fine = power[_COARSE].sum(), np.bincount(_DIRECTIONS, power[_FINE])
    return bool(fine.sum() > _MIN_DETAIL * coarse and fine.min() > _MIN_DETAIL_ANY_WAY * coarse)
