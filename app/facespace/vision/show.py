"""Images as files that any browser shows."""

from io import BytesIO

import numpy as np
from PIL import Image

from facespace.vision.decode import Photo
from facespace_models.arrays import Floats, Numbers


def preview(photo: Photo, side: int) -> bytes:
    """An upright JPEG with no metadata and at most `side` pixels along its longer edge."""
    scale = min(side / max(photo.size), 1)
    image, _ = photo.decode(scale)
    width, height = (max(round(edge * scale), 1) for edge in photo.size)
    small = image.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
    return _file(np.asarray(small), "JPEG", quality=88)


def grey_png(levels: Numbers) -> bytes:
    return _file(np.clip(np.round(levels), 0, 255).astype(np.uint8), "PNG")


def signed_png(values: Floats) -> bytes:
    """Zero is mid-grey. The most extreme hundredth saturates, so that the rest has contrast."""
    return grey_png(127.5 + 127.5 * values / (np.quantile(np.abs(values), 0.99) or 1))


def _file(pixels: Numbers, file_format: str, **options: int) -> bytes:
    file = BytesIO()
    Image.fromarray(pixels).save(file, file_format, **options)
    return file.getvalue()
