"""Principal component analysis."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from facespace_models.arrays import Floats, Integers
from facespace_models.projections.base import Method
from facespace_models.projections.linalg import RowSpace


@dataclass(frozen=True)
class Pca(Method):
    """Eigenfaces: the directions in which the faces vary most. It does not use the labels."""

    name: ClassVar[str] = "pca"
    components: float = field(
        default=0.95,
        metadata={
            "description": "How many components to keep or, below 1, what share of the variance.",
            "gt": 0,
            "le": 100_000,
        },
    )
    whiten: bool = field(
        default=False, metadata={"description": "Scale every component to unit variance."}
    )

    def _basis(self, centred: Floats, people: Integers) -> Floats:
        space = RowSpace(centred)
        variance = space.singular_values**2 / (len(centred) - 1)
        explained = np.cumsum(variance) / variance.sum()
        count = self.count or int(np.searchsorted(explained, self.components)) + 1
        axes = space.axes(count)
        return axes / np.sqrt(variance[:count]) if self.whiten else axes
