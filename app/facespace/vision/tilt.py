"""Measure how far a head is tilted.

YuNet hardly sees tilt: its landmarks follow about a quarter of it. SFace feels every degree, and
at 20 degrees a face is no nearer to itself than to a bad photo of the same person. But brows,
eyes, nostrils and lips form rows that run through both halves of a face, even a turned one. The
tilt is the angle at which the rows of the left half best continue in the right half.
"""

import cv2
import numpy as np

from facespace.vision.frames import Pixels

SIDE, FACE_WIDTH = 52, 40  # of the square that `tilt` takes, and of the face in its middle

_ANGLES = np.radians(np.arange(-48, 49, 3))
_ROWS = np.arange(-20, 20) + 0.5
_COLUMNS = np.r_[-13:-3, 3:13] + 0.5  # the nose's ridge belongs to neither half
_GRIDS = np.exp(1j * _ANGLES)[:, None, None] * (_COLUMNS + 1j * _ROWS[:, None])
_MAP = (_GRIDS + (SIDE - 1) / 2 * (1 + 1j)).astype(np.complex64).view(np.float32)
_LEANING = np.cos(_ANGLES).astype(np.float32)  # settles a near tie towards upright


def tilt(view: Pixels) -> float:
    """The angle of the face's rows in radians, clockwise, up to 48 degrees either way."""
    grey = view if view.ndim == 2 else cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
    # Logarithms and squashing let a faint edge in shadow count like a strong one in light.
    light = np.log(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.6) + 16)
    turned = cv2.remap(light, _MAP.reshape(-1, len(_COLUMNS), 2), None, cv2.INTER_LINEAR)
    views = np.asarray(turned, np.float32).reshape(*_GRIDS.shape[:2], 2, -1)
    ridges = 2 * views[:, 2:-2] - views[:, 4:] - views[:, :-4]
    rows = (ridges / (np.abs(ridges) + 0.15)) @ np.ones(views.shape[-1], np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    agreement = (rows[..., 0] * rows[..., 1]).sum(axis=1) * _LEANING
    return float(_ANGLES[agreement.argmax()]) if agreement.max() > 0 else 0
