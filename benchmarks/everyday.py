"""Measure the built-in model on everyday photos over HTTP, and compare it with the targets.

No constant was chosen on the LFW photos used here, which are its `known` and `strangers` parts.
"""

import argparse
import random
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from statistics import mean
from typing import Any, NamedTuple

from benchmarks import datasets
from benchmarks.datasets import People, Photo
from benchmarks.degrade import BLOCKS, FACE_WIDTH, SMOOTH, Spoil, shrunk, smeared, spoilt
from benchmarks.protocol import Draw, draw
from benchmarks.server import Gallery, Server, temporary_server

RATES = (0.001, 0.01)
SPOILS: dict[str, Spoil] = {
    **{
        f"{what} at {pixels} pixels, {how}": shrunk(pixels, enlarge, span=span)
        for what, span in (("face", FACE_WIDTH), ("SFace's view", 134))
        for pixels in (16, 10)
        for how, enlarge in (("smooth", SMOOTH), ("blocks", BLOCKS))
    },
    "motion blur of 15 pixels": smeared(15, 20),
    "face at 40 pixels": shrunk(40, None),
}


class Answer(NamedTuple):
    truth: str
    name: str | None
    refused: bool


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


def answers(gallery: Gallery, probe: tuple[str, Photo], *, known: bool) -> dict[float, Answer]:
    """A name at the default rate holds at the looser one, and so does no name the other way round.

    So a probe is first sent at the rate that is likely to settle both.
    """

    def ask(**fields: object) -> Answer:
        faces = gallery.send("/identify", probe[1], **fields).raise_for_status().json()["faces"]
        if not faces:
            return Answer(probe[0], None, refused=True)
        return Answer(probe[0], faces[0]["label"], faces[0]["reason"] == "low_quality")

    if known:
        strict = ask()
        loose = strict if strict.name else ask(false_accept_rate=RATES[1])
    else:
        loose = ask(false_accept_rate=RATES[1])
        strict = ask() if loose.name else loose
    return {RATES[0]: strict, RATES[1]: loose}


def measure(server: Server, splits: Iterable[Draw], **training: object) -> dict[float, Result]:
    """The results at both rates, over the probes of all galleries."""
    known, strangers = [], []
    for split in splits:
        gallery = enrolled(server, split.enrolled)
        if training:
            gallery.train(**training)
        known += in_parallel(partial(answers, gallery, known=True), split.known)
        strangers += in_parallel(partial(answers, gallery, known=False), split.strangers)
        gallery.call("DELETE").raise_for_status()
    return results(known, strangers)


def results(known: list[dict], strangers: list[dict]) -> dict[float, Result]:
    return {r: _result([a[r] for a in known], [a[r] for a in strangers]) for r in RATES}


def _result(known: list[Answer], strangers: list[Answer]) -> Result:
    return Result(
        mean(each.name == each.truth for each in known) if known else None,
        mean(each.name not in (each.truth, None) for each in known) if known else None,
        mean(each.name is not None for each in strangers),
        mean(each.refused for each in known + strangers),
    )


def lfw(people: int = 296, photos: int = 3) -> list[Draw]:
    """Deal the known people into galleries of this size, and the strangers among those.

    A person's first photos are enrolled and the others probe, so no photo is used twice.
    """
    known = {name: own for name, own in datasets.everyday("known").items() if len(own) >= photos}
    names = random.Random(0).sample(sorted(known), len(known))
    strangers = [(name, own[0]) for name, own in datasets.everyday("strangers").items()]
    count = len(names) // people
    return [
        Draw(
            {name: known[name][:photos] for name in chosen},
            [(name, photo) for name in chosen for photo in known[name][photos:]],
            strangers[i::count],
        )
        for i in range(count)
        for chosen in [names[i * people : (i + 1) * people]]
    ]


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
    found = measure(server, lfw())
    yield Row("296 people, 3 photos, 0.1%", found[0.001], 0.98, 0.002, 0.005)
    yield Row("296 people, 3 photos, 1%", found[0.01], 0.992, 0.012)


def small(server: Server) -> Iterator[Row]:
    for people in (1, 3, 10, 50):
        for photos in (3, 1, 8):
            for rate, result in measure(server, lfw(people, photos)).items():
                title = f"{people} x {photos} photos, {100 * rate:g}%"
                yield Row(title, result, 0.98 if photos == 3 else 0, 2 * rate)


def degraded(server: Server, split: Draw, titles: Iterable[str] = SPOILS) -> Iterator[Row]:
    """Gallery and probes are spoilt alike."""
    for title in titles:
        result = measure(server, [spoilt_all(split, SPOILS[title])])[0.001]
        yield Row(title, result, 0, 0.01, 0.03 if title == "face at 40 pixels" else 1)


def unseen_yaleb() -> People:
    """The half of Extended Yale B on which the margin for tight crops was not chosen."""
    return dict(list(datasets.cropped("yaleb").items())[1::2])


def look_alikes(server: Server) -> Iterator[Row]:
    """Sets from one camera, sent as cropped. They had a part in choosing the constants."""
    for name, data, sizes in (
        ("ORL", datasets.cropped("orl"), (1, 3, 30)),
        ("Extended Yale B", unseen_yaleb(), (1, 3, 6)),
    ):
        for people in sizes:
            splits = (draw(data, people, 5, seed, 100) for seed in range(20))
            for rate, result in measure(server, splits).items():
                yield Row(f"{name}, {people} people, 5 photos, {100 * rate:g}%", result)


def trained(server: Server) -> Iterator[Row]:
    for method in ("pca", "lda_gsvd", "rlda"):
        for rate, result in measure(server, lfw(), method=method, features="embedding").items():
            yield Row(f"{method} on embeddings, 296 people, {100 * rate:g}%", result)


def main() -> int:
    [split] = lfw()
    fewer = replace(split, known=split.known[::4], strangers=split.strangers[:1000])
    parts: dict[str, Callable[[Server], Iterable[Row]]] = {
        "whole": whole,
        "small": small,
        "degraded": lambda server: degraded(server, fewer),
        "look-alikes": look_alikes,
        "trained": trained,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    print("| Gallery | Known named | Misnamed | Strangers named | Refused |")
    print("| --- " * 5 + "|")
    missed = 0
    with temporary_server(weights_dir=datasets.weights()) as server:
        for row in (row for part in options.parts for row in parts[part](server)):
            cells = ["" if share is None else f"{100 * share:.2f}" for share in row.result]
            print("|", " | ".join([row.title, *cells]), "|" if row.met else "| MISSED", flush=True)
            missed += not row.met
    return 1 if missed else 0


if __name__ == "__main__":
    datasets.run(main)
