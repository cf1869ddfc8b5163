"""Read an uploaded file as a viewer shows it."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from facespace.errors import InvalidError, TooLargeError

pillow_heif.register_heif_opener(thumbnails=False)
Image.MAX_IMAGE_PIXELS = None  # the service's own limit applies instead

# Pillow knows many more formats, and starts an outside program for some of them.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height


class Photo:
    """An image whose upright size is known and whose pixels are decoded on demand, once."""

    def __init__(self, data: bytes, max_pixels: int) -> None:
        with _readable():
            self._image = Image.open(BytesIO(data), formats=_FORMATS)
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
        """Return the upright L or RGB image, and its scale against the full size.

        A JPEG is decoded at a half, a quarter or an eighth where that is at least `scale`.
        """
        image = self._image
        full_width = image.width
        with _readable():
            wanted = [max(1, round(side * scale)) for side in image.size]
            drafted = image.draft(None, (wanted[0], wanted[1]))
            ImageOps.exif_transpose(image, in_place=True)
            return _opaque(image), drafted[1][2] / full_width if drafted else 1.0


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
            "The file is not an image. Send a JPEG, PNG, WebP, HEIC, AVIF, GIF, BMP, TIFF or PGM.",
        ) from None
    except MemoryError:
        raise
    except Exception:  # each of Pillow's decoders has its own ways to fail
        raise InvalidError(
            "damaged_image", "The image is cut off or damaged. Send the whole file."
        ) from None
