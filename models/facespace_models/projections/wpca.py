"""Weighted PCA (Nhat and Lee)."""

from dataclasses import dataclass
from typing import ClassVar

from facespace_models.arrays import Floats, Integers
from facespace_models.projections.base import Memory, Size
from facespace_models.projections.linalg import Spectrum
from facespace_models.projections.linear import LinearMethod
from facespace_models.projections.principal import Principal
from facespace_models.projections.weighted import Weighted, laplacian
from facespace_models.samples import Samples


@dataclass(frozen=True)
class Wpca(Principal, Weighted, LinearMethod):
    """PCA that spreads out only the pairs of different people, and the close pairs most."""

    name: ClassVar[str] = "wpca"

    def memory(self, size: Size) -> Memory:
        weights, axes = Weighted.memory(self, size), LinearMethod.memory(self, size)
        return Memory(weights.kept + axes.kept, max(weights.passing, axes.passing))

    def _basis(self, samples: Samples, people: Integers) -> Floats:
        # The eigenvectors of Aᵀ L A lie in the span of the samples, so solve it there.
        spectrum = Spectrum(samples)
        inside = spectrum.coordinates()
        _, vectors = self._leading(inside.T @ (laplacian(samples, people) @ inside))
        return spectrum.directions(vectors)
