"""Time fits against scikit-learn, and HTTP calls against a health check, in one run."""

import sys
import time
from collections.abc import Callable, Iterable
from statistics import median
from typing import Any

import numpy as np
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.datasets import Photo, encode
from benchmarks.server import Server, temporary_server
from facespace_models import LdaGsvd, Pca, Rlda


def milliseconds(call: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """The median time of one call."""
    times = []
    for each in inputs:
        start = time.perf_counter()
        call(each)
        times.append(1000 * (time.perf_counter() - start))
    return median(times)


def fits() -> None:
    people = datasets.cropped("orl")
    samples = np.array([np.ravel(p.open()) for photos in people.values() for p in photos], float)
    labels = [label for label, photos in people.items() for _ in photos]
    print("| Fit on 400 ORL images | ms | scikit-learn, ms | Times as fast |")
    print("| --- " * 4 + "|")
    for ours, theirs in (
        (Pca(50), PCA(50)),
        (LdaGsvd(), LinearDiscriminantAnalysis()),
        (Rlda(), LinearDiscriminantAnalysis()),
    ):
        with threadpool_limits(1):
            own, peer = (
                milliseconds(lambda m: m.fit(samples, labels), [m] * 7) for m in (ours, theirs)
            )
        print(f"| {ours.name} | {own:.0f} | {peer:.0f} | {peer / own:.1f} |")


def on_canvas(photo: Photo, width: int, height: int) -> Photo:
    """Enlarge a square photo to the canvas's height, with a sensor's noise over all of it."""
    scale = height / photo.open().height
    canvas = photo.open().convert("RGB").resize((width, height))
    canvas.paste(photo.open().resize((height, height)))
    noise = Image.effect_noise(canvas.size, 40).convert("RGB")
    data = encode(Image.blend(canvas, noise, 0.08), "JPEG", quality=90)
    return Photo(data, tuple(scale * each for each in photo.eyes or ()))


def calls(server: Server, count: int) -> None:
    """Enrol `count` LFW faces, any five under one label, and probe with others."""
    photos = [photo for own in datasets.clicked("lfw").values() for photo in own]
    faces = [(str(position // 5), photo) for position, photo in enumerate(photos)]
    probes = photos[-200:]
    gallery = server.new_gallery()
    floor = milliseconds(server.client.get, ["/healthz"] * 300)

    def row(name: str, call: Callable[[Any], object], inputs: Iterable[Any]) -> None:
        taken = milliseconds(call, inputs)
        print(f"| {count} | {name} | {taken:.1f} | {taken / floor:.1f} |", flush=True)

    row("enrol, 250 pixels", lambda face: gallery.enrol(*face), faces[:count])
    row("train", lambda _: gallery.train(), [None])
    row("identify, 250 pixels", gallery.identify, probes)
    for name, size in (("1080p", (1920, 1080)), ("12 megapixels", (4000, 3000))):
        row(f"identify, {name}", gallery.identify, [on_canvas(p, *size) for p in probes[:9]])
    label = faces[0][0]
    row("verify", lambda p: gallery.send("/verify", p, label=label).raise_for_status(), probes)
    row("list 50 people", gallery.get, ["/people"] * 50)


def main() -> None:
    fits()
    print("\n| Faces | Call | ms | Times a health check |")
    print("| --- " * 4 + "|")
    with temporary_server() as server:
        for count in (100, 2500):
            calls(server, count)


if __name__ == "__main__":
    try:
        main()
    except datasets.MissingDataError as error:
        sys.exit(str(error))
