"""Turn features into signatures, the unit vectors that the k-NN rule compares.

A signature joins the projected features with an untrained part, which holds what the projection
discards. The distance between two signatures runs from 0 (the same image) to 2.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from facespace_models.appearance import appearance, shifted_appearances
from facespace_models.arrays import Floats, Numbers, unit_rows
from facespace_models.projections import Projection

Features = Literal["pixels", "embedding"]

_BATCH = 512
_PROJECTED_WEIGHT = 0.6  # beside an embedding; more lets strangers through in small galleries


@dataclass(frozen=True)
class Encoder:
    """Joins the direction of a projected crop with its appearance, in equal halves.

    With no projection, all crops agree in the projected half.
    """

    projection: Projection | None

    def enrolled(self, crops: Numbers) -> Floats:
        """Map (crops, height, width) to one signature a crop."""
        batches = np.split(crops, range(_BATCH, len(crops), _BATCH))
        return np.concatenate([self._encode(batch) for batch in batches])

    def probe(self, crop: Numbers) -> Floats:
        """Map one crop to several views, so that a click slightly off the eye still matches."""
        views = shifted_appearances(crop)
        return _join(self._direction(crop[None]).repeat(len(views), axis=0), views)

    def _encode(self, crops: Numbers) -> Floats:
        return _join(self._direction(crops), appearance(crops))

    def _direction(self, crops: Numbers) -> Floats:
        if self.projection is None:
            return np.ones((len(crops), 1))
        return unit_rows(self.projection.transform(crops.reshape(len(crops), -1)))


class EmbeddingEncoder(Encoder):
    """Takes each crop as its embedding, a unit vector, and joins that with its projection.

    The projected part keeps its length. It is short for people whom the projection never saw, so
    those who are enrolled later match by their embeddings, undisturbed.
    """

    def probe(self, crop: Numbers) -> Floats:
        return self._encode(crop[None])

    def _encode(self, crops: Numbers) -> Floats:
        if self.projection is None:
            return np.asarray(crops, np.float32)
        projected = self.projection.transform(crops)
        # An overfitted projection throws unseen faces far out, where they would meet by chance.
        projected /= np.maximum(np.sum(projected**2, axis=1, keepdims=True), 1)
        joined = np.hstack([_PROJECTED_WEIGHT * projected, crops])
        return np.asarray(unit_rows(joined), np.float32)


def _join(directions: Floats, appearances: Floats) -> Floats:
    # Rounding to single precision last keeps a signature independent of its batch.
    return np.asarray(np.hstack([directions, appearances]) / np.sqrt(2), np.float32)
