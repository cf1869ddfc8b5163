"""Refits that leave people or photos out, and how those left out then fare.

Distances among training images say nothing: LDA can collapse each person's photos to a point.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facespace_models.arrays import Floats, Integers, Numbers
from facespace_models.knn import Index, Vote
from facespace_models.signatures import Encoder

PEOPLE_FOLDS, PHOTO_FOLDS = 10, 5
_ENOUGH_PROBES = 1000  # refits stop here, so a large gallery needs just one of each kind
_PROBES_A_PERSON = 20  # keeps one much-photographed person from deciding the result


@dataclass(frozen=True)
class Trials:
    """For each probe: whose face it was, who came first, and at what distance."""

    truth: Integers
    nearest: Integers
    distance: Floats


@dataclass(frozen=True)
class CrossValidation:
    """Trials on crops, or on their embeddings, whose `people` run from 0 without gaps."""

    refit: Callable[[Numbers, Integers], Encoder]
    vote: Vote
    crops: Numbers
    people: Integers
    after_refit: Callable[[], None]

    def strangers(self) -> Trials:
        """Probe with people whom the refit has never seen."""
        shuffled = np.random.default_rng(0).permutation(self.people.max() + 1)
        return self._run(shuffled[self.people] % PEOPLE_FOLDS)

    def known(self) -> Trials:
        """Probe with unseen photos of people whom the refit knows from their other photos."""
        folds = (self._position() + self.people) % PHOTO_FOLDS
        return self._run(np.where(np.bincount(self.people)[self.people] > 1, folds, -1))

    def _position(self) -> Integers:
        """Each face's place among its person's faces, in a seeded random order."""
        order = np.lexsort((np.random.default_rng(0).random(len(self.people)), self.people))
        sizes = np.bincount(self.people)
        return np.argsort(order) - (np.cumsum(sizes) - sizes)[self.people]

    def _run(self, folds: Integers) -> Trials:
        """Hold out each fold in turn. Faces in fold -1 are never held out."""
        eligible = self._position() < _PROBES_A_PERSON
        rows: list[tuple[int, int, float]] = []
        for fold in np.unique(folds[folds >= 0]):
            held_out = folds == fold
            if held_out.all() or len(rows) >= _ENOUGH_PROBES:
                break
            probes = np.random.default_rng(0).permutation(np.flatnonzero(held_out & eligible))
            rows.extend(self._probe(~held_out, probes[:_ENOUGH_PROBES]))
            self.after_refit()
        truth, nearest, distance = np.array(rows).reshape(-1, 3).T
        return Trials(truth.astype(int), nearest.astype(int), distance)

    def _probe(self, kept: NDArray[np.bool_], probes: Integers) -> Iterator[tuple[int, int, float]]:
        crops, people = self.crops[kept], self.people[kept]
        encoder = self.refit(crops, people)
        signatures = encoder.enrolled(crops)
        index = Index[int](self.vote)
        order = np.argsort(people, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(people[order])) + 1):
            index.put(int(people[own[0]]), signatures[own])
        for face in probes:
            best = index.search(encoder.probe(self.crops[face]), limit=1)[0]
            yield int(self.people[face]), best.person, best.distance
