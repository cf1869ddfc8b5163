"""Cut a face out of a photo, as the crop that the service stores."""

import hashlib
import math
from dataclasses import dataclass
from io import BytesIO
from typing import Literal, Self

import cv2
import numpy as np
from PIL import Image

from facespace.errors import InvalidError
from facespace.vision.decode import Photo

Point = tuple[float, float]
Eyes = tuple[Point, Point]
Box = tuple[int, int, int, int]
Framing = Literal["eyes", "cropped"]

# Coordinates are continuous: an image spans 0 to its width, and pixel i has its centre at i + 0.5.
_SIDE = 224
_LEVEL_EYES: Eyes = ((88.0, 101.0), (136.0, 101.0))
_MAX_CROPPED_SIDE = 256
_MIN_CROPPED_SIDE = 8
_MIN_EYE_DISTANCE = 4


@dataclass(frozen=True)
class Crop:
    """An upright face. `eyes` is where its eyes lie, if it was aligned on them."""

    image: Image.Image
    eyes: Eyes | None = None
    resampled: bool = False

    @property
    def framing(self) -> Framing:
        return "cropped" if self.eyes is None else "eyes"

    @property
    def digest(self) -> str:
        """Equal for equal pixels, whatever file they came in."""
        layout = f"{self.framing} {self.image.size}".encode()
        return hashlib.sha256(layout + self.image.convert("RGB").tobytes()).hexdigest()

    def encode(self) -> tuple[bytes, str]:
        """Return a file with no metadata, and its media type. Original pixels stay lossless."""
        bare = Image.fromarray(np.asarray(self.image))
        file = BytesIO()
        if self.resampled:
            bare.save(file, "JPEG", quality=95)
            return file.getvalue(), "image/jpeg"
        bare.save(file, "PNG", compress_level=1)
        return file.getvalue(), "image/png"

    @classmethod
    def decode(cls, data: bytes, eyes: Eyes | None) -> Self:
        return cls(Image.open(BytesIO(data)), eyes)


@dataclass(frozen=True)
class LocatedFace:
    """A crop, and where it lies in the upright photo. `box` is x, y, width and height."""

    crop: Crop
    box: Box
    eyes: Eyes | None


def whole_image(photo: Photo) -> LocatedFace:
    """Take the photo as the face."""
    width, height = photo.size
    if min(width, height) < _MIN_CROPPED_SIDE:
        raise InvalidError(
            "image_too_small",
            f"The image has {width} x {height} pixels. "
            f"Send a face at least {_MIN_CROPPED_SIDE} pixels wide and high.",
        )
    scale = _MAX_CROPPED_SIDE / max(width, height)
    image, _ = photo.decode(2 * scale)
    if scale < 1:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        image = image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2)
    return LocatedFace(Crop(image, resampled=scale < 1), (0, 0, width, height), None)


def align_on_eyes(photo: Photo, eyes: Eyes) -> LocatedFace:
    """Rotate, scale and crop so that the eyes, given in either order, lie level."""
    eyes = min(eyes), max(eyes)
    _check(eyes, photo.size)
    # Points are complex numbers here, so a rotation with scaling is one multiplication.
    left, right = (complex(*eye) for eye in eyes)
    level_left, level_right = (complex(*eye) for eye in _LEVEL_EYES)
    step = (right - left) / (level_right - level_left)  # one crop pixel, in photo pixels
    image, scale = photo.decode(1.5 / abs(step))
    pixels = _sample(image, (left - step * level_left) * scale, step * scale)
    crop = Crop(Image.fromarray(pixels), _LEVEL_EYES, resampled=True)
    face = [left + (right - left) * complex(x, y) for x in (-0.55, 1.55) for y in (-0.9, 1.7)]
    x0, y0, x1, y1 = _bounds(face, photo.size)
    return LocatedFace(crop, (x0, y0, x1 - x0, y1 - y0), eyes)


def _check(eyes: Eyes, size: tuple[int, int]) -> None:
    for x, y in eyes:
        if not (0 <= x <= size[0] and 0 <= y <= size[1]):
            raise InvalidError(
                "eyes_outside_image",
                f"The eye at ({x:g}, {y:g}) is outside the image, which is {size[0]} wide and "
                f"{size[1]} high. Give pixels of the full-size image as a viewer shows it.",
            )
    if math.dist(*eyes) < _MIN_EYE_DISTANCE:
        raise InvalidError(
            "eyes_too_close",
            f"The eyes are {math.dist(*eyes):.3g} pixels apart and must be at least "
            f"{_MIN_EYE_DISTANCE}. Give the centre of each eye, in pixels.",
        )


def _sample(image: Image.Image, origin: complex, step: complex) -> cv2.typing.MatLike:
    """Return the square whose point p is the image's point `origin + step * p`."""
    corners = [origin + step * complex(x, y) for x in (-2, _SIDE + 2) for y in (-2, _SIDE + 2)]
    x0, y0, x1, y1 = box = _bounds(corners, image.size)
    # A warp reads only the nearest pixels and would alias, so filter down to its density first.
    if abs(step) > 1:
        size = math.ceil((x1 - x0) / abs(step)), math.ceil((y1 - y0) / abs(step))
        region = image.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=2)
    else:
        region = image.crop(box)
    first = origin + step * (0.5 + 0.5j) - complex(x0, y0)
    matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
    matrix *= [[region.width / (x1 - x0)], [region.height / (y1 - y0)]]
    matrix[:, 2] -= 0.5  # OpenCV puts pixel centres on whole numbers
    return cv2.warpAffine(
        np.asarray(region),
        matrix,
        (_SIDE, _SIDE),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def _bounds(points: list[complex], size: tuple[int, int]) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of the points, within the image."""
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return (
        max(0, math.floor(min(xs))),
        max(0, math.floor(min(ys))),
        min(size[0], math.ceil(max(xs))),
        min(size[1], math.ceil(max(ys))),
    )
