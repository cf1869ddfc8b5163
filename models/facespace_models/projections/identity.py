"""No projection."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facespace_models.arrays import Floats, Integers, Numbers
from facespace_models.errors import FitError
from facespace_models.projections.base import Arrays, Memory, Method, Projection, Size
from facespace_models.samples import Samples, checked, flat


@dataclass(frozen=True, eq=False)
class Unchanged(Projection):
    """`gains` has a factor for each feature."""

    gains: Floats

    @property
    def components(self) -> int:
        return len(self.gains)

    def transform(self, samples: ArrayLike) -> Floats:
        return np.asarray(flat(checked(samples, len(self.gains))) * self.gains)

    def scaled(self, factor: float) -> Self:
        return replace(self, gains=self.gains * factor)

    def to_arrays(self) -> dict[str, Numbers]:
        return {"gains": self.gains}


@dataclass(frozen=True)
class Identity(Method):
    """The features as they are. One photo is enough."""

    name: ClassVar[str] = "none"

    def check_labels(self, labels: Integers) -> None:
        if len(labels) == 0:
            raise FitError("too_few_photos", "There is no photo. Enrol one.")

    def load(self, arrays: Arrays) -> Unchanged:
        return Unchanged(np.asarray(arrays["gains"], float))

    def memory(self, size: Size) -> Memory:
        return Memory(0, 0)

    def length(self, size: Size) -> int:
        return size.features

    def _fit(self, samples: Samples, people: Integers) -> Unchanged:
        return Unchanged(np.ones(samples.features))
