"""The decision rule: shortlist people by their mean, then a distance-weighted vote of faces.

Identify, verify, calibration and evaluation all go through this module.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from facespace_models.arrays import Floats, unit_rows

Key = TypeVar("Key", bound=Hashable)

DEFAULT_K = 3
SHORTLIST = 32
# Distances between faces differ by small ratios, so a plain 1/distance would weigh a person's
# worst photo almost like their best. With this power, a face 9% further away counts half.
_POWER = 8
ROUNDING = 2e-6  # a squared distance this small is single precision's rendering of zero


@dataclass(frozen=True)
class Candidate(Generic[Key]):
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


class Index(Generic[Key]):
    """The enrolled people's signatures. A change costs only the size of the person changed."""

    def __init__(self, vote: Vote | None = None) -> None:
        self.vote = vote or Vote()
        self._rows: dict[Key, int] = {}
        self._people: list[Key] = []
        self._signatures: list[Floats] = []
        self._means: Floats = np.empty((0, 0), np.float32)
        self.faces = 0

    def __len__(self) -> int:
        return len(self._people)

    def __contains__(self, person: Key) -> bool:
        return person in self._rows

    def __iter__(self) -> Iterator[Key]:
        return iter(self._people)

    def __getitem__(self, person: Key) -> Floats:
        return self._signatures[self._rows[person]]

    def put(self, person: Key, signatures: Floats) -> None:
        """Add a person with signatures (faces, length), or replace what they had."""
        self.discard(person)
        row = len(self)
        if row == len(self._means):
            grown = np.zeros((2 * row + 8, signatures.shape[1]), np.float32)
            if row:
                grown[:row] = self._means
            self._means = grown
        self._means[row] = unit_rows(signatures.mean(axis=0))
        self._rows[person] = row
        self._people.append(person)
        self._signatures.append(signatures.copy())  # a view would keep deleted neighbours alive
        self.faces += len(signatures)

    def discard(self, person: Key) -> None:
        """Forget a person, if present, by moving the last row into their place."""
        if (row := self._rows.get(person)) is None:
            return
        last = len(self) - 1
        self.faces -= len(self._signatures[row])
        self._rows[self._people[last]] = row
        self._people[row], self._signatures[row] = self._people[last], self._signatures[last]
        self._means[row] = self._means[last]
        self._means[last] = 0
        del self._rows[person], self._people[last], self._signatures[last]

    def distance(self, probe: Floats, signatures: Floats) -> float:
        """From a probe to one person, who need not be in the index."""
        return float(self.vote.distances(probe, [signatures])[0])

    def closest(self, probe: Floats, first: Candidate[Key]) -> float:
        """The probe's least distance to anyone, given the first candidate of its search."""
        return first.distance

    def search(self, probe: Floats, limit: int = 5) -> list[Candidate[Key]]:
        """The people nearest to a probe (views, length), best first."""
        rows = np.arange(len(self))
        if len(rows) == 0:
            return []
        if len(rows) > SHORTLIST:
            likeness = self._means[: len(self)] @ probe.mean(axis=0)
            rows = np.argpartition(-likeness, SHORTLIST)[:SHORTLIST]
        found = self.vote.distances(probe, [self._signatures[row] for row in rows])
        votes = _vote(found)
        shares = votes / votes.sum()
        # Ties go by key rather than by row, which depends on the order of past changes.
        best = sorted(range(len(rows)), key=lambda i: (found[i], str(self._people[rows[i]])))
        return [
            Candidate(self._people[rows[i]], float(found[i]), float(shares[i]))
            for i in best[:limit]
        ]
