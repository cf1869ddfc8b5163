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
    """Subtracts `centre`, stretches each of `axes` by one plus its `stretch`, and scales.

    The training features then have a root mean square length of one. With `angular`, which is
    cosine distance, every row has that length.
    """

    centre: Floats
    axes: Floats
    stretch: Floats
    scale: float
    angular: bool

    @classmethod
    def fit(cls, metric: Metric, features: Floats) -> Self:
        """Learn from the projected training samples (samples, length)."""
        length = features.shape[1]
        ruler = cls(np.zeros(length), np.empty((length, 0)), np.empty(0), 1, metric == "cosine")
        if ruler.angular:
            return ruler
        samples = Samples(features)
        spread = float(np.var(features, axis=0).sum()) * len(samples)
        if metric == "mahalanobis" and spread:
            spectrum = Spectrum(samples)
            squares = spectrum.singular_values**2
            # Directions in which nothing varies keep their length, and the others shrink.
            shrunk = (1 + squares / (RIDGE * spread / length)) ** -0.5
            ruler = replace(ruler, axes=spectrum.axes(len(squares)), stretch=shrunk - 1)
            spread = float(squares @ shrunk**2)
        return replace(ruler, centre=samples.mean, scale=math.sqrt(len(samples) / (spread or 1)))

    def apply(self, features: Floats) -> Floats:
        rows = features - self.centre
        rows += rows @ self.axes * self.stretch @ self.axes.T
        return (unit_rows(rows) if self.angular else rows) * self.scale


@dataclass(frozen=True, eq=False)
class Measured(Projection):
    """A projection, followed by a ruler."""

    projection: Projection
    ruler: Ruler

    @classmethod
    def load(cls, projection: Projection, arrays: Arrays) -> Self:
        centre, axes, stretch, scale, angular = (
            np.asarray(arrays[f"ruler.{each.name}"], float) for each in fields(Ruler)
        )
        return cls(projection, Ruler(centre, axes, stretch, float(scale), bool(angular)))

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
