"""Larger pictures made from LFW photos and scenery."""

from collections.abc import Sequence

from PIL import Image
from sklearn.datasets import load_sample_images

from benchmarks.datasets import Photo, encode
from benchmarks.degrade import FACE_WIDTH

Placed = tuple[Photo, int, tuple[int, int]]


def scenery() -> list[Image.Image]:
    return [Image.fromarray(pixels) for pixels in load_sample_images().images]


def scene(size: tuple[int, int], faces: Sequence[Placed] = (), backdrop: int = 0) -> Image.Image:
    """Scenery with LFW photos on it, each given with its face's width and centre."""
    canvas = scenery()[backdrop % 2].resize(size, Image.Resampling.BICUBIC)
    for photo, width, (x, y) in faces:
        head = photo.open().crop((55, 35, 195, 215))  # leaves out most bystanders
        head = head.resize([round(side * width / FACE_WIDTH) for side in head.size])
        canvas.paste(head, (x - head.width // 2, y - head.height // 2))
    return canvas


def crowd(photos: Sequence[Photo]) -> list[Placed]:
    """Places for up to forty faces of 40 pixels in a 1080p frame."""
    return [
        (photo, 40, (100 + 190 * (i % 10), 140 + 260 * (i // 10) + 7 * (i % 3)))
        for i, photo in enumerate(photos)
    ]


def shot(image: Image.Image, *, grain: bool = False) -> Photo:
    """As a camera saves it, for the service to find all its faces."""
    if grain:
        image = Image.blend(image, Image.effect_noise(image.size, 40).convert("RGB"), 0.08)
    return Photo(encode(image, "JPEG", quality=90), detect=True, select="")
