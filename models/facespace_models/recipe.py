"""How a method is applied to face crops or to their embeddings."""

import math
from dataclasses import dataclass

import numpy as np

from facespace_models import appearance
from facespace_models.arrays import Integers, Numbers
from facespace_models.errors import FitError
from facespace_models.knn import DEFAULT_K, Vote
from facespace_models.projections import Method, Projection
from facespace_models.signatures import EmbeddingEncoder, Encoder, Features

_OFFSETS = ((1, 1), (0, 1), (2, 1), (1, 0), (1, 2))  # into a crop padded by one pixel


@dataclass(frozen=True)
class Recipe:
    """A method, the k of the vote, and whether to fit on shifted copies of each crop too."""

    method: Method
    k: int | None = DEFAULT_K
    shifts: bool = False
    features: Features = "pixels"

    @property
    def vote(self) -> Vote:
        return Vote(self.k, blend=self.features == "embedding")

    def encoder(self, projection: Projection | None) -> Encoder:
        return (Encoder if self.features == "pixels" else EmbeddingEncoder)(projection)

    def fit(self, crops: Numbers, people: Integers) -> Projection:
        """Fit on (faces, height, width) or (faces, length), with up to the components asked for."""
        samples = crops.reshape(len(crops), math.prod(crops.shape[1:]))
        if self.shifts:
            height, width = crops.shape[1:]
            # Copies would disguise identical images, or one photo each, as variety.
            self.method.check_samples(samples, people)
            padded = np.pad(crops, ((0, 0), (1, 1), (1, 1)), mode="edge")
            copies = [padded[:, y : y + height, x : x + width] for y, x in _OFFSETS]
            samples = np.concatenate(copies).reshape(-1, height * width)
            people = np.tile(people, len(copies))
        projection = self.method.fit_at_most(samples, people)
        if self.features == "pixels":
            return projection
        # The signature relies on a training face having a projection of about unit length.
        length = np.linalg.norm(projection.transform(samples)) / math.sqrt(len(samples))
        return Projection(projection.mean, projection.basis / length)

    def refit(self, crops: Numbers, people: Integers) -> Encoder:
        """The encoder for part of a gallery, which may be too little to fit, such as one person.

        Without a projection strangers seem closer than they are, which errs on the safe side.
        """
        try:
            return self.encoder(self.fit(crops, people))
        except FitError:
            return self.encoder(None)

    def memory_needed(self, faces: int, length: int) -> int:
        """An upper estimate of the bytes that training holds at once, with features this long."""
        samples = faces * len(_OFFSETS) if self.shifts else faces
        smaller = min(samples, length)
        untrained = appearance.LENGTH if self.features == "pixels" else 2 * length
        copies_of_the_data = samples * (27 * length + 8 * untrained)
        decomposition_and_bases = 32 * smaller * (smaller + length)
        return copies_of_the_data + decomposition_and_bases
