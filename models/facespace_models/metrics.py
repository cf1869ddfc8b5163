"""The papers' three distances, each as a map after which plain Euclidean distance gives it."""

import math
from dataclasses import dataclass, fields, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from facespace_models.arrays import Floats, Numbers, unit_rows
from facespace_models.projections.base import Arrays, Projection
from facespace_models.projections.linalg import Spectrum
from facespace_models.samples import Samples

Metric = Literal["euclidean", "cosine", "mahalanobis"]

RIDGE = 0.01
"""The share of the mean variance that Mahalanobis distance adds to the covariance's diagonal."""


@dataclass(frozen=True, eq=False)
class Ruler:
    """Subtracts `centre`, multiplies by `whitening` unless that is empty, and scales.

    The training features then have a root mean square length of one. With `angular`, which is
    cosine distance, every row has that length.
    """

    centre: Floats
    whitening: Floats
    scale: float
    angular: bool

    @classmethod
    def fit(cls, metric: Metric, features: Floats) -> Self:
        """Learn from the projected training samples (samples, length)."""
        samples, whitening = Samples(features), np.empty((0, 0))
        if metric == "cosine":
            return cls(np.zeros(samples.features), whitening, 1, angular=True)
        spread = float(np.var(features, axis=0).sum()) * len(samples)
        if metric == "mahalanobis" and spread:
            # What lies outside the training features' span is equally far from all of them. It
            # would change no order, and with only the ridge to divide it, it would swamp the rest.
            spectrum = Spectrum(samples)
            squares = spectrum.singular_values**2
            ridged = squares + RIDGE * spread / samples.features
            whitening = spectrum.axes(len(squares)) / np.sqrt(ridged)
            spread = float(np.sum(squares / ridged))
        return cls(samples.mean, whitening, math.sqrt(len(samples) / (spread or 1)), angular=False)

    @property
    def length(self) -> int:
        """Of the rows that it gives."""
        return int(self.whitening.shape[1]) or len(self.centre)

    def apply(self, features: Floats) -> Floats:
        rows = features - self.centre
        if self.whitening.size:
            rows = rows @ self.whitening
        return (unit_rows(rows) if self.angular else rows) * self.scale


@dataclass(frozen=True, eq=False)
class Measured(Projection):
    """A projection, followed by a ruler."""

    projection: Projection
    ruler: Ruler

    @classmethod
    def load(cls, projection: Projection, arrays: Arrays) -> Self:
        centre, whitening, scale, angular = (
            np.asarray(arrays[f"ruler.{each.name}"], float) for each in fields(Ruler)
        )
        return cls(projection, Ruler(centre, whitening, float(scale), bool(angular)))

    @property
    def components(self) -> int:
        return self.projection.components

    def transform(self, samples: ArrayLike) -> Floats:
        return self.ruler.apply(self.projection.transform(samples))

    def scaled(self, factor: float) -> Self:
        return replace(self, ruler=replace(self.ruler, scale=self.ruler.scale * factor))

    def to_arrays(self) -> dict[str, Numbers]:
        own = {
            f"ruler.{name}": np.asarray(value, float) for name, value in vars(self.ruler).items()
        }
        return {**self.projection.to_arrays(), **own}
