"""The decision rule: shortlist people by their mean, then a distance-weighted vote of faces.

Identify, verify, calibration and evaluation all go through this module.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from facespace_models.arrays import Floats, unit_rows
from facespace_models.rows import Rows

DEFAULT_K = 3
SHORTLIST = 32
# Distances between faces differ by small ratios, so a plain 1/distance would weigh a person's
# worst photo almost like their best. With this power, a face 9% further away counts half.
_POWER = 8
ROUNDING = 2e-6  # a squared distance this small is single precision's rendering of zero


@dataclass(frozen=True)
class Candidate[Key: Hashable]:
    """A person, the probe's distance to them, and their share of the vote."""

    person: Key
    distance: float
    weight: float


@dataclass(frozen=True)
class Vote:
    """How a person's `k` nearest faces, or all of them, give the probe's distance to that person.

    The faces are weighted by nearness, and their distances are averaged. A mean is never below
    the nearest face's distance, so many photos cannot outvote one closer photo by their number.

    With `blend` the faces themselves are averaged instead, which cancels what is accidental in
    each embedding. Photos that agree with the probe then count for more than one, but mere number
    still does not: the blend is a unit vector like any face.
    """

    k: int | None = DEFAULT_K
    blend: bool = False

    def distances(self, probe: Floats, people: Sequence[Floats]) -> Floats:
        """From a probe (views, length) to each person's signatures (faces, length)."""
        sizes = np.array([len(faces) for faces in people])
        owner = np.repeat(np.arange(len(people)), sizes)
        starts = np.cumsum(sizes) - sizes
        each = _distance(np.concatenate([faces @ probe.T for faces in people]))
        weights = _vote(each)
        if self.k is not None:
            rank = np.arange(len(owner)) - starts[owner]
            weights[np.lexsort((each, owner))[rank >= self.k]] = 0
        weights /= np.bincount(owner, weights)[owner]
        if not self.blend:
            return np.add.reduceat(weights * each, starts)
        blends = np.add.reduceat(weights[:, None] * np.concatenate(people), starts)
        return _distance(unit_rows(blends) @ probe.T)


def _distance(cosines: Floats) -> Floats:
    """From (signatures, views) to the distance of each signature's nearest view."""
    squared = 2 - 2 * cosines.max(axis=1).astype(np.float64) - ROUNDING
    distances: Floats = np.sqrt(np.maximum(squared, 0))
    return distances


def _vote(distance: Floats) -> Floats:
    return np.maximum(distance, 1e-12) ** -_POWER


class Index[Key: Hashable]:
    """The enrolled people's signatures. A change costs only the size of the person changed."""

    def __init__(self, vote: Vote | None = None) -> None:
        self.vote = vote or Vote()
        self._signatures: dict[Key, Floats] = {}
        self._means = Rows[Key]()
        self.faces = 0

    def __len__(self) -> int:
        return len(self._signatures)

    def __contains__(self, person: Key) -> bool:
        return person in self._signatures

    def __iter__(self) -> Iterator[Key]:
        return iter(self._signatures)

    def __getitem__(self, person: Key) -> Floats:
        return self._signatures[person]

    def put(self, person: Key, signatures: Floats) -> None:
        """Add a person with signatures (faces, length), or replace what they had."""
        self.update({person: signatures})

    def update(self, people: Mapping[Key, Floats]) -> None:
        """`put` for one or more people at once."""
        for person in people:
            self.discard(person)
        sums = np.array([np.add.reduce(own) for own in people.values()], np.float32)
        self._means.extend(list(people), unit_rows(sums))
        for person, own in people.items():
            self._signatures[person] = own.copy()  # a view would keep deleted neighbours alive
            self.faces += len(own)

    def discard(self, person: Key) -> None:
        """Forget a person, if present."""
        if person in self:
            self.faces -= len(self._signatures.pop(person))
            self._means.remove(person)

    def distance(self, probe: Floats, signatures: Floats) -> float:
        """From a probe to one person, who need not be in the index."""
        return float(self.vote.distances(probe, [signatures])[0])

    def closest(self, probe: Floats, first: Candidate[Key]) -> float:
        """The probe's least distance to anyone, given the first candidate of its search."""
        return first.distance

    def search(self, probe: Floats, limit: int = 5) -> list[Candidate[Key]]:
        """The people nearest to a probe (views, length), best first."""
        # Ties go by key rather than by row, which depends on the order of past changes.
        people = sorted(self._means.best(probe.mean(axis=0), SHORTLIST), key=str)
        if not people:
            return []
        found = self.vote.distances(probe, [self._signatures[person] for person in people])
        votes = _vote(found)
        shares = votes / votes.sum()
        best = np.argsort(found, kind="stable")[:limit].tolist()
        return [Candidate(people[i], float(found[i]), float(shares[i])) for i in best]
