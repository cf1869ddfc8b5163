"""Turn features into signatures, the vectors that the k-NN rule compares.

A signature joins two halves of equal length: the direction of the projected features, and an
untrained half, which is a crop's appearance or the embedding itself. The distance between two
signatures runs from 0 (the same image) to 2.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from facespace_models.appearance import appearance, shifted_appearances
from facespace_models.arrays import Floats, Numbers, unit_rows
from facespace_models.projections import Projection

Features = Literal["pixels", "embedding"]

_BATCH = 512


@dataclass(frozen=True)
class Encoder:
    """Makes signatures of crops. With no projection, all agree in the projected half."""

    projection: Projection | None

    def enrolled(self, crops: Numbers) -> Floats:
        """Map (crops, height, width) to one signature a crop."""
        batches = np.split(crops, range(_BATCH, len(crops), _BATCH))
        return np.concatenate([_join(self._direction(b), self._untrained(b)) for b in batches])

    def probe(self, crop: Numbers) -> Floats:
        """Map one crop to several views, so that a click slightly off the eye still matches."""
        views = shifted_appearances(crop)
        return _join(self._direction(crop[None]).repeat(len(views), axis=0), views)

    def _direction(self, features: Numbers) -> Floats:
        if self.projection is None:
            return np.ones((len(features), 1))
        return unit_rows(self.projection.transform(features.reshape(len(features), -1)))

    def _untrained(self, features: Numbers) -> Floats:
        return appearance(features)


class EmbeddingEncoder(Encoder):
    """Makes signatures of crops that are given as their embeddings, which are unit vectors."""

    def probe(self, crop: Numbers) -> Floats:
        return self.enrolled(crop[None])

    def _untrained(self, features: Numbers) -> Floats:
        return np.asarray(features, np.float32)


class Unchanged(EmbeddingEncoder):
    """Takes each embedding as its own signature."""

    def enrolled(self, crops: Numbers) -> Floats:
        return self._untrained(crops)


def _join(directions: Floats, untrained: Floats) -> Floats:
    # Rounding to single precision last keeps a signature independent of its batch.
    return np.asarray(np.hstack([directions, untrained]) / np.sqrt(2), np.float32)
