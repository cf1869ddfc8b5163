"""Time HTTP calls against the bare networks or a health check."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import median
from typing import Any

import cv2
import numpy as np
from PIL import Image

from benchmarks import datasets
from benchmarks.datasets import Photo, encode
from benchmarks.scenes import crowd, scene, shot
from benchmarks.server import Server, temporary_server
from facespace.services.weights import DETECTOR, EMBEDDER


def milliseconds(call: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """The median time of one call."""
    times = []
    for each in inputs:
        start = time.perf_counter()
        call(each)
        times.append(1000 * (time.perf_counter() - start))
    return median(times)


def in_turns(*calls: Callable[[Any], object], inputs: Iterable[Any]) -> list[float]:
    """Each call's median time. They alternate, so that a busy spell slows them alike."""
    times = [[milliseconds(call, [each]) for call in calls] for each in inputs]
    return [median(column) for column in zip(*times, strict=True)]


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
    row("train, auto", lambda _: gallery.train(), [None])
    row("train, rlda", lambda _: gallery.train(method="rlda"), [None])
    row("evaluate, rlda", lambda _: gallery.evaluate(), [None])
    row("identify, 250 pixels", gallery.identify, probes)
    for name, size in (("1080p", (1920, 1080)), ("12 megapixels", (4000, 3000))):
        row(f"identify, {name}", gallery.identify, [on_canvas(p, *size) for p in probes[:9]])
    label = faces[0][0]
    row("verify", lambda p: gallery.send("/verify", p, label=label).raise_for_status(), probes)
    row("list 50 people", gallery.get, ["/people"] * 50)


def bare_pipeline() -> Callable[[Photo], object]:
    """The least that any service must do: decode, detect at up to 640 pixels, embed each face."""
    cv2.setNumThreads(1)
    folder = datasets.weights()
    yunet = cv2.FaceDetectorYN.create(str(folder / DETECTOR.name), "", (32, 32), 0.7)
    sface = cv2.dnn.readNetFromONNX(str(folder / EMBEDDER.name))
    face = np.zeros((1, 3, 112, 112), np.float32)

    def run(photo: Photo) -> None:
        image = photo.open()
        size = [round(side * min(1, 640 / max(image.size))) for side in image.size]
        image.draft(None, size)
        yunet.setInputSize(size)
        found = yunet.detect(cv2.resize(np.asarray(image)[..., ::-1], size))[1]
        for _ in () if found is None else found:
            sface.setInput(face, "data")
            sface.forward()

    return run


def everyday_calls(server: Server) -> None:
    """Enrol 1,000 LFW photos with no clicks, and probe with other people's."""
    known = [(name, p) for name, photos in datasets.everyday("known").items() for p in photos]
    probes = [photos[0] for photos in datasets.everyday("strangers").values()][:200]
    gallery, bare = server.new_gallery(), bare_pipeline()
    print("\n| Call, 1,000 faces | ms | Bare pipeline, ms | Ratio |")
    print("| --- " * 4 + "|")

    def row(name: str, call: Callable[[Any], object], photos: list[Photo]) -> None:
        taken, floor = in_turns(call, bare, inputs=photos)
        print(f"| {name} | {taken:.1f} | {floor:.1f} | {taken / floor:.2f} |", flush=True)

    def identify(photo: Photo) -> None:
        gallery.send("/identify", photo).raise_for_status()

    def scenes(size: tuple[int, int], width: int) -> list[Photo]:
        faces = [[(p, width, (size[0] // 2, size[1] // 2))] if width else [] for p in probes[:15]]
        return [shot(scene(size, each, i), grain=True) for i, each in enumerate(faces)]

    labels = iter(name for name, _ in known)
    enrolled = [photo for _, photo in known[:1000]]
    row("enrol, 250 pixels", lambda p: gallery.send("/enroll", p, label=next(labels)), enrolled)
    row("identify, 250 pixels", identify, [replace(photo, select="") for photo in probes])
    row("identify, 1080p", identify, scenes((1920, 1080), 300))
    row("identify, 1080p with no face", identify, scenes((1920, 1080), 0))
    row(
        "identify, 1080p with 40 faces",
        identify,
        [shot(scene((1920, 1080), crowd(probes[:40])))] * 3,
    )
    row("identify, 12 megapixels", identify, scenes((4000, 3000), 900))
    row("identify, 12 megapixels, face of 100 pixels", identify, scenes((4000, 3000), 100))
    row("verify, 250 pixels", lambda p: gallery.send("/verify", p, label=known[0][0]), probes)


def main() -> None:
    with temporary_server(weights_dir=datasets.weights()) as server:
        everyday_calls(server)
    print("\n| Faces | Call | ms | Times a health check |")
    print("| --- " * 4 + "|")
    with temporary_server() as server:
        for count in (100, 2500):
            calls(server, count)


if __name__ == "__main__":
    datasets.run(main)
