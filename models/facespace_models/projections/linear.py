"""The methods that multiply a centred sample by a matrix."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from facespace_models.arrays import Floats, Integers, Numbers
from facespace_models.projections.base import Arrays, Memory, Method, Projection, Size
from facespace_models.projections.linalg import with_fixed_signs
from facespace_models.samples import Samples, checked, flat


@dataclass(frozen=True, eq=False)
class Linear(Projection):
    """The map `(x - mean) @ basis`: `mean` is (features,), `basis` (features, components)."""

    mean: Floats
    basis: Floats

    @property
    def components(self) -> int:
        return int(self.basis.shape[1])

    def transform(self, samples: ArrayLike) -> Floats:
        return np.asarray((flat(checked(samples, len(self.mean))) - self.mean) @ self.basis)

    def scaled(self, factor: float) -> Self:
        return replace(self, basis=self.basis * factor)

    def to_arrays(self) -> dict[str, Numbers]:
        return {"mean": self.mean, "basis": self.basis}


@dataclass(frozen=True)
class LinearMethod(Method):
    def load(self, arrays: Arrays) -> Linear:
        return Linear(np.asarray(arrays["mean"], float), np.asarray(arrays["basis"], float))

    def memory(self, size: Size) -> Memory:
        # A part with fewer samples than features takes its products from all the samples.
        shared = size.samples**2 if size.samples < 2 * size.features else 0
        square, basis = size.smaller**2, size.features * self.length(size)
        return Memory(shared + 3 * square + 2 * basis, 7 * square + 3 * basis)

    def _fit(self, samples: Samples, people: Integers) -> Linear:
        return Linear(samples.mean, with_fixed_signs(self._basis(samples, people)))

    @abstractmethod
    def _basis(self, samples: Samples, people: Integers) -> Floats:
        """Return (features, up to `count`), best first."""
