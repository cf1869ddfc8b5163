"""One draw of the open-set protocol, run through a server."""

import random
from dataclasses import dataclass
from math import nan
from statistics import mean
from typing import NamedTuple

from benchmarks.datasets import People, Photo
from benchmarks.server import Gallery, Server

MAX_PROBES = 400  # of each kind, in one draw


class Rates(NamedTuple):
    first_right: float
    known_named: float
    known_misnamed: float
    strangers_named: float


@dataclass(frozen=True)
class Draw:
    enrolled: People
    known: list[tuple[str, Photo]]
    strangers: list[tuple[str, Photo]]


def draw(data: People, people: int, photos: int, seed: int, max_probes: int = MAX_PROBES) -> Draw:
    """Enrol some photos of some people. Their other photos and everyone else are the probes."""
    rng = random.Random(seed)
    chosen = rng.sample(sorted(data), people)
    shuffled = {label: rng.sample(data[label], len(data[label])) for label in chosen}
    known = [(label, photo) for label in chosen for photo in shuffled[label][photos:]]
    strangers = [(label, photo) for label in data if label not in chosen for photo in data[label]]
    return Draw(
        {label: shuffled[label][:photos] for label in chosen},
        rng.sample(known, min(len(known), max_probes)),
        rng.sample(strangers, min(len(strangers), max_probes)),
    )


def score(gallery: Gallery, split: Draw) -> Rates:
    known = [(label, gallery.identify(photo)) for label, photo in split.known]
    return Rates(
        mean(face["candidates"][0]["label"] == label for label, face in known),
        mean(face["label"] == label for label, face in known),
        mean(face["label"] not in (label, None) for label, face in known),
        mean([gallery.identify(p)["label"] is not None for _, p in split.strangers] or [nan]),
    )


def mean_rates(server: Server, splits: list[Draw], methods: list[str]) -> dict[str, Rates]:
    """Each method's rates at default settings, averaged over the draws."""
    found: dict[str, list[Rates]] = {method: [] for method in methods}
    for split in splits:
        gallery = server.new_gallery()
        gallery.enrol_all(split.enrolled)
        for method in methods:
            gallery.train(method=method)
            found[method].append(score(gallery, split))
        gallery.call("DELETE").raise_for_status()
    return {method: Rates(*map(mean, zip(*rows, strict=True))) for method, rows in found.items()}
