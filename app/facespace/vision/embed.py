"""A crop's embedding: SFace's 128 numbers, less what they share with everybody's.

`common.txt` holds the mean embedding, and the directions in which embeddings drift when a photo
is blurred, pixelated, noisy, dark, tightly cut or lit from one side. With the mean taken out, a
stranger scores about zero against a person however many photos they have. With the drift taken
out, photos stop resembling each other merely because they are bad in the same way.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ImageOps

from facespace import metrics
from facespace.vision.decode import Decoded
from facespace.vision.detect import Finder, all_face
from facespace.vision.frames import TEMPLATE, TEMPLATE_SIDE, Frame, Pixels, Points, as_points
from facespace.vision.locate import Crop, missing_share
from facespace.vision.networks import Networks, Sighting
from facespace.vision.quality import is_sharp

Vector = NDArray[np.float32]
Flaw = Literal["too_small", "blurred", "indistinct", "no_face"]

KEY = "sface 1"  # embeddings are cached under it, so raise it with any change to them
LENGTH = 128
DAMAGE_DRIFTS = 5  # the other directions come from framing and light, which spoil nothing

_CACHED = np.dtype([("vector", "<f4", LENGTH), ("tightness", "<f4")])
CACHED_BYTES = _CACHED.itemsize
# Shares of SFace's view that a photo lacks: cut at the hairline and chin, and at brows and lips.
_LOOSE, _TIGHT = 0.3, 0.6
_DIM = 0.2  # a face darker than this share of white is brightened to it
_MIN_STRENGTH = 7.7
_VOUCHED_SCORE = 0.6  # lower than for detection, since the caller says that this is a face
_MAX_FACES_IN_CROP = 1000


@dataclass(frozen=True, eq=False)
class Embedding:
    """A unit vector. One with a `flaw` must not be trusted with a name.

    `tightness` is 0 for a whole face, and 1 for a crop that shows just the eyes, nose and mouth.
    """

    vector: Vector
    flaw: Flaw | None
    tightness: float


class Aligned(NamedTuple):
    """SFace's view of a crop, and the share of it that the photo lacked."""

    face: Pixels
    landmarks_found: bool
    missing: float


@metrics.stage("embed")
def embed(networks: Networks, crop: Crop, *, too_small: bool = False) -> Embedding:
    face, landmarks_found, missing = aligned(networks, crop)
    raw = networks.embed(face)
    length = np.linalg.norm(raw)
    mean, drifts = _common()
    centred = raw / length - mean
    drift = drifts @ centred
    own = centred - drift @ drifts
    # SFace's output is short where it sees little of a person, and damage is no part of them.
    strength = length * (1 - np.sum(drift[:DAMAGE_DRIFTS] ** 2) / (centred @ centred))
    flaw: Flaw | None = None
    if too_small:
        flaw = "too_small"
    elif not landmarks_found and crop.eyes is None:
        flaw = "no_face"
    elif not is_sharp(face):
        flaw = "blurred"
    elif strength < _MIN_STRENGTH:
        flaw = "indistinct"
    tightness = min(max((missing - _LOOSE) / (_TIGHT - _LOOSE), 0), 1)
    return Embedding(own / np.linalg.norm(own), flaw, tightness)


def from_bytes(cached: Iterable[bytes]) -> Vector:
    """Return (faces, LENGTH)."""
    return np.array(np.frombuffer(b"".join(cached), _CACHED)["vector"], np.float32)


def tightness_from_bytes(cached: Iterable[bytes]) -> Vector:
    return np.array(np.frombuffer(b"".join(cached), _CACHED)["tightness"], np.float32)


def to_bytes(embedding: Embedding) -> bytes:
    return np.array((embedding.vector, embedding.tightness), _CACHED).tobytes()


def restored(cached: bytes, flaw: Flaw | None) -> Embedding:
    return Embedding(from_bytes([cached])[0], flaw, float(tightness_from_bytes([cached])[0]))


def is_whole(cached: bytes) -> bool:
    """Whether these bytes can have come from `to_bytes`."""
    embedding = restored(cached, None)
    return bool(abs(np.linalg.norm(embedding.vector) - 1) < 1e-3 and 0 <= embedding.tightness <= 1)


def aligned(networks: Networks, crop: Crop) -> Aligned:
    if crop.landmarks:
        landmarks, found = as_points(crop.landmarks), True
    else:
        landmarks, found = _find_landmarks(networks, crop)
    frame = Frame.through(TEMPLATE, landmarks)
    # An aligned crop is already filtered to nearly SFace's density. A cropped one has any size.
    face = (frame.glance if crop.eyes else frame.sample)(crop.image.convert("RGB"), TEMPLATE_SIDE)
    light = max(face[30:100, 28:84].mean() / 255, 0.01)
    if light < _DIM:
        face = (255 * (face / 255) ** (np.log(_DIM) / np.log(light))).astype(np.uint8)
    missing = crop.missing if crop.eyes else missing_share(landmarks, crop.image.size)
    return Aligned(face, found, missing)


def _find_landmarks(networks: Networks, crop: Crop) -> tuple[Points, bool]:
    guess = all_face(crop.image.size)
    if crop.eyes:
        frame = Frame.through(TEMPLATE[:2], as_points(crop.eyes))
        landmarks = frame.to_image(TEMPLATE)
        size = complex(80, 105) * abs(frame.step)
        guess = Sighting(complex(landmarks[:3].mean()), size, 1, landmarks, 0)
    for lifted in (False, True):
        image = crop.image.convert("RGB")
        if lifted:  # YuNet misses faces in deep shadow
            image = ImageOps.autocontrast(image).point(lambda value: (255 * value) ** 0.5)
        finder = Finder(networks, Decoded(image), _VOUCHED_SCORE)
        face = finder.confirm(guess) if crop.eyes else _central(finder, guess.centre)
        if face and (face := finder.sharpen(face)):
            return face.landmarks, True
    return guess.landmarks, False


def _central(finder: Finder, middle: complex) -> Sighting | None:
    """A loose crop can show part of a neighbour too."""
    faces = finder.search(min(finder.picture.size) / 8, _MAX_FACES_IN_CROP)
    return min(faces, key=lambda face: abs(face.centre - middle) / face.width, default=None)


@cache
def _common() -> tuple[Vector, Vector]:
    with files(__package__).joinpath("common.txt").open() as file:
        rows = np.loadtxt(file, np.float32)
    return rows[0], rows[1:]
