"""From an uploaded image to the faces in it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from facespace import metrics
from facespace.errors import InvalidError, TooLargeError
from facespace.services.context import Context
from facespace.vision.decode import Photo
from facespace.vision.detect import Finder
from facespace.vision.locate import (
    Eyes,
    LocatedFace,
    align_on_eyes,
    align_on_landmarks,
    box_of,
    whole_image,
)
from facespace.vision.networks import Sighting

Select = Literal["largest", "center"]

_BACKGROUND = 0.5  # a face under this share of the largest one's width is not who is meant
_LEEWAY = 0.5  # how far a closer look may move or enlarge a sighting, against its extent


@dataclass(frozen=True)
class Upload:
    """An image file, and what the caller says about where its face is."""

    data: bytes
    eyes: Eyes | None = None
    cropped: bool = False
    select: Select | None = None
    min_face_size: int | None = None


def detect(context: Context, upload: Upload) -> tuple[tuple[int, int], list[Sighting]]:
    """The photo's size and its faces, largest first."""
    with open_photo(context, upload) as photo:
        return photo.size, _detect(context, photo, upload, None)


def all_faces(context: Context, upload: Upload, gallery: str) -> list[LocatedFace]:
    """Largest first."""
    with open_photo(context, upload) as photo:
        if stated := _stated(photo, upload):
            return [stated]
        return [align_on_landmarks(photo, f) for f in _detect(context, photo, upload, gallery)]


def one_face(context: Context, upload: Upload, gallery: str, field: str) -> LocatedFace:
    """The face that is meant in the request's `field`, or a refusal where that is unclear."""
    with open_photo(context, upload) as photo:
        if stated := _stated(photo, upload):
            return stated
        faces = _detect(context, photo, upload, gallery, _BACKGROUND)
        return align_on_landmarks(photo, _the_one(faces, photo, field))


def _the_one(faces: list[Sighting], photo: Photo, field: str) -> Sighting:
    if not faces:
        raise InvalidError(
            "no_face",
            f"No face was found in {field}. Send a clearer photo, lower min_face_size, or give "
            "the position of the eyes.",
        )
    if rivals := [face for face in faces[1:] if face.width >= _BACKGROUND * faces[0].width]:
        raise InvalidError(
            "several_faces",
            f"There are {len(rivals) + 1} faces of similar size in {field}. Set select to largest "
            "or center, or give the position of the eyes.",
            boxes=[box_of(face, photo.size)._asdict() for face in (faces[0], *rivals)],
        )
    return faces[0]


def open_photo(context: Context, upload: Upload) -> AbstractContextManager[Photo]:
    settings = context.settings
    if len(upload.data) > settings.max_image_bytes:
        raise TooLargeError(
            "image_too_large",
            f"The image has {len(upload.data):,} bytes and the limit is "
            f"{settings.max_image_bytes:,}. Scale it down or save it as JPEG.",
        )
    return context.decoder.open(upload.data)


def _stated(photo: Photo, upload: Upload) -> LocatedFace | None:
    if upload.eyes is not None:
        return align_on_eyes(photo, upload.eyes)
    return whole_image(photo) if upload.cropped else None


@metrics.stage("detect")
def _detect(
    context: Context, photo: Photo, upload: Upload, gallery: str | None, least_share: float = 0
) -> list[Sighting]:
    """Faces under `least_share` of the largest one's width may be left out."""
    min_width = upload.min_face_size
    if min_width is None and gallery is not None:
        min_width = context.views.gallery(gallery).settings.get("min_face_size")
    networks = context.networks.require(
        "Finding the face in a photo",
        "Without them, send eyes with the two eye positions, or cropped=true if the image is "
        "just the face.",
    )
    middle = complex(*photo.size) / 2

    def outranks(face: Sighting, guess: Sighting) -> bool:
        if face.width < (min_width or 0):
            return False
        if upload.select == "center":
            return abs(guess.centre - middle) - _LEEWAY * guess.extent > abs(face.centre - middle)
        return (1 + _LEEWAY) * guess.extent < (1 if upload.select else least_share) * face.width

    finder = Finder(networks, photo, outranks=outranks)
    found = finder.search(min_width, context.settings.max_image_faces)
    if upload.select == "center":
        found.sort(key=lambda face: abs(face.centre - middle))
    else:
        found.sort(key=lambda face: face.area, reverse=upload.select == "largest")
    # Where all are wanted the smallest goes first, so that one finer decode serves them all.
    sharp = filter(None, map(finder.sharpen, found))
    return sorted(islice(sharp, 1 if upload.select else None), key=lambda face: -face.area)
