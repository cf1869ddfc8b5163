"""Cut a face out of a photo, as the crop that the service stores."""

import hashlib
import math
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Literal, Self

import numpy as np
from PIL import Image

from facespace import metrics
from facespace.errors import InvalidError
from facespace.vision.decode import Photo
from facespace.vision.frames import (
    TEMPLATE,
    TEMPLATE_SIDE,
    Box,
    Frame,
    Point,
    Points,
    as_pairs,
    as_points,
    bounds,
)
from facespace.vision.networks import Sighting

Eyes = tuple[Point, Point]
Framing = Literal["eyes", "cropped"]
Located = Literal["eyes", "cropped", "detected"]

FRAMINGS: dict[Located, Framing] = {"eyes": "eyes", "detected": "eyes", "cropped": "cropped"}
MIN_FACE_WIDTH = 20  # for a detected face to be recognised

_SIDE = 224
_LEVEL_EYES: Eyes = ((88.0, 101.0), (136.0, 101.0))
_LEVEL = as_points(_LEVEL_EYES)
_LEVEL_LANDMARKS = Frame.through(TEMPLATE[:2], _LEVEL).to_image(TEMPLATE)
_MAX_CROPPED_SIDE = 256
_MIN_CROPPED_SIDE = 8
_MIN_EYE_DISTANCE = 4


@dataclass(frozen=True)
class Crop:
    """An upright face. `eyes` is where its eyes belong, if it was aligned.

    A detected face is aligned on all five of its `landmarks`, which is steadier than on YuNet's
    coarse eyes alone. `missing` is the share of the head that lay beyond an aligned face's photo.
    """

    image: Image.Image
    eyes: Eyes | None = None
    landmarks: tuple[Point, ...] | None = None
    missing: float = 0
    resampled: bool = False

    @property
    def located(self) -> Located:
        return "detected" if self.landmarks else "eyes" if self.eyes else "cropped"

    @property
    def framing(self) -> Framing:
        return FRAMINGS[self.located]

    @property
    def digest(self) -> str:
        """Equal for equal pixels, whatever file they came in."""
        layout = f"{self.framing} {self.image.size}".encode()
        return hashlib.sha256(layout + self.image.convert("RGB").tobytes()).hexdigest()

    def encode(self) -> tuple[bytes, str, dict[str, Any] | None]:
        """Return a file with no metadata, its media type, and the points as JSON.

        Original pixels stay lossless.
        """
        points = self.eyes and {
            "eyes": self.eyes,
            "landmarks": self.landmarks,
            "missing": self.missing,
        }
        bare = Image.fromarray(np.asarray(self.image))
        file = BytesIO()
        if self.resampled:
            bare.save(file, "JPEG", quality=95)
            return file.getvalue(), "image/jpeg", points
        bare.save(file, "PNG", compress_level=1)
        return file.getvalue(), "image/png", points

    @classmethod
    def decode(cls, data: bytes, points: dict[str, Any] | None) -> Self:
        return cls(Image.open(BytesIO(data), formats=("JPEG", "PNG")), **points or {})


def is_stored_crop(
    data: bytes, media_type: str, points: dict[str, Any] | None, located: Located
) -> bool:
    """Whether `Crop.encode` can have written these, for a face that was located this way."""
    try:
        crop = Crop.decode(data, points)
        image = crop.image
        if image.mode not in ("L", "RGB") or max(image.size) > _MAX_CROPPED_SIDE:
            return False
        if crop.eyes and (crop.eyes, image.size) != (_LEVEL_EYES, (_SIDE, _SIDE)):
            return False
        image.draft("L", (1, 1))  # reads all of a JPEG in a fraction of the time
        image.load()
    except OSError, SyntaxError:
        return False
    return (Image.MIME[str(image.format)], crop.located) == (media_type, located)


@dataclass(frozen=True)
class LocatedFace:
    """A crop, and where it lies in the upright photo. A detected face has a `sighting`."""

    crop: Crop
    photo_size: tuple[int, int]
    box: Box
    eyes: Eyes | None
    sighting: Sighting | None = None

    @classmethod
    def of_whole(cls, crop: Crop, size: tuple[int, int]) -> Self:
        return cls(crop, size, Box(0, 0, *size), None)

    @property
    def too_small(self) -> bool:
        return self.sighting is not None and self.sighting.width < MIN_FACE_WIDTH


@metrics.stage("align")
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
    return LocatedFace.of_whole(Crop(image, resampled=scale < 1), photo.size)


@metrics.stage("align")
def align_on_eyes(photo: Photo, eyes: Eyes) -> LocatedFace:
    """Rotate, scale and crop so that the eyes, given in either order, lie level."""
    eyes = min(eyes), max(eyes)
    _check(eyes, photo.size)
    left, right = (complex(*eye) for eye in eyes)
    level_left, level_right = _LEVEL.tolist()
    step = (right - left) / (level_right - level_left)  # one crop pixel, in photo pixels
    image, scale = photo.decode(1.5 / abs(step))
    frame = Frame(left - step * level_left, step).scaled(scale)
    pixels = frame.sample(image, _SIDE, repeat_edge=True)
    missing = missing_share(as_points(eyes), photo.size)
    crop = Crop(Image.fromarray(pixels), _LEVEL_EYES, None, missing, resampled=True)
    face = [left + (right - left) * complex(x, y) for x in (-0.55, 1.55) for y in (-0.9, 1.7)]
    return LocatedFace(crop, photo.size, bounds(face, photo.size), eyes)


@metrics.stage("align")
def align_on_landmarks(photo: Photo, face: Sighting) -> LocatedFace:
    """Cut out a detected face, from the pixels that the detector last looked at."""
    frame = Frame.through(_LEVEL_LANDMARKS, face.landmarks)
    image, scale = photo.decode(0)
    pixels = Image.fromarray(frame.scaled(scale).sample(image, _SIDE))
    landmarks = as_pairs(frame.to_view(face.landmarks))
    missing = missing_share(face.landmarks, photo.size)
    crop = Crop(pixels, _LEVEL_EYES, landmarks, missing, resampled=True)
    return LocatedFace(crop, photo.size, box_of(face, photo.size), eyes_of(face, photo.size), face)


def missing_share(landmarks: Points, size: tuple[int, int]) -> float:
    """How much of SFace's view an image lacks, given the eyes or all five landmarks."""
    return Frame.through(TEMPLATE[: len(landmarks)], landmarks).share_outside(size, TEMPLATE_SIDE)


def box_of(face: Sighting, size: tuple[int, int]) -> Box:
    on_its_side = abs(face.turn.imag) > abs(face.turn.real)
    half = (complex(face.size.imag, face.size.real) if on_its_side else face.size) / 2
    return bounds([face.centre - half, face.centre + half], size)


def eyes_of(face: Sighting, size: tuple[int, int]) -> Eyes:
    """Kept within the photo, so that they can be sent back as `eyes`."""
    inside = [
        (min(max(x, 0), size[0]), min(max(y, 0), size[1])) for x, y in as_pairs(face.landmarks)
    ]
    return min(inside[:2]), max(inside[:2])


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
