"""Two-dimensional PCA (Yang, Zhang, Frangi and Yang, 2004), as Nhat and Lee write it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from facespace_models.arrays import Floats, Integers, Numbers
from facespace_models.projections.base import Arrays, Memory, Projection, Size
from facespace_models.projections.linalg import with_fixed_signs
from facespace_models.projections.principal import Principal
from facespace_models.samples import Samples, checked

Axis = Literal["rows", "columns"]

_IMAGES_A_BLOCK = 64


def _lines(images: Floats, axis: Axis) -> Floats:
    """The images with the axis to be reduced last."""
    return images.swapaxes(1, 2) if axis == "rows" else images


@dataclass(frozen=True, eq=False)
class OneSided(Projection):
    """The map `Wᵀ(X - M)` for rows or `(X - M)W` for columns.

    The result is flattened, so Euclidean distance is the paper's Frobenius distance.
    """

    mean: Floats
    basis: Floats
    axis: Axis

    @property
    def components(self) -> int:
        return int(self.basis.shape[1])

    def transform(self, samples: ArrayLike) -> Floats:
        images = checked(samples, self.mean.size).reshape(-1, *self.mean.shape)
        reduced: Floats = _lines(np.asarray(images - self.mean), self.axis) @ self.basis
        return reduced.swapaxes(1, 2).reshape(len(images), reduced.shape[1] * self.components)

    def scaled(self, factor: float) -> Self:
        return replace(self, basis=self.basis * factor)

    def to_arrays(self) -> dict[str, Numbers]:
        return {"mean": self.mean, "basis": self.basis}


@dataclass(frozen=True)
class Pca2d(Principal):
    """PCA on images as matrices: it reduces one axis to `components` and keeps the other."""

    name: ClassVar[str] = "2dpca"
    needs_pixels = True
    axis: Axis = field(default="rows", metadata={"description": "Which of the two to reduce."})

    def load(self, arrays: Arrays) -> OneSided:
        mean, basis = (np.asarray(arrays[name], float) for name in ("mean", "basis"))
        return OneSided(mean, basis, self.axis)

    def memory(self, size: Size) -> Memory:
        return Memory(0, 4 * _IMAGES_A_BLOCK * size.features)

    def length(self, size: Size) -> int:
        reduced = size.shape[0 if self.axis == "rows" else 1]
        return size.features // reduced * min(self.count or reduced, reduced)

    def _fit(self, samples: Samples, people: Integers) -> OneSided:
        mean = samples.mean.reshape(samples.values.shape[1:])
        _, basis = self._leading(self._scatter(samples, mean, people))
        return OneSided(mean, with_fixed_signs(basis), self.axis)

    def _scatter(self, samples: Samples, mean: Floats, people: Integers) -> Floats:
        blocks = np.array_split(samples.values, len(samples) // _IMAGES_A_BLOCK + 1)
        centred: Iterator[Floats] = (np.subtract(block, mean) for block in blocks)
        return reduce(np.add, (self._products(block, block) for block in centred))

    def _products(self, left: Floats, right: Floats) -> Floats:
        """The sum of `X Yᵀ` over two stacks of images, or of `XᵀY` for columns."""
        return np.tensordot(_lines(left, self.axis), _lines(right, self.axis), ((0, 1), (0, 1)))
