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

Pixels = NDArray[np.uint8]
Point = tuple[float, float]
Points = NDArray[np.complex128]

# Where SFace expects the eyes, the tip of the nose and the corners of the mouth, in its square.
TEMPLATE_SIDE = 112
TEMPLATE: Points = np.array(
    [38.79 + 52.20j, 74.03 + 52.00j, 56.53 + 72.24j, 42.05 + 92.87j, 71.23 + 92.70j]
)
_GREY = (110, 110, 110)
_GRID: Points = (np.arange(0.5, 16) + 1j * np.arange(0.5, 16)[:, None]).ravel() / 16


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

    def scaled(self, scale: float) -> Frame:
        """The same view of a resized image."""
        return Frame(self.origin * scale, self.step * scale)

    def share_outside(self, size: tuple[int, int], side: int) -> float:
        """How much of the view's square lies beyond an image of this size."""
        points = self.to_image(side * _GRID) - complex(*size) / 2
        return float(np.mean((abs(points.real) > size[0] / 2) | (abs(points.imag) > size[1] / 2)))

    def sample(self, image: Image.Image, side: int, *, repeat_edge: bool = False) -> Pixels:
        """The view's square from 0 to `side`. Beyond the image is grey, as networks like it."""
        region, box = self._region(image, side)
        step = abs(self.step)
        # A warp reads only the nearest pixels and would alias, so filter down to its density first.
        if step > 1:
            size = math.ceil(region.width / step), math.ceil(region.height / step)
            pixels = image.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=2)
        else:
            pixels = image.crop(box)
        if repeat_edge:
            return self._warp(pixels, region, side, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
        # Linear enlargement would blur a small face, which is then judged on its detail.
        return self._warp(pixels, region, side, cv2.INTER_CUBIC if step < 0.8 else cv2.INTER_LINEAR)

    def glance(self, image: Image.Image, side: int) -> Pixels:
        """Like `sample` at a fraction of the cost, but unfiltered up to a step of 2."""
        region, box = self._region(image, side)
        factor = max(1, int(abs(self.step)))
        pixels = image.reduce(factor, box) if factor > 1 else image.crop(box)
        covered = region._replace(width=factor * pixels.width, height=factor * pixels.height)
        return self._warp(pixels, covered, side, cv2.INTER_LINEAR)

    def _region(self, image: Image.Image, side: int) -> tuple[Box, tuple[int, int, int, int]]:
        """The part of the image under the square, also as Pillow's four edges."""
        corners = [
            self.origin + self.step * complex(x, y) for x in (-2, side + 2) for y in (-2, side + 2)
        ]
        x, y, width, height = region = bounds(corners, image.size)
        return region, (x, y, x + width, y + height)

    def _warp(
        self,
        pixels: Image.Image,
        region: Box,
        side: int,
        method: int,
        border: int = cv2.BORDER_CONSTANT,
    ) -> Pixels:
        step = self.step
        first = self.origin + step * (0.5 + 0.5j) - complex(region.x, region.y)
        matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
        matrix *= [[pixels.width / region.width], [pixels.height / region.height]]
        matrix[:, 2] -= 0.5  # OpenCV puts pixel centres on whole numbers
        warped = cv2.warpAffine(
            np.asarray(pixels),
            matrix,
            (side, side),
            flags=method | cv2.WARP_INVERSE_MAP,
            borderMode=border,
            borderValue=_GREY,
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
