"""Turned and scaled views of an image.

A point is a complex number, so that a rotation with scaling is one multiplication. Coordinates
are continuous: an image spans 0 to its width, and pixel i has its centre at i + 0.5.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Point = tuple[float, float]
Points = NDArray[np.complex128]

# Where SFace expects the eyes, the tip of the nose and the corners of the mouth, in 112 pixels.
TEMPLATE: Points = np.array(
    [38.79 + 52.20j, 74.03 + 52.00j, 56.53 + 72.24j, 42.05 + 92.87j, 71.23 + 92.70j]
)


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Frame:
    """The view whose point p is the image's point `origin + step * p`."""

    origin: complex
    step: complex

    @classmethod
    def through(cls, in_view: Points, in_image: Points) -> Self:
        """The frame that brings these points nearest to those, by least squares."""
        centred = in_view - in_view.mean()
        step = np.vdot(centred, in_image) / np.vdot(centred, centred)
        return cls(complex(in_image.mean() - step * in_view.mean()), complex(step))

    @classmethod
    def around(cls, centre: complex, step: complex, side: int) -> Self:
        """The frame whose square of this side has its middle at `centre`."""
        return cls(centre - step * side * (0.5 + 0.5j), step)

    def to_image(self, points: Points) -> Points:
        return self.origin + self.step * points

    def to_view(self, points: Points) -> Points:
        return (points - self.origin) / self.step

    def scaled(self, scale: float) -> "Frame":
        """The same view of a resized image."""
        return Frame(self.origin * scale, self.step * scale)

    def sample(
        self, image: Image.Image, side: int, *, repeat_edge: bool = False
    ) -> NDArray[np.uint8]:
        """The view's square from 0 to `side`. Beyond the image is grey, as networks like it."""
        origin, step = self.origin, self.step
        corners = [origin + step * complex(x, y) for x in (-2, side + 2) for y in (-2, side + 2)]
        x, y, width, height = bounds(corners, image.size)
        box = x, y, x + width, y + height
        # A warp reads only the nearest pixels and would alias, so filter down to its density first.
        if abs(step) > 1:
            size = math.ceil(width / abs(step)), math.ceil(height / abs(step))
            region = image.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=2)
        else:
            region = image.crop(box)
        first = origin + step * (0.5 + 0.5j) - complex(x, y)
        matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
        matrix *= [[region.width / width], [region.height / height]]
        matrix[:, 2] -= 0.5  # OpenCV puts pixel centres on whole numbers
        # Linear enlargement would blur a small face, and the networks' views are judged on detail.
        method = cv2.INTER_CUBIC if abs(step) < 0.8 and not repeat_edge else cv2.INTER_LINEAR
        warped = cv2.warpAffine(
            np.asarray(region),
            matrix,
            (side, side),
            flags=method | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if repeat_edge else cv2.BORDER_CONSTANT,
            borderValue=(110, 110, 110),
        )
        return np.asarray(warped, np.uint8)


def as_points(pairs: Iterable[Point]) -> Points:
    return np.array([complex(*pair) for pair in pairs])


def as_pairs(points: Points) -> tuple[Point, ...]:
    return tuple((round(point.real, 1), round(point.imag, 1)) for point in points.tolist())


def bounds(points: Iterable[complex], size: tuple[int, int]) -> Box:
    """The box around the points, cut to the image and at least one pixel in size."""
    xs, ys = zip(*((point.real, point.imag) for point in points), strict=True)
    x, y = (
        min(max(0, math.floor(min(along))), side - 1)
        for along, side in zip((xs, ys), size, strict=True)
    )
    right, bottom = min(size[0], math.ceil(max(xs))), min(size[1], math.ceil(max(ys)))
    return Box(x, y, max(1, right - x), max(1, bottom - y))
