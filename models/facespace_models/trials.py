"""Refits that leave people or photos out, and how those left out then fare.

Distances among training images say nothing: LDA can collapse each person's photos to a point.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from facespace_models.arrays import Floats, Integers, Mask
from facespace_models.errors import FitError
from facespace_models.recipe import Recipe
from facespace_models.samples import Samples
from facespace_models.splits import Split

NOBODY = -1


@dataclass(frozen=True)
class Trials:
    """One entry a probe.

    `first` is the first candidate, at `distance`. `closest` is the least distance to anyone, which
    only the plain k-NN can make differ from that. `rank` and `own` are the right person's place
    from 1 and their distance, or infinite where they were not among the candidates asked for.
    """

    face: Integers
    truth: Integers
    stranger: Mask
    first: Integers
    distance: Floats
    closest: Floats
    rank: Floats
    own: Floats

    @classmethod
    def of(cls, rows: Sequence[tuple[float, ...]]) -> Self:
        kinds = (int, int, bool, int, float, float, float, float)
        columns = np.array(rows, float).reshape(-1, len(kinds)).T
        return cls(*(column.astype(kind) for column, kind in zip(columns, kinds, strict=True)))

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        parts = [cls.of([]), *parts]
        return cls(
            *(np.concatenate([getattr(p, each.name) for p in parts]) for each in fields(cls))
        )

    def __len__(self) -> int:
        return len(self.face)

    @property
    def right(self) -> Mask:
        return np.equal(self.first, self.truth)


@dataclass(frozen=True)
class Experiment:
    """A recipe on crops or their embeddings, with each one's person as a number.

    A `refused` face, such as one that failed a quality check, is never enrolled and never named.
    `tightness` says how tightly each face of an embedding was cut, from 0 to 1.
    `after_fit` may raise to cancel.
    """

    recipe: Recipe
    samples: Samples
    people: Integers
    refused: Mask | None = None
    tightness: Floats | None = None
    after_fit: Callable[[], None] = lambda: None

    def part(self, faces: Integers) -> Experiment:
        """On those of the faces that are not refused, with their people numbered anew."""
        faces = self._accepted(faces)
        people = np.unique(self.people[faces], return_inverse=True)[1]
        return Experiment(self.recipe, self.samples[faces], people, after_fit=self.after_fit)

    def run(self, splits: Iterable[Split], *, ranks: int = 1, must_fit: bool = True) -> Trials:
        """Without `must_fit`, a part that is too little to fit, such as one person, goes without
        a projection. Strangers then seem closer than they are, which errs on the safe side.
        """
        return Trials.joined(self._run(split, ranks, must_fit) for split in splits)

    def _accepted(self, faces: Integers) -> Integers:
        return faces if self.refused is None else faces[~self.refused[faces]]

    def _run(self, split: Split, ranks: int, must_fit: bool) -> Trials:
        enrolled = self._accepted(split.enrolled)
        samples, people = self.samples[enrolled], self.people[enrolled]
        try:
            projection = self.recipe.fit(samples, people)
        except FitError:
            if must_fit or not len(enrolled):
                raise
            projection = None
        encoder, index = self.recipe.matcher(projection)
        for some in encoder.by_person(samples.values, people.tolist()):
            index.update(some)
        self.after_fit()

        rows: list[tuple[float, ...]] = []
        known, accepted = set(self.people[split.enrolled].tolist()), self._accepted(split.probes)
        for face, probe in zip(
            accepted, encoder.probes(self.samples.values[accepted]), strict=True
        ):
            truth = int(self.people[face])
            found = index.search(probe, ranks)
            places = ((i + 1, c.distance) for i, c in enumerate(found) if c.person == truth)
            first = found[0].person, found[0].distance, index.closest(probe, found[0])
            rows.append((face, truth, truth not in known, *first, *next(places, (math.inf,) * 2)))
        for face in np.setdiff1d(split.probes, accepted):
            truth = int(self.people[face])
            rows.append((face, truth, truth not in known, NOBODY, *(math.inf,) * 4))
        return Trials.of(rows)
