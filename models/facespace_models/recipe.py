"""How a method is applied to face crops or to their embeddings."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from facespace_models import appearance
from facespace_models.arrays import Integers, Numbers
from facespace_models.knn import DEFAULT_K, Index, Vote
from facespace_models.metrics import Measured, Metric, Ruler
from facespace_models.plain import PlainEncoder, PlainIndex, PlainKnn, Voting
from facespace_models.projections.base import Arrays, Method, Projection, Size
from facespace_models.projections.identity import Identity
from facespace_models.samples import SHIFTS, Samples
from facespace_models.signatures import (
    BATCH,
    EmbeddingEncoder,
    Encoder,
    Features,
    MeasuredEncoder,
    in_batches,
)


@dataclass(frozen=True)
class Recipe:
    """A method, the k of the vote, and whether to fit on shifted copies of each crop too.

    With `voting` or `metric`, the papers' plain k-NN picks the person.
    """

    method: Method
    k: int | None = DEFAULT_K
    shifts: bool = False
    features: Features = "pixels"
    voting: Voting | None = None
    metric: Metric | None = None

    @property
    def plain(self) -> PlainKnn | None:
        if self.voting is None and self.metric is None:
            return None
        return PlainKnn(
            self.k or PlainKnn.k, self.voting or PlainKnn.voting, self.metric or PlainKnn.metric
        )

    @property
    def untrained(self) -> bool:
        """Whether these are embeddings as they are, whose threshold comes from `Strangers`."""
        return self == UNTRAINED

    def fit(self, crops: Numbers | Samples, people: Integers) -> Projection:
        """Fit on (faces, height, width) or (faces, length), with up to the components asked for."""
        samples = Samples.of(crops)
        if self.shifts:
            # Copies would disguise identical images, or one photo each, as variety.
            self.method.check_samples(samples, people)
            projection = self.method.fit_at_most(samples.shifted, np.tile(people, len(SHIFTS)))
        else:
            projection = self.method.fit_at_most(samples, people)
        if self.untrained or (self.features == "pixels" and not self.plain):
            return projection
        projected = in_batches(projection.transform, samples.values)
        if self.features == "embedding":
            # The signature relies on a training face having a projection of about unit length.
            factor = math.sqrt(len(samples)) / float(np.linalg.norm(projected))
            projection, projected = projection.scaled(factor), projected * factor
        if self.plain:
            return Measured(projection, Ruler.fit(self.plain.metric, projected))
        return projection

    def load(self, arrays: Arrays) -> Projection:
        """Restore what `fit` returned, from its `to_arrays`."""
        projection = self.method.load(arrays)
        return Measured.load(projection, arrays) if self.plain else projection

    def matcher(self, projection: Projection | None) -> tuple[Encoder, Index[Any]]:
        """An encoder, and an empty index for what it gives."""
        pixels = self.features == "pixels"
        if not (self.plain and isinstance(projection, Measured)):
            encoder = Encoder if pixels else EmbeddingEncoder
            vote = Vote(self.k, blend=not pixels)
            return encoder(None if self.untrained else projection), Index(vote)
        signatures = (
            MeasuredEncoder(projection) if pixels else EmbeddingEncoder(projection.projection)
        )
        vote = Vote() if pixels else Vote(None, blend=True)
        index = PlainIndex[Any](vote, self.plain, projection.ruler.length)
        return PlainEncoder(projection, signatures), index

    def memory_needed(self, faces: Size) -> int:
        """An upper estimate of the bytes that training holds at once."""
        fitted = faces._replace(samples=faces.samples * len(SHIFTS)) if self.shifts else faces
        pixels, length = self.features == "pixels", self.method.length(fitted)
        samples = fitted.samples * ((4 if pixels else 40) * faces.features + 2048)
        signature = length + (appearance.LENGTH if pixels else faces.features)
        index = 4 * signature * (faces.samples + 3 * faces.people)
        index += 32 * min(faces.samples, BATCH) * (faces.features + signature)
        if self.plain:
            index += 24 * faces.samples * length
            if self.plain.metric == "mahalanobis":
                index += 56 * length * min(faces.samples, length)
        kept, passing = self.method.memory(fitted)
        return samples + 8 * kept + max(8 * passing, index)


UNTRAINED = Recipe(Identity(), None, features="embedding")
