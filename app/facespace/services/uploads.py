"""From an uploaded image to the face in it."""

from dataclasses import dataclass

from facespace.errors import TooLargeError, weights_unavailable
from facespace.settings import Settings
from facespace.vision.decode import Photo
from facespace.vision.locate import Eyes, LocatedFace, align_on_eyes, whole_image


@dataclass(frozen=True)
class Upload:
    """An image file, and what the caller says about where its face is."""

    data: bytes
    eyes: Eyes | None
    cropped: bool


def locate(upload: Upload, settings: Settings) -> LocatedFace:
    if len(upload.data) > settings.max_image_bytes:
        raise TooLargeError(
            "image_too_large",
            f"The image has {len(upload.data):,} bytes and the limit is "
            f"{settings.max_image_bytes:,}. Scale it down or save it as JPEG.",
        )
    photo = Photo(upload.data, settings.max_image_pixels)
    if upload.eyes is not None:
        return align_on_eyes(photo, upload.eyes)
    if upload.cropped:
        return whole_image(photo)
    raise weights_unavailable(
        "Finding the face in a photo",
        "Send eyes with the two eye positions, or cropped=true if the image is just the face.",
    )
