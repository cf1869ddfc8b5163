"""Turn crops into signatures, the vectors that the k-NN rule compares.

A signature joins two halves of equal length: the direction of the projected crop, and its
appearance. The distance between two signatures runs from 0 (the same image) to 2.
"""

from dataclasses import dataclass

import numpy as np

from facespace_models.appearance import appearance, shifted_appearances
from facespace_models.arrays import Floats, Numbers, unit_rows
from facespace_models.projections import Projection

_BATCH = 512


@dataclass(frozen=True)
class Encoder:
    """Makes signatures. With no projection, all crops agree in the projected half."""

    projection: Projection | None

    def enrolled(self, crops: Numbers) -> Floats:
        """Map (crops, height, width) to one signature a crop."""
        batches = np.split(crops, range(_BATCH, len(crops), _BATCH))
        return np.concatenate([_join(self._direction(b), appearance(b)) for b in batches])

    def probe(self, crop: Numbers) -> Floats:
        """Map one crop to several views, so that a click slightly off the eye still matches."""
        views = shifted_appearances(crop)
        return _join(self._direction(crop[None]).repeat(len(views), axis=0), views)

    def _direction(self, crops: Numbers) -> Floats:
        if self.projection is None:
            return np.ones((len(crops), 1))
        return unit_rows(self.projection.transform(crops.reshape(len(crops), -1)))


def _join(directions: Floats, appearances: Floats) -> Floats:
    # Rounding to single precision last keeps a signature independent of its batch.
    return np.asarray(np.hstack([directions, appearances]) / np.sqrt(2), np.float32)
