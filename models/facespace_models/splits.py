"""Seeded ways to divide a gallery into faces to enrol and faces to probe with.

Throughout, `people` holds each face's person, as numbers from 0 without gaps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facespace_models.arrays import Integers, Mask

PEOPLE_FOLDS, PHOTO_FOLDS = 10, 5
ENOUGH_PROBES = 1000  # refits stop here, so a large gallery needs just one of each kind
_PROBES_A_PERSON = 20  # keeps one much-photographed person from deciding the result


class Split(NamedTuple):
    """Positions of faces. A probe whose person has no face enrolled is a stranger."""

    enrolled: Integers
    probes: Integers


@dataclass(frozen=True)
class Protocol:
    """Repeated splits. Each holds a share of the people out as `strangers`.

    Everyone else enrols up to `photos` photos, or four fifths of them, and probes with the rest.
    """

    splits: int = 10
    seed: int = 0
    strangers: float = 0.2
    photos: int | None = None

    def strangers_among(self, people: int) -> int:
        """At least one unless the share is zero, and never everyone."""
        return min(max(round(self.strangers * people), int(self.strangers > 0)), people - 1)

    def draw(self, people: Integers) -> Iterator[Split]:
        """Five splits in a row hold out different people and photos, as far as they can."""
        rng, count = np.random.default_rng(self.seed), int(people.max()) + 1
        sizes = np.bincount(people)[people]
        for number in range(self.splits):
            turn = number % PHOTO_FOLDS
            if turn == 0:
                order, offsets = rng.permutation(count), rng.integers(PHOTO_FOLDS, size=count)
            if turn == 0 or self.photos:
                places = _places(people, rng)
            window = (order[people] - turn * count // PHOTO_FOLDS) % count
            strangers = window < self.strangers_among(count)
            if self.photos:
                known = places >= self.photos
            else:
                known = ((places + offsets[people]) % PHOTO_FOLDS == turn) & (sizes > 1)
            known &= ~strangers
            probes = [_some(people, kind, rng) for kind in (known, strangers)]
            yield Split(np.flatnonzero(~known & ~strangers), np.concatenate(probes))


def without_people(people: Integers) -> list[Split]:
    """Folds that probe with people whom the refit has never seen."""
    shuffled = np.random.default_rng(0).permutation(people.max() + 1)
    return _folds(people, shuffled[people] % PEOPLE_FOLDS, every_face=False)


def without_photos(people: Integers, *, every_face: bool = False) -> list[Split]:
    """Folds that probe with unseen photos of people whom the refit knows from their others."""
    folds = (_places(people, np.random.default_rng(0)) + people) % PHOTO_FOLDS
    return _folds(people, np.where(np.bincount(people)[people] > 1, folds, -1), every_face)


def sample(people: Integers, faces: int) -> Integers:
    """Up to this many faces, of as few people as it takes. Those with one photo come last."""
    if len(people) <= faces:
        return np.arange(len(people))
    rng, sizes = np.random.default_rng(0), np.bincount(people)
    order = np.lexsort((rng.permutation(len(sizes))[people], sizes[people] == 1))
    return np.sort(order[_places(people, rng)[order] < _PROBES_A_PERSON][:faces])


def resampled(people: int, times: int) -> Integers:
    """(times, people): how often each person is drawn, when as many are drawn with replacement."""
    return np.random.default_rng(0).multinomial(people, [1 / people] * people, times)


def _places(people: Integers, rng: np.random.Generator) -> Integers:
    """Each face's place among its person's faces, in a random order."""
    order = np.lexsort((rng.random(len(people)), people))
    sizes = np.bincount(people)
    return np.argsort(order) - (np.cumsum(sizes) - sizes)[people]


def _some(people: Integers, chosen: Mask, rng: np.random.Generator) -> Integers:
    faces = np.flatnonzero(chosen)
    return rng.permutation(faces[_places(people[faces], rng) < _PROBES_A_PERSON])[:ENOUGH_PROBES]


def _folds(people: Integers, folds: Integers, every_face: bool) -> list[Split]:
    """Hold out each fold in turn. Faces in fold -1 are never held out."""
    eligible = _places(people, np.random.default_rng(0)) < _PROBES_A_PERSON
    splits: list[Split] = []
    for fold in np.unique(folds[folds >= 0]):
        held_out = folds == fold
        probes = np.flatnonzero(held_out)
        if not every_face:
            if sum(len(split.probes) for split in splits) >= ENOUGH_PROBES:
                break
            probes = np.random.default_rng(0).permutation(probes[eligible[probes]])[:ENOUGH_PROBES]
        if not held_out.all():
            splits.append(Split(np.flatnonzero(~held_out), probes))
    return splits
