"""Read an uploaded file as a viewer shows it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Protocol

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from facespace.errors import InvalidError, TooLargeError

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = None  # the service's own limit applies instead

# Pillow knows many more formats, and starts an outside program for some of them.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height


class Picture(Protocol):
    """An upright image that can give its pixels at less than full size."""

    @property
    def size(self) -> tuple[int, int]: ...

    def decode(self, scale: float) -> tuple[Image.Image, float]:
        """Return an L or RGB image, and its scale: at least the one asked for, or else 1."""


@dataclass(frozen=True)
class Decoded:
    """A picture that is already in memory."""

    image: Image.Image

    @property
    def size(self) -> tuple[int, int]:
        return self.image.size

    def decode(self, scale: float) -> tuple[Image.Image, float]:
        return self.image, 1


class Photo:
    """A file whose upright size is known and whose pixels are decoded on demand."""

    def __init__(self, data: bytes, max_pixels: int) -> None:
        self._data = data
        self._decoded: tuple[Image.Image, float] | None = None
        with _readable():
            self._image = self._open()
        width, height = self._image.size
        if width * height > max_pixels:
            raise TooLargeError(
                "image_too_large",
                f"The image has {width} x {height} pixels and the limit is {max_pixels:,}. "
                "Scale it down.",
            )
        with _readable():
            # Pillow reports a TIFF's size with its orientation already applied.
            turned = (
                self._image.format != "TIFF"
                and self._image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
            )
        self.size: tuple[int, int] = (height, width) if turned else (width, height)

    def decode(self, scale: float) -> tuple[Image.Image, float]:
        """A JPEG is decoded at a half, a quarter or an eighth, and again if more is asked for."""
        if self._decoded is not None:
            if self._decoded[1] >= min(scale, 1):
                return self._decoded
            self._image = self._open()
        image = self._image
        full_width = image.width
        with _readable():
            wanted = [max(1, round(side * scale)) for side in image.size]
            drafted = image.draft(None, (wanted[0], wanted[1]))
            ImageOps.exif_transpose(image, in_place=True)
            self._decoded = _opaque(image), drafted[1][2] / full_width if drafted else 1.0
        return self._decoded

    def _open(self) -> Image.Image:
        return Image.open(BytesIO(self._data), formats=_FORMATS)


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip instead of scaling
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("L", "RGB") else image.convert("RGB")


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise InvalidError(
            "not_an_image",
            "The file is not an image, or is cut off. "
            "Send a whole JPEG, PNG, WebP, HEIC, AVIF, GIF, BMP, TIFF or PGM.",
        ) from None
    except MemoryError:
        raise
    except Exception:  # each of Pillow's decoders has its own ways to fail
        raise InvalidError(
            "damaged_image", "The image is cut off or damaged. Send the whole file."
        ) from None
