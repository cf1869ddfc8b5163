"""The papers' rule: the k nearest of all faces vote, by their distance in the projection alone."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facespace_models.arrays import Floats, Integers, Numbers
from facespace_models.knn import DEFAULT_K, ROUNDING, SHORTLIST, Candidate, Index, Vote
from facespace_models.metrics import Measured, Metric, Ruler
from facespace_models.projections.base import Options
from facespace_models.rows import Rows
from facespace_models.signatures import Encoder, join

Voting = Literal["weighted", "majority"]


@dataclass(frozen=True)
class PlainKnn(Options):
    """A `weighted` vote counts 1/distance. A tie goes to the person with the nearest face."""

    k: int = field(default=DEFAULT_K, metadata={"ge": 1})
    voting: Voting = "weighted"
    metric: Metric = "euclidean"

    def classify(self, enrolled: Floats, labels: ArrayLike, probes: Floats) -> NDArray[np.generic]:
        """Give each projected probe one of the labels of the projected, enrolled samples."""
        names, owners = np.unique(np.asarray(labels), return_inverse=True)
        ruler = Ruler.fit(self.metric, enrolled)
        faces = _Faces(ruler.apply(enrolled), owners)
        return names[[self.rank(faces, probe)[0][0] for probe in ruler.apply(probes)]]

    def rank(self, faces: _Faces, probe: Floats) -> tuple[Integers, Floats]:
        """All people, best first, and each person's share of the vote."""
        distances = faces.distances(probe)
        order = np.argsort(distances, kind="stable")
        voters = order[: self.k]
        weights = np.ones(len(voters))
        if self.voting == "weighted":  # a face at distance zero wins outright
            weights /= np.maximum(distances[voters], 1e-12)
        _, first_places = np.unique(faces.owners[order], return_index=True)
        votes = np.bincount(faces.owners[voters], weights, len(first_places))
        return np.lexsort((first_places, -votes)), votes / votes.sum()


class _Faces:
    """Measured projections (faces, length), whose `owners` run from 0 without gaps."""

    def __init__(self, places: Floats, owners: Integers) -> None:
        self.owners = owners
        self._places = places
        self._lengths = np.vecdot(places, places)

    def distances(self, probe: Floats) -> Floats:
        lengths = self._lengths + probe @ probe
        rounding = ROUNDING if probe.dtype == np.float32 else 1e-14
        squares = lengths * (1 - rounding) - 2 * (self._places @ probe)
        return np.asarray(np.sqrt(np.maximum(squares, 0)), float)


@dataclass(frozen=True)
class PlainEncoder(Encoder):
    """Follows each of the `signatures` with the crop's measured projection."""

    projection: Measured
    signatures: Encoder

    def encode(self, crops: Numbers) -> Floats:
        return join(self.signatures.encode(crops), self.projection.transform(crops))

    def views(self, crops: Numbers) -> Floats:
        return join(self.signatures.views(crops), self.projection.transform(crops)[:, None])


class PlainIndex[Key: Hashable](Index[Key]):
    """The plain vote orders the people. Their distances still come from their signatures.

    The projection alone cannot tell a stranger, and a person picked this way is never nearer
    than the nearest person. So a threshold holds its rate whatever the vote and the metric.
    """

    def __init__(self, vote: Vote, knn: PlainKnn, length: int) -> None:
        """`length` is that of the measured projection."""
        super().__init__(vote)
        self._knn, self._length = knn, length
        self._places: dict[Key, Floats] = {}
        self._faces = Rows[tuple[Key, int]]()

    def update(self, people: Mapping[Key, Floats]) -> None:
        super().update({person: own[:, : -self._length] for person, own in people.items()})
        added = {person: own[:, -self._length :].copy() for person, own in people.items()}
        self._places |= added
        places = np.concatenate(list(added.values()))
        # The product of (x, -x·x / 2) with (p, 1) is greatest where x is nearest to p.
        rows = np.column_stack([places, -np.vecdot(places, places) / 2])
        self._faces.extend([(who, i) for who, own in added.items() for i in range(len(own))], rows)

    def discard(self, person: Key) -> None:
        super().discard(person)
        for number in range(len(self._places.pop(person, ()))):
            self._faces.remove((person, number))

    def distance(self, probe: Floats, signatures: Floats) -> float:
        end = probe.shape[1] - self._length
        return super().distance(probe[:, :end], signatures[:, :end])

    def closest(self, probe: Floats, first: Candidate[Key]) -> float:
        return min(first.distance, super().search(probe[:, : -self._length], 1)[0].distance)

    def search(self, probe: Floats, limit: int = 5) -> list[Candidate[Key]]:
        if not self._places:
            return []
        place = probe[0, -self._length :]
        people = self._near(place, limit)
        places = [self._places[person] for person in people]
        owners = np.repeat(np.arange(len(people)), [len(own) for own in places])
        order, shares = self._knn.rank(_Faces(np.concatenate(places), owners), place)
        best = order[:limit]
        found = self.vote.distances(probe[:, : -self._length], [self[people[i]] for i in best])
        return [
            Candidate(people[i], float(distance), float(shares[i]))
            for i, distance in zip(best, found, strict=True)
        ]

    def _near(self, place: Floats, wanted: int) -> list[Key]:
        """The owners of the faces that vote, and of enough further ones to make up `wanted`."""
        count, extended = self._knn.k + SHORTLIST, np.append(place, np.float32(1))
        while True:
            people = {person for person, _ in self._faces.best(extended, count)}
            if len(people) >= min(wanted, len(self)):
                return sorted(people, key=str)  # so that ties do not depend on past changes
            count *= 4
