"""Watch the server's memory over many requests whose images differ in size."""

import math
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from PIL import Image

from benchmarks import datasets
from benchmarks.datasets import Photo, encode
from benchmarks.safety.findings import Finding, none, own_face
from benchmarks.scenes import scenery
from benchmarks.server import Gallery, Server

_MOST_GROWTH = 0.05
_PEOPLE, _CLIENTS = 5, 4
_READINGS = 11


def _photo(rng: random.Random, backdrop: Image.Image, longest: int) -> Photo:
    width = round(math.exp(rng.uniform(math.log(160), math.log(longest))))
    size = [width, round(width * rng.uniform(0.5, 1))][:: rng.choice([1, -1])]
    canvas, height = backdrop.resize(size), round(min(size) * rng.uniform(0.4, 0.9))
    canvas.paste(own_face(rng.randrange(_PEOPLE), 1).open().resize((height * 5 // 6, height)))
    file_format = rng.choice(["JPEG", "JPEG", "PNG", "WEBP"]) if width < 1000 else "JPEG"
    return Photo(encode(canvas, file_format), detect=True)


def run(
    folder: Path, early: int = 2000, late: int = 20_000, photos: int = 1000, longest: int = 4000
) -> list[Finding]:
    """A reading is the median of several, between requests, since the last images move it."""
    rng, backdrop = random.Random(0), scenery()[0]
    pool_of_photos = [_photo(rng, backdrop, longest) for _ in range(photos)]
    statuses: list[int] = []

    def send(photo: Photo) -> int:
        return gallery.send("/identify", photo).status_code

    def memory_after(total: int) -> float:
        readings = []
        for until in range(total - _CLIENTS * (_READINGS - 1), total + 1, _CLIENTS):
            statuses.extend(pool.map(send, rng.choices(pool_of_photos, k=until - len(statuses))))
            readings.append(server.memory())
        return median(readings) / 1e6

    with (
        Server(folder, weights_dir=datasets.weights()) as server,
        ThreadPoolExecutor(_CLIENTS) as pool,
    ):
        gallery = Gallery(server)
        gallery.enrol_all({str(n): [own_face(n)] for n in range(_PEOPLE)})
        first, second = memory_after(early), memory_after(late)
        peak = server.peak_memory() / 1e6
    return [
        Finding(f"Memory at request {early:,}, MB", first),
        Finding(f"Memory at request {late:,}, MB", second),
        Finding("Growth, %", 100 * (second / first - 1), second / first - 1 < _MOST_GROWTH),
        Finding("Peak, MB", peak),
        none("Requests that failed", sum(status != 200 for status in statuses)),
    ]
