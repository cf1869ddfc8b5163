"""Weighted two-dimensional PCA (Nhat and Lee)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from facespace_models.arrays import Floats, Integers
from facespace_models.projections.pca2d import Pca2d
from facespace_models.projections.weighted import Weighted, laplacian
from facespace_models.samples import Samples


@dataclass(frozen=True)
class Wpca2d(Weighted, Pca2d):
    """2dpca that spreads out only the pairs of different people, and the close pairs most."""

    name: ClassVar[str] = "2dwpca"

    def _scatter(self, samples: Samples, mean: Floats, people: Integers) -> Floats:
        # The paper sums A_j L A_jᵀ over the lines j. L acts across samples, on all lines at once.
        weighted = samples.combine(laplacian(samples, people)).reshape(samples.values.shape)
        return self._products(np.asarray(samples.values - mean), weighted)
