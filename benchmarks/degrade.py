"""Ways to spoil an LFW photo, whose face is about 95 of its 250 pixels wide."""

from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy import ndimage

from benchmarks.datasets import Photo, encode

Spoil = Callable[[Image.Image], Image.Image]

SMOOTH, BLOCKS = Image.Resampling.BICUBIC, Image.Resampling.NEAREST
FACE_WIDTH = 95


def shrunk(pixels: int, enlarge: Image.Resampling | None, *, span: int = FACE_WIDTH) -> Spoil:
    """Reduce until `span` pixels of the photo are this many, then enlarge again if asked."""

    def spoil(image: Image.Image) -> Image.Image:
        size = [round(side * pixels / span) for side in image.size]
        small = image.resize(size, Image.Resampling.BOX)
        return small if enlarge is None else small.resize(image.size, enlarge)

    return spoil


def smeared(pixels: int, degrees: float) -> Spoil:
    """Motion blur along a line."""
    line = np.zeros((pixels, pixels))
    along = np.arange(pixels) - pixels // 2
    y, x = (np.round(along * f(np.radians(degrees))).astype(int) for f in (np.sin, np.cos))
    line[y + pixels // 2, x + pixels // 2] = 1
    kernel = (line / line.sum())[..., None]
    return lambda image: Image.fromarray(ndimage.convolve(np.asarray(image), kernel))


def noisy(deviation: float, first: Spoil = lambda image: image) -> Spoil:
    def spoil(image: Image.Image) -> Image.Image:
        pixels = np.asarray(first(image))
        noise = np.random.default_rng(int(pixels.sum())).normal(0, deviation, pixels.shape)
        return Image.fromarray(np.clip(pixels + noise, 0, 255).astype(np.uint8))

    return spoil


def compressed(quality: int, gain: float = 1) -> Spoil:
    """Save as JPEG, darkened by `gain`."""
    return lambda image: Photo(
        encode(image.point(lambda value: value * gain), "JPEG", quality=quality)
    ).open()


def cut(width: int, height: int) -> Spoil:
    """Keep only this much around the face."""
    left, top = 125 - width // 2, 133 - height // 2
    return lambda image: image.crop((left, top, left + width, top + height))


def side_lit(direction: int) -> Spoil:
    """Grey, with one half of the face in deep shadow."""
    light = 0.55 + 0.45 * np.tanh(direction * (np.arange(250) - 125) / 12)
    return lambda image: Image.fromarray((np.asarray(image.convert("L")) * light).astype(np.uint8))


def spoilt(photo: Photo, spoil: Spoil) -> bytes:
    return encode(spoil(photo.open().convert("RGB")), compress_level=1)
