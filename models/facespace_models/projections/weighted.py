"""The pair weights of Nhat and Lee, "Improvement on PCA and 2DPCA Algorithms"."""

from dataclasses import dataclass

import numpy as np

from facespace_models.arrays import Floats, Integers
from facespace_models.errors import FitError
from facespace_models.projections.base import Memory, Method, Size
from facespace_models.samples import Samples, squared_distances

# One photo under two labels is at distance zero. This share of the longest distance is the floor.
_NEAREST = 1e-6


@dataclass(frozen=True)
class Weighted(Method):
    """A method that counts only the differences between people, and the small ones most."""

    def check_labels(self, labels: Integers) -> None:
        super().check_labels(labels)
        if len(np.unique(labels)) < 2:
            raise FitError(
                "too_few_people",
                f"{self.name} weighs the differences between people, so it needs at least two "
                "people and has 1. Enrol another person, or use method pca.",
            )

    def memory(self, size: Size) -> Memory:
        return Memory(size.samples**2, size.samples * (4 * size.samples + 4 * size.features))


def laplacian(samples: Samples, people: Integers) -> Floats:
    """L (samples, samples), for the weights 0 within a person and 1/distance between people."""
    matrix = np.sqrt(squared_distances(samples.gram()))
    np.divide(-1, np.maximum(matrix, _NEAREST * matrix.max(), out=matrix), out=matrix)
    matrix[people == people[:, None]] = 0
    np.fill_diagonal(matrix, -matrix.sum(axis=1))
    return matrix
