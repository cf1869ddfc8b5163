"""Read an uploaded file as a viewer shows it."""

import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Protocol

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from facespace import metrics
from facespace.errors import InvalidError, TooLargeError
from facespace.vision.budget import Budget

pillow_heif.register_heif_opener(thumbnails=False)
warnings.filterwarnings("ignore", module=r"PIL\.")  # they are about users' files, and quote them

# Pillow knows many more formats, and starts an outside program for some of them.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")
_QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
# Bytes a pixel, as measured. Pillow's image takes 4, and a decoder takes this much beside it.
_IMAGE, _DECODERS = 4, {"WEBP": 13, "AVIF": 6, "HEIF": 4, "TIFF": 3}
_PROGRESSIVE, _AS_ARRAY = 6, 6
_STRIP_PIXELS = 500_000
_OWN_IMAGE_PIXELS = 2**24  # Pillow's guard also meets the service's own crops and previews
_widening = threading.Lock()


class Picture(Protocol):
    """An upright image that can give its pixels at less than full size."""

    @property
    def size(self) -> tuple[int, int]: ...

    def decode(self, scale: float, *, to_scan: bool = False) -> tuple[Image.Image, float]:
        """Return an L or RGB image, and its scale: at least the one asked for, or else 1.

        `to_scan` says that the caller will copy all of it, at about that scale.
        """


@dataclass(frozen=True)
class Decoded:
    """A picture that is already in memory."""

    image: Image.Image

    @property
    def size(self) -> tuple[int, int]:
        return self.image.size

    def decode(self, scale: float, *, to_scan: bool = False) -> tuple[Image.Image, float]:
        return self.image, 1


class Decoder:
    """Opens a process's photos within its limits."""

    def __init__(self, max_pixels: int, max_bytes: int) -> None:
        self._limits = max_pixels, Budget(max_bytes)
        # Some formats take their memory as they are opened. Pillow refuses at twice this number.
        Image.MAX_IMAGE_PIXELS = max(max_pixels, _OWN_IMAGE_PIXELS) // 2 + 1

    def open(self, data: bytes) -> closing[Photo]:
        return closing(Photo(data, *self._limits))


class Photo:
    """A file whose upright size is known and whose pixels are decoded on demand."""

    def __init__(
        self, data: bytes, max_pixels: int = sys.maxsize, budget: Budget | None = None
    ) -> None:
        self._data, self._max_pixels, self._budget = data, max_pixels, budget
        self._decoded: tuple[Image.Image, float] | None = None
        self._share, self._bytes = ExitStack(), 0
        self._orientation = 1
        with self._readable():
            self._image: Image.Image | None = self._open()
            width, height = self._image.size
            self._pixels = width * height
            if self._pixels > max_pixels:
                raise self._too_many_pixels(f"{width} x {height}")
            if self._image.format == "PNG":  # its EXIF can follow the pixels, which are then read
                self._reserve(self._bytes_to_load(self._image))
            self._orientation = self._image.getexif().get(ExifTags.Base.Orientation, 1)
        # Pillow reports a TIFF's size with its orientation already applied.
        turned = self._image.format != "TIFF" and self._orientation in _QUARTER_TURNS
        self.size: tuple[int, int] = (height, width) if turned else (width, height)

    def decode(self, scale: float, *, to_scan: bool = False) -> tuple[Image.Image, float]:
        """A JPEG is decoded at a half, a quarter or an eighth, and again if more is asked for."""
        if self._decoded is None or self._decoded[1] < min(scale, 1):
            self._decoded = None  # the coarser one goes first
            self._decoded = self._load(scale)
        image, decoded = self._decoded
        if to_scan:
            copied = min(2 * scale, decoded) ** 2 * self._pixels
            self._reserve(round(_IMAGE * image.width * image.height + _AS_ARRAY * copied))
        return self._decoded

    def close(self) -> None:
        self._image = self._decoded = None
        self._share.close()

    def _load(self, scale: float) -> tuple[Image.Image, float]:
        with self._readable():
            image, self._image = self._image or self._open(), None
            full_width = image.width
            wanted = [max(1, round(side * scale)) for side in image.size]
            drafted = image.draft(None, (wanted[0], wanted[1]))
            self._reserve(self._bytes_to_load(image))
            _load_if_large_avif(image)
            ImageOps.exif_transpose(image, in_place=True)
            return _opaque(image), drafted[1][2] / full_width if drafted else 1.0

    def _bytes_to_load(self, image: Image.Image) -> int:
        """Turning it or changing its mode takes a second image, once the decoder is done."""
        pixels = image.width * image.height
        decoder = _DECODERS.get(image.format or "", 0) * pixels
        if image.info.get("progressive"):
            decoder = _PROGRESSIVE * self._pixels
        copied = self._orientation != 1 or not _is_plain(image)
        own = 1 if image.mode in ("1", "L", "P") else _IMAGE
        return own * pixels + max(decoder, copied * _IMAGE * pixels)

    def _reserve(self, size: int) -> None:
        if self._budget and size > self._bytes:
            self._share.close()
            self._share.enter_context(self._budget.holding(size))
            self._bytes = size

    def _open(self) -> Image.Image:
        return Image.open(BytesIO(self._data), formats=_FORMATS)

    def _too_many_pixels(self, count: str) -> TooLargeError:
        return TooLargeError(
            "image_too_large",
            f"The image has {count} pixels and the limit is {self._max_pixels:,}. Scale it down.",
        )

    @contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            with ExitStack() as on_failure, metrics.stage("decode"):
                on_failure.callback(self.close)
                yield
                on_failure.pop_all()
        except UnidentifiedImageError:
            raise InvalidError(
                "not_an_image",
                "The file is not an image, or is cut off. "
                "Send a whole JPEG, PNG, WebP, HEIC, AVIF, GIF, BMP, TIFF or PGM.",
            ) from None
        except Image.DecompressionBombError as error:
            count = int(re.findall(r"\d+", str(error))[0])
            raise self._too_many_pixels(f"{count:,}") from None
        except MemoryError, TooLargeError:
            raise
        except Exception:  # each of Pillow's decoders has its own ways to fail
            raise InvalidError(
                "damaged_image", "The image is cut off or damaged. Send the whole file."
            ) from None


def _load_if_large_avif(image: Image.Image) -> None:
    """Pillow fails an AVIF of over half its guard's number, a quarter of what other formats get."""
    if image.format != "AVIF":
        return
    with _widening:
        # The coded frame can be somewhat larger than the image.
        guard, needed = Image.MAX_IMAGE_PIXELS, 3 * image.width * image.height
        if guard and needed > guard:
            Image.MAX_IMAGE_PIXELS = needed
            try:
                image.load()
            finally:
                Image.MAX_IMAGE_PIXELS = guard


def _is_plain(image: Image.Image) -> bool:
    return image.mode in ("L", "RGB") and not image.has_transparency_data


def _opaque(image: Image.Image) -> Image.Image:
    """A strip at a time, since converting takes up to three more copies."""
    if _is_plain(image):
        return image
    width, height = image.size
    plain = Image.new("L" if image.mode.startswith("I") else "RGB", image.size)
    rows = max(_STRIP_PIXELS // width, 1)
    for top in range(0, height, rows):
        plain.paste(_converted(image.crop((0, top, width, min(top + rows, height)))), (0, top))
    return plain


def _converted(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip instead of scaling
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")
