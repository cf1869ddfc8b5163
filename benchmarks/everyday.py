"""Measure the built-in model on everyday photos over HTTP, and compare it with the targets.

No constant was chosen on the photos used here, which are LFW's `known` and `strangers` parts.
"""

import argparse
import random
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from statistics import mean
from typing import Any, NamedTuple

from benchmarks import datasets
from benchmarks.datasets import People, Photo
from benchmarks.degrade import BLOCKS, FACE_WIDTH, SMOOTH, Spoil, shrunk, smeared, spoilt
from benchmarks.protocol import Draw, draw
from benchmarks.server import Gallery, Server, temporary_server

RATES = (0.001, 0.01)


class Result(NamedTuple):
    """Shares of the probes. A probe in which no face is found counts as not named."""

    known_named: float | None
    known_misnamed: float | None
    strangers_named: float
    refused: float


@dataclass(frozen=True)
class Row:
    title: str
    result: Result
    least_named: float = 0
    most_strangers: float = 1
    most_refused: float = 1

    @property
    def met(self) -> bool:
        named, _, strangers, refused = self.result
        return (
            (named or 0) >= self.least_named
            and strangers <= self.most_strangers
            and refused <= self.most_refused
        )


def in_parallel(call: Callable[[Any], Any], inputs: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(call, inputs))


def enrolled(server: Server, people: People) -> Gallery:
    """A new gallery with those of the photos that the service accepts."""

    def enrol(label: str) -> None:
        for photo in people[label]:
            reply = gallery.send("/enroll", photo, label=label)
            if not reply.is_success and reply.json()["code"] not in ("low_quality", "no_face"):
                reply.raise_for_status()

    gallery = server.new_gallery()
    in_parallel(enrol, people)
    return gallery


def measure(server: Server, split: Draw, **training: object) -> dict[float, Result]:
    """The results at both rates. A probe is sent once, at the looser rate.

    If that names it, it is sent again at the default rate, which cannot name more.
    """

    def answers(probe: tuple[str, Photo]) -> dict[float, dict[str, Any]]:
        def ask(**fields: object) -> dict[str, Any]:
            faces = gallery.send("/identify", probe[1], **fields).raise_for_status().json()["faces"]
            return faces[0] if faces else {"label": None, "reason": "low_quality"}

        loose = ask(false_accept_rate=RATES[1])
        return {RATES[0]: ask() if loose["label"] else loose, RATES[1]: loose}

    gallery = enrolled(server, split.enrolled)
    if training:
        gallery.train(**training)
    known, strangers = in_parallel(answers, split.known), in_parallel(answers, split.strangers)
    gallery.call("DELETE").raise_for_status()

    def result(rate: float) -> Result:
        names = [
            (own, face[rate]["label"]) for (own, _), face in zip(split.known, known, strict=True)
        ]
        return Result(
            mean(name == own for own, name in names) if names else None,
            mean(name not in (own, None) for own, name in names) if names else None,
            mean(face[rate]["label"] is not None for face in strangers),
            mean(face[rate]["reason"] == "low_quality" for face in known + strangers),
        )

    return {rate: result(rate) for rate in RATES}


def averaged(server: Server, splits: Iterable[Draw], **training: object) -> dict[float, Result]:
    found = [measure(server, split, **training) for split in splits]

    def average(values: tuple[float | None, ...]) -> Any:
        return None if None in values else mean(values)

    return {r: Result(*map(average, zip(*(f[r] for f in found), strict=True))) for r in RATES}


def lfw(people: int = 296, photos: int = 3, seed: int = 0, strangers: int = 2044) -> Draw:
    """The first photos of some known people. Their other photos and strangers are the probes."""
    rng = random.Random(f"{people} {photos} {seed}")
    known = {name: own for name, own in datasets.everyday("known").items() if len(own) >= photos}
    chosen = rng.sample(sorted(known), people)
    others = [(name, own[0]) for name, own in datasets.everyday("strangers").items()]
    return Draw(
        {name: known[name][:photos] for name in chosen},
        [(name, photo) for name in chosen for photo in known[name][photos:]],
        rng.sample(others, strangers),
    )


def spoilt_all(split: Draw, spoil: Spoil) -> Draw:
    def changed(photo: Photo) -> Photo:
        return replace(photo, data=spoilt(photo, spoil))

    return Draw(
        {name: [changed(photo) for photo in own] for name, own in split.enrolled.items()},
        *(
            in_parallel(lambda probe: (probe[0], changed(probe[1])), probes)
            for probes in (split.known, split.strangers)
        ),
    )


def whole(server: Server) -> Iterator[Row]:
    results = measure(server, lfw())
    yield Row("296 people, 3 photos, 0.1%", results[0.001], 0.98, 0.002, 0.005)
    yield Row("296 people, 3 photos, 1%", results[0.01], 0.992, 0.012)


def small(
    server: Server, people: int, photos: int, draws: int, strangers: int = 500
) -> Iterator[Row]:
    splits = (lfw(people, photos, seed, strangers) for seed in range(draws))
    for rate, result in averaged(server, splits).items():
        title = f"{people} people, {photos} photos, {100 * rate:g}%"
        yield Row(title, result, 0.98 if photos == 3 else 0, 2 * rate)


def degraded(server: Server, split: Draw) -> Iterator[Row]:
    """Gallery and probes are spoilt alike. 134 pixels of an LFW photo are what SFace sees."""
    for what, span in (("face", FACE_WIDTH), ("aligned crop", 134)):
        for pixels in (16, 10):
            for how, enlarge in (("smooth", SMOOTH), ("blocks", BLOCKS)):
                result = measure(server, spoilt_all(split, shrunk(pixels, enlarge, span=span)))
                yield Row(f"{what} at {pixels} pixels, {how}", result[0.001], most_strangers=0.01)
    result = measure(server, spoilt_all(split, smeared(15, 20)))
    yield Row("motion blur of 15 pixels", result[0.001], most_strangers=0.01)
    result = measure(server, spoilt_all(split, shrunk(40, None)))
    yield Row("face at 40 pixels", result[0.001], most_strangers=0.01, most_refused=0.03)


def look_alikes(server: Server, draws: int) -> Iterator[Row]:
    """Sets from one camera, sent as cropped. They had a part in choosing the constants."""
    for name, people in (("orl", 3), ("orl", 30), ("yaleb", 3), ("yaleb", 10)):
        splits = (draw(datasets.cropped(name), people, 5, seed, 150) for seed in range(draws))
        for rate, result in averaged(server, splits).items():
            yield Row(f"{name}, {people} people, 5 photos, {100 * rate:g}%", result)


def trained(server: Server) -> Iterator[Row]:
    for method in ("pca", "lda_gsvd", "rlda"):
        for rate, result in measure(server, lfw(), method=method, features="embedding").items():
            yield Row(f"{method} on embeddings, 296 people, {100 * rate:g}%", result)


def main() -> int:
    parts: dict[str, Callable[[Server, int], Iterable[Row]]] = {
        "whole": lambda server, _: whole(server),
        "small": lambda server, draws: (
            row
            for people in (1, 3, 10, 50)
            for photos in (1, 3, 8)
            for row in small(server, people, photos, draws)
        ),
        "degraded": lambda server, _: degraded(server, lfw(strangers=1000)),
        "look-alikes": look_alikes,
        "trained": lambda server, _: trained(server),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    print("| Gallery | Known named | Misnamed | Strangers named | Refused |")
    print("| --- " * 5 + "|")
    missed = 0
    with temporary_server(weights_dir=datasets.weights()) as server:
        for row in (row for part in options.parts for row in parts[part](server, options.draws)):
            cells = ["" if share is None else f"{100 * share:.2f}" for share in row.result]
            print("|", " | ".join([row.title, *cells]), "|" if row.met else "| MISSED", flush=True)
            missed += not row.met
    return 1 if missed else 0


if __name__ == "__main__":
    datasets.run(main)
